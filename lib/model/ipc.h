/* Instructions per cycle, for the runs that counted both. */
#pragma once

#include "model/metrics.h"

/*
 * Adds the series "ipc" to each configuration that lacks one. It is for reading and not for a
 * gate, since a program that gets faster by doing less may well have a lower one.
 */
struct error *ipc_derive(struct metrics *m);
