/* The facts about a machine that formulas name with a #, such as #smt_on. */
#pragma once

#include "events/catalog.h"

/* @name is in any letter case. @whole_cpus: the capture counts all tasks on all CPUs. */
struct error *literal_value(struct catalog *c, const char *name, bool whole_cpus, double *value);
