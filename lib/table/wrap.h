#pragma once

#include "base/str.h"

/* Takes as many words from @text as fit in @width characters, which is at least 1. */
struct str take_line(struct str *text, size_t width);
