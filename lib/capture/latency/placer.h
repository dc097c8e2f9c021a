/*
 * Places the probes of a plan, and those that turn out to be needed as the
 * workload runs.
 *
 * A probe slows every process that has it, recorded or not. But only one that all
 * processes get is in a child from its first instruction. So a library that
 * outsiders use is probed process by process, and all else for everyone.
 */
#pragma once

#include "capture/latency/sites.h"
#include "capture/latency/uprobes.h"
#include "task/machine.h"

struct probe_placer {
	/* The caller sets these, and zeroes the rest. */
	const struct probe_plan *plan;
	const pidvec *pids;

	struct uprobes uprobes;
	struct machine *machine; /* as the records so far leave it */
	bool missed_children;	 /* some may have run for a while without all their probes */

	/* Private. */
	VEC(const struct probed_file *) shared;
	struct strmap covered; /* since when each return address has had a probe */
	size_t late_links;
};

/* Release @p whatever the outcome. */
struct error *placer_open(struct probe_placer *p);
void placer_release(struct probe_placer *p);

/* Follows each record of the capture. */
struct error *placer_follow(struct probe_placer *p, const struct record *rec);

/* The site that a hit's @cookie stands for. */
const struct probe_site *placer_site(const struct probe_placer *p, uint64_t cookie);

/* Was there a probe at @addr in @pid, for @f, at @time? If not, it tries to place one. */
struct error *placer_cover(struct probe_placer *p, const struct timed_function *f, int64_t pid,
			   uint64_t addr, uint64_t time, bool *covered);
