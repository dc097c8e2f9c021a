/* pcapture's command line. */
#include <math.h>

#include "base/number.h"
#include "base/words.h"
#include "capture/session.h"
#include "pcapture/pcapture.h"

static const char *const callgraphs[] = { CALLGRAPH_NAMES, NULL };

/* What the options gather, beside what the capture needs. */
struct request {
	struct capture_options opts;
	struct filter_options io;
	const char *input;
	bool quiet;
	strvec base;
	struct arena arena;
};

static struct error *set_delay(const struct option_spec *spec, const char *text)
{
	container_of(spec->target, struct capture_options, delay)->has_delay = true;
	return option_duration(spec, text);
}

static struct error *set_duration(const struct option_spec *spec, const char *text)
{
	TRY(option_duration(spec, text));
	return *(uint64_t *)spec->target ? NULL : error_new("it must be more than 0");
}

static struct error *set_base(const struct option_spec *spec, const char *text)
{
	struct request *request = spec->target;

	request->base.len = 0;
	TRY(words_split(text, &request->arena, &request->base));
	request->opts.base = request->base.items;
	return NULL;
}

static struct error *add_setting(const struct option_spec *spec, const char *text)
{
	struct str rest = str_from(text), key;

	if (!str_split(&rest, '=', &key) || !rest.ptr || !schema_is_key(key))
		return error_new("'%s' is not KEY=VALUE with a plain word as its key", text);
	return option_list(spec, text);
}

static struct error *add_latency(const struct option_spec *spec, const char *text)
{
	struct capture_options *opts = spec->target;

	opts->switches = true;
	return vec_push(&opts->latency, text) ? NULL : error_nomem();
}

static struct error *set_repeat(const struct option_spec *spec, const char *text)
{
	uint64_t *repeat = spec->target;

	if (!strcmp(text, "auto"))
		*repeat = REPEAT_AUTO;
	else if (!parse_u64(str_from(text), repeat) || !*repeat || *repeat > REPEAT_MAX)
		return error_new("'%s' is neither auto nor a number from 1 to %d", text,
				 REPEAT_MAX);
	return NULL;
}

static struct error *accept_statuses(const struct option_spec *spec, const char *text)
{
	bool *accepted = spec->target;
	uint64_t status;

	for (struct str rest = str_from(text), word; str_split(&rest, ',', &word);) {
		if (str_is(word, "any"))
			memset(accepted, true, STATUS_COUNT);
		else if (parse_u64(word, &status) && status < STATUS_COUNT)
			accepted[status] = true;
		else
			return error_new("'%.*s' is neither an exit status nor any", STR_ARG(word));
	}
	return NULL;
}

static const char *find_conflict(const struct request *request)
{
	if (!request->input)
		return capture_options_conflict(&request->opts);
	if (capture_options_are_live(&request->opts))
		return "-i takes only -n, --set and the options for output";
	return NULL;
}

static int carry_out(struct request *request)
{
	const struct diag *diag = request->quiet ? NULL : tool_diag();
	int status;

	/* Counts are a few lines, which people read. */
	if (request->io.encoding == ENCODING_AUTO && !request->opts.count_only)
		request->io.encoding = ENCODING_COMPACT;
	status = request->input ?
			 capture_import(request->input, &request->opts, &request->io, diag) :
			 capture_live(&request->opts, &request->io, diag);
	vec_release(&request->opts.pids);
	vec_release(&request->opts.events);
	vec_release(&request->opts.latency);
	vec_release(&request->opts.metrics);
	vec_release(&request->opts.settings);
	vec_release(&request->opts.sweeps);
	vec_release(&request->base);
	arena_release(&request->arena);
	return status;
}

