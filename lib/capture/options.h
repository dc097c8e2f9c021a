/* What a capture is asked to do. pcapture(1) says what each of these means. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum callgraph { CALLGRAPH_DWARF, CALLGRAPH_FP, CALLGRAPH_NONE, CALLGRAPH_DEFAULT };

#define CALLGRAPH_NAMES "dwarf", "fp", "none"

/* A record's size has 16 bits, and the rest of a sample needs room too. */
#define STACK_COPY_MAX (63 * KIB)

/* Not a round number, so that samples do not keep step with a timer. */
enum { DEFAULT_FREQ = 999 };

#define REPEAT_AUTO UINT64_MAX

enum { REPEAT_MAX = 1000000, STATUS_COUNT = 256 };

/* Strings may be NULL. A number that is 0 stands for its default. */
struct capture_options {
	/* What to watch. Argument lists end in NULL. */
	const char *const *command;
	strvec pids;
	const char *cpus, *cgroup;
	bool all_cpus, no_children;

	/* What to record. */
	strvec events, metrics;
	strvec latency; /* each is SYMBOL or SYMBOL@FILE; they imply `switches` */
	uint64_t freq, period;
	enum callgraph callgraph;
	uint64_t stack_size, ring_size, spool_size;
	bool count_only, simulate, switches, pt, no_bpf, no_runtimes;

	/* When. */
	uint64_t duration, delay;
	bool has_delay;
	const char *control;

	/* Repetitions. */
	uint64_t repeat, warmup;
	const char *const *base;
	const char *prepare;
	strvec sweeps; /* each is KEY=VALUE,... */
	const char *results;
	bool accepted[STATUS_COUNT]; /* the statuses that are no failure, besides 0 */

	/* For REPEAT_AUTO. The threshold is in percent, or NAN. */
	uint64_t budget;
	double threshold;

	/* How runs are known. Each setting is KEY=VALUE. */
	const char *name;
	strvec settings;
};

/* Does any option ask for more than an import can do? */
bool capture_options_are_live(const struct capture_options *opts);

/* What is wrong with @opts for a live capture, in the words of the command line; or NULL. */
const char *capture_options_conflict(const struct capture_options *opts);

/* The change that REPEAT_AUTO looks for, in percent. */
double capture_threshold(const struct capture_options *opts);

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
	return opts->repeat || opts->base || opts->sweeps.len || opts->results || opts->simulate;
}

/* Does it go on until the comparison is decided? Simulated counts need no second look. */
static inline bool repeats_until_decided(const struct capture_options *opts)
{
	return !opts->simulate && (opts->repeat ? opts->repeat == REPEAT_AUTO : !!opts->base);
}

static inline bool starts_enabled(const struct capture_options *opts)
{
	return opts->has_delay ? !opts->delay : !opts->control;
}
