/* Test results as JUnit XML, in the shape that resulttool gives them. */
#pragma once

#include "model/measured.h"

/* Saves @log under the relative @path, which the XML then refers to. */
struct junit_attacher {
	struct error *(*save)(void *ctx, const char *path, struct str log);
	void *ctx;
};

/* @m has kept all its tests. Without an @attacher, the logs of ptest suites are in the XML.
 */
struct error *render_junit(struct buf *out, const struct measured *m,
			   const struct junit_attacher *attacher);