int main(int argc UNUSED, char **argv)
{
	struct request request = { .opts.callgraph = CALLGRAPH_DEFAULT, .opts.threshold = NAN };
	struct capture_options *o = &request.opts;
	const struct option_spec options[] = {
		OPT_FLAG('q', "quiet", &request.quiet, "make no remarks"),
		FILTER_OPTIONS(&request.io),
		OPT_STRING('n', "name", "NAME", &o->name, "call the runs NAME"),
		OPT_CALL(0, "set", "KEY=VALUE", add_setting, &o->settings,
			 "give the runs config.KEY"),

		OPT_HEADING("What to watch, if not the command"),
		OPT_LIST('p', "pid", "PID,...", &o->pids, "running processes, with their children"),
		OPT_FLAG(0, "no-children", &o->no_children,
			 "not the children that they already have"),
		OPT_FLAG('a', "all-cpus", &o->all_cpus, "the whole machine"),
		OPT_STRING('C', "cpus", "CPUS", &o->cpus, "some CPUs, such as 0-3,8"),
		OPT_STRING('G', "cgroup", "CGROUP", &o->cgroup, "the tasks of a cgroup"),
		OPT_STRING('i', "input", "FILE", &request.input,
			   "import perf.data or an LLDB trace bundle"),

		OPT_HEADING("What to record"),
		OPT_LIST('e', "event", "EVENT,...", &o->events,
			 "not cycles but these; - reads event records"),
		OPT_LIST('M', "metric", "METRIC,...", &o->metrics,
			 "count these, or their groups; implies --count"),
		OPT_NUMBER('F', "freq", "HZ", &o->freq, 1, INT32_MAX, "samples a second (999)"),
		OPT_NUMBER('c', "period", "PERIOD", &o->period, 1, INT64_MAX,
			   "a sample for each PERIOD events"),
		OPT_CHOICE('g', "call-graph", "dwarf|fp|none", &o->callgraph, callgraphs,
			   "stacks (dwarf; fp for whole CPUs)"),
		OPT_FLAG(0, "count", &o->count_only, "only count"),
		OPT_FLAG(0, "simulate", &o->simulate, "count instructions exactly, under Valgrind"),
		OPT_FLAG(0, "switch", &o->switches,
			 "add waits, with their stacks, locks and wakers"),
		OPT_CALL(0, "latency", "SYMBOL[@FILE]", add_latency, o,
			 "time each call of this function"),
		OPT_FLAG(0, "pt", &o->pt, "add an Intel PT trace"),
		OPT_FLAG(0, "no-bpf", &o->no_bpf, "record no BPF programs, and trace no wake-ups"),
		OPT_FLAG(0, "no-runtimes", &o->no_runtimes, "leave Python, Java and Node alone"),

		OPT_HEADING("When"),
		OPT_CALL('d', "duration", "SECONDS", set_duration, &o->duration,
			 "stop after this long"),
		OPT_CALL(0, "delay", "SECONDS", set_delay, &o->delay, "start after this long"),
		OPT_STRING(0, "control", "FIFO", &o->control,
			   "await the lines enable, disable and mark NAME"),

		OPT_HEADING("Benchmarks"),
		OPT_CALL('r', "repeat", "N|auto", set_repeat, &o->repeat,
			 "run the command N times, or until it is decided"),
		OPT_CALL(0, "base", "'CMD'", set_base, &request,
			 "run CMD too, in randomly ordered pairs (-r auto)"),
		OPT_CALL(0, "budget", "SECONDS", set_duration, &o->budget,
			 "the most that -r auto may take (60)"),
		OPT_PERCENT(0, "threshold", "PERCENT", &o->threshold,
			    "the change that -r auto looks for (2)"),
		OPT_STRING(0, "results", "-|FILE", &o->results,
			   "take the results that each run prints or writes"),
		OPT_LIST(0, "vary", "KEY=A,B,...", &o->sweeps, "run with each value for {KEY}"),
		OPT_CALL(0, "accept-status", "N,...|any", accept_statuses, o->accepted,
			 "these exit statuses are no failure"),
		OPT_NUMBER(0, "warmup", "N", &o->warmup, 0, REPEAT_MAX, "first run N times unseen"),
		OPT_STRING(0, "prepare", "CMD", &o->prepare,
			   "have the shell run CMD before each run"),

		OPT_HEADING("Sizes"),
		OPT_SIZE(0, "stack-size", "SIZE", &o->stack_size, "of a stack copy (63K)"),
		OPT_SIZE(0, "buffer", "SIZE", &o->ring_size, "of each CPU's ring buffer"),
		OPT_SIZE(0, "spool", "SIZE", &o->spool_size,
			 "of what may await a slow reader (4G)"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pcapture",
		.synopsis = "[OPTION]... [--] COMMAND [ARGUMENT]...\n"
			    "[OPTION]... -p PID | -a | -C CPUS | -G CGROUP [-- COMMAND...]\n"
			    "[OPTION]... -i FILE",
		.summary =
			"Sample or count a command, a process or the machine, and write a stream.",
		.options = options,
		.options_first = true,
		.trouble = STATUS_TROUBLE,
	};
	char **command = tool_parse(&usage, argv + 1);
	const char *conflict;

	o->command = *command ? (const char *const *)command : NULL;
	o->count_only |= o->metrics.len > 0;
	conflict = find_conflict(&request);
	if (conflict)
		tool_misuse(request.input ? &(struct usage){ .command = usage.command } : &usage,
			    "%s", conflict);
	return carry_out(&request);
}
