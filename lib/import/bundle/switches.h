#pragma once

#include "import/bundle/description.h"

/*
 * Gives @sink the context switches of all CPUs, in time order, and sets *@lost. If a
 * file is cut or damaged, all that is whole is delivered, and the error is an ERROR_CUT.
 */
struct error *switches_put(const struct description *d, struct sink sink, uint64_t *lost);
