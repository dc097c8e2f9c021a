/*
 * What --switch adds to the kernel's records of switches: wake-ups, locks, the
 * threads that sleep at either end, and thrift when switches come in floods.
 * BPF programs tell these if they may; otherwise /proc tells what it can.
 */
#pragma once

#include "capture/probe.h"

/*
 * For one run, on @pids unless it watches CPUs. Where it takes the stacks of
 * waits itself, it removes the probe for those from @probes.
 */
struct error *sched_addon_new(const struct capture_options *opts, const pidvec *pids,
			      probevec *probes, const struct diag *diag, struct addon **out);
