/* Test results as JUnit XML, in the shape that resulttool gives them. */
#pragma once

#include "model/measured.h"

/*
 * @m has kept all its tests. The logs of ptest suites are saved under @dir, which is the XML's own
 * and empty or ends in a slash; if that is NULL, they are in the XML.
 */
struct error *render_junit(struct buf *out, const struct measured *m, const struct str *dir);
