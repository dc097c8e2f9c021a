/*
 * Exact instruction counts, from Valgrind's callgrind: a `sample` for each function
 * and chain of callers, whose period is its count, and then their total.
 */
#pragma once

#include "capture/addon.h"

struct simulation;

/* It is an error if Valgrind is not installed. */
struct error *simulation_new(struct simulation **out);

/* Removes its scratch directory. Accepts NULL. */
void simulation_free(struct simulation *s);

/* Replaces *@argv with a command that runs it under Valgrind, until the next call. */
struct error *simulation_wrap(struct simulation *s, const char *const **argv);

/* Collects the counts of the command that was wrapped last. */
struct error *simulation_addon_new(struct simulation *s, struct addon **out);
