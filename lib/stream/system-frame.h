/* The C library and the like, which sleep and wake on behalf of a program's own code. */
#pragma once

#include "base/str.h"

/* By its file; or by its @name, for where such code is linked or inlined into a program. */
bool frame_is_system(struct str name, struct str dso);
