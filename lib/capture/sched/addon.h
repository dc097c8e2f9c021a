/*
 * What --switch adds to the kernel's records of switches: wake-ups, locks, the
 * threads that sleep at either end, and thrift when switches come in floods.
 * BPF programs tell these if they may; otherwise /proc tells what it can.
 */
#pragma once

#include "capture/probe.h"

/*
 * For one run, on the process @command if the capture watches that. Where it takes
 * the stacks of waits itself, it removes the probe for those from @probes.
 */
struct error *sched_addon_new(const struct capture_options *opts, const struct scope *scope,
			      pid_t command, probevec *probes, const struct diag *diag,
			      struct addon **out);
