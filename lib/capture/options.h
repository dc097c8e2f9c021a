/* What a capture is asked to do. pcapture(1) says what each of these means. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum callgraph { CALLGRAPH_DWARF, CALLGRAPH_FP, CALLGRAPH_NONE, CALLGRAPH_DEFAULT };

#define CALLGRAPH_NAMES "dwarf", "fp", "none"

/* A record's size has 16 bits, and the rest of a sample needs room too. */
#define STACK_COPY_MAX (60 * KIB)

/* Strings may be NULL. A number that is 0 stands for its default. */
struct capture_options {
	/* What to watch. Argument lists end in NULL. */
	const char *const *command;
	strvec pids;
	const char *cpus, *cgroup;
	bool all_cpus;

	/* What to record. */
	strvec events;
	uint64_t freq, period;
	enum callgraph callgraph;
	uint64_t stack_size, ring_size, spool_size;
	bool count_only, switches, pt, no_bpf;

	/* When. */
	uint64_t duration, delay;
	bool has_delay;
	const char *control;

	/* Repetitions. */
	uint64_t repeat, warmup;
	const char *const *base;
	const char *prepare;

	/* How runs are known. Each setting is KEY=VALUE. */
	const char *name;
	strvec settings;
};

/* Does the capture watch CPUs, and not tasks? */
static inline bool watches_cpus(const struct capture_options *opts)
{
	return opts->all_cpus || opts->cpus || opts->cgroup;
}

/* Does it watch the command alone? Otherwise a command only says how long to go on. */
static inline bool watches_command(const struct capture_options *opts)
{
	return !watches_cpus(opts) && !opts->pids.len;
}

static inline bool is_benchmark(const struct capture_options *opts)
{
	return opts->repeat || opts->base;
}

static inline bool starts_enabled(const struct capture_options *opts)
{
	return opts->has_delay ? !opts->delay : !opts->control;
}
