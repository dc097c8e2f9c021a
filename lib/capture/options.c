#include "capture/options.h"

#include <math.h>

#include "stats/stopping.h"

#define RING_SIZE_MAX GIB

static bool shapes_samples(const struct capture_options *o)
{
	return o->freq || o->period || o->callgraph < CALLGRAPH_NONE;
}

static bool uses_perf_events(const struct capture_options *o)
{
	return !watches_command(o) || o->events.len || o->metrics.len || shapes_samples(o) ||
	       o->switches || o->pt || o->duration || o->has_delay || o->control;
}

static bool shapes_series(const struct capture_options *o)
{
	return is_benchmark(o) || o->warmup || o->prepare ||
	       memchr(o->accepted, true, sizeof(o->accepted));
}

static bool shapes_stopping(const struct capture_options *o)
{
	return o->budget || !isnan(o->threshold);
}

bool capture_options_are_live(const struct capture_options *o)
{
	return o->command || uses_perf_events(o) || shapes_series(o) || shapes_stopping(o) ||
	       o->callgraph != CALLGRAPH_DEFAULT || o->stack_size || o->ring_size ||
	       o->spool_size || o->count_only || o->no_bpf || o->no_runtimes;
}

static const char *find_series_conflict(const struct capture_options *o)
{
	if (!o->command && shapes_series(o))
		return "the options for benchmarks need a command";
	if (o->simulate && (uses_perf_events(o) || o->results))
		return "--simulate counts all instructions of the command, so it does not go with "
		       "--results or with options for what to watch, what to record and when";
	if (shapes_stopping(o) && !repeats_until_decided(o) && !o->simulate)
		return "--budget and --threshold are for -r auto, or --base without -r";
	return NULL;
}

const char *capture_options_conflict(const struct capture_options *o)
{
	if (!o->command && watches_command(o))
		return "nothing to capture: give a command, -p, -a, -C, -G or -i";
	if (o->pids.len && watches_cpus(o))
		return "-p does not go with -a, -C or -G";
	if (o->no_children && !o->pids.len)
		return "--no-children is for -p";
	if (o->freq && o->period)
		return "-F does not go with -c";
	if (o->latency.len && (watches_cpus(o) || o->pt))
		return "--latency is for a command or -p, and does not go with --pt";
	if (o->count_only && shapes_samples(o))
		return "--count takes no samples, so it does not go with -F, -c or -g";
	if (o->stack_size > STACK_COPY_MAX)
		return "--stack-size can be at most 63K";
	if (o->ring_size > RING_SIZE_MAX)
		return "--buffer can be at most 1G";
	return find_series_conflict(o);
}

double capture_threshold(const struct capture_options *opts)
{
	return isnan(opts->threshold) ? DEFAULT_THRESHOLD : opts->threshold;
}
