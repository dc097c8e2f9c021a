/* Test programs colour their verdicts, and logs keep the colours. */
#pragma once

#include "base/buf.h"

/* Leaves the terminal's control sequences out of *@text, which may then point into @scratch. */
struct error *strip_colour(struct buf *scratch, struct str *text);
