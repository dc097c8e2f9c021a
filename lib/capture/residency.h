/*
 * How long a task was on each type of core. The kernel counts its event as enabled wherever the
 * task runs, so time on other cores would look like time without a counter, and be made up for.
 * A software event on the same CPUs never waits for a counter, and so tells the two apart.
 */
#pragma once

#include "capture/probe.h"

/* Appends a probe for each core type that @probes count on, unless that is the only one. */
struct error *residency_plan(probevec *probes);

/* Once all are read: makes `enabled` the time on the probe's own core type. */
void residency_apply(probevec *probes);
