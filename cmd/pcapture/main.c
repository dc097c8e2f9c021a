/* pcapture's command line. */
#include "base/words.h"
#include "capture/session.h"
#include "pcapture/pcapture.h"

enum { REPEAT_MAX = 1000000 };

#define RING_SIZE_MAX GIB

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

static bool has_live_options(const struct capture_options *o)
{
	return o->command || !watches_command(o) || o->events.len || o->freq || o->period ||
	       o->callgraph != CALLGRAPH_DEFAULT || o->stack_size || o->ring_size ||
	       o->spool_size || o->count_only || o->switches || o->pt || o->no_bpf || o->duration ||
	       o->has_delay || o->control || is_benchmark(o) || o->warmup || o->prepare;
}

static const char *find_conflict(const struct request *request)
{
	const struct capture_options *o = &request->opts;

	if (request->input)
		return has_live_options(o) ? "-i takes only -n, --set and the options for output" :
					     NULL;
	if (!o->command && watches_command(o))
		return "nothing to capture: give a command, -p, -a, -C, -G or -i";
	if (o->pids.len && watches_cpus(o))
		return "-p does not go with -a, -C or -G";
	if (o->freq && o->period)
		return "-F does not go with -c";
	if (o->count_only && (o->freq || o->period || o->callgraph < CALLGRAPH_NONE))
		return "--count takes no samples, so it does not go with -F, -c or -g";
	if (!o->command && (is_benchmark(o) || o->warmup || o->prepare))
		return "-r, --base, --warmup and --prepare need a command";
	if (o->stack_size > STACK_COPY_MAX)
		return "--stack-size can be at most 60K";
	return o->ring_size > RING_SIZE_MAX ? "--buffer can be at most 1G" : NULL;
}

static int carry_out(struct request *request)
{
	const struct diag *diag = request->quiet ? NULL : tool_diag();
	int status = request->input ?
			     capture_import(request->input, &request->opts, &request->io, diag) :
			     capture_live(&request->opts, &request->io, diag);

	vec_release(&request->opts.pids);
	vec_release(&request->opts.events);
	vec_release(&request->opts.settings);
	vec_release(&request->base);
	arena_release(&request->arena);
	return status;
}

int main(int argc UNUSED, char **argv)
{
	struct request request = { .opts.callgraph = CALLGRAPH_DEFAULT };
	struct capture_options *o = &request.opts;
	const struct option_spec options[] = {
		OPT_FLAG('q', "quiet", &request.quiet, "make no remarks"),
		FILTER_OPTIONS(&request.io),
		OPT_STRING('n', "name", "NAME", &o->name, "call the runs NAME"),
		OPT_CALL(0, "set", "KEY=VALUE", add_setting, &o->settings,
			 "give the runs config.KEY"),

		OPT_HEADING("What to watch, if not the command"),
		OPT_LIST('p', "pid", "PID,...", &o->pids, "running processes, with all threads"),
		OPT_FLAG('a', "all-cpus", &o->all_cpus, "the whole machine"),
		OPT_STRING('C', "cpus", "CPUS", &o->cpus, "some CPUs, such as 0-3,8"),
		OPT_STRING('G', "cgroup", "CGROUP", &o->cgroup, "the tasks of a cgroup"),
		OPT_STRING('i', "input", "FILE", &request.input,
			   "import perf.data or an LLDB trace bundle"),

		OPT_HEADING("What to record"),
		OPT_LIST('e', "event", "EVENT,...", &o->events,
			 "not cycles but these; - reads event records"),
		OPT_NUMBER('F', "freq", "HZ", &o->freq, 1, INT32_MAX, "samples a second (999)"),
		OPT_NUMBER('c', "period", "PERIOD", &o->period, 1, INT64_MAX,
			   "a sample for each PERIOD events"),
		OPT_CHOICE('g', "call-graph", "dwarf|fp|none", &o->callgraph, callgraphs,
			   "stacks (dwarf; fp for whole CPUs)"),
		OPT_FLAG(0, "count", &o->count_only, "only count"),
		OPT_FLAG(0, "switch", &o->switches, "add context switches and their stacks"),
		OPT_FLAG(0, "pt", &o->pt, "add an Intel PT trace"),
		OPT_FLAG(0, "no-bpf", &o->no_bpf, "leave out the names and code of BPF programs"),

		OPT_HEADING("When"),
		OPT_CALL('d', "duration", "SECONDS", set_duration, &o->duration,
			 "stop after this long"),
		OPT_CALL(0, "delay", "SECONDS", set_delay, &o->delay, "start after this long"),
		OPT_STRING(0, "control", "FIFO", &o->control,
			   "await the lines enable, disable and mark NAME"),

		OPT_HEADING("Benchmarks"),
		OPT_NUMBER('r', "repeat", "N", &o->repeat, 1, REPEAT_MAX,
			   "run the command N times"),
		OPT_CALL(0, "base", "'CMD'", set_base, &request,
			 "run CMD too, in randomly ordered pairs"),
		OPT_NUMBER(0, "warmup", "N", &o->warmup, 0, REPEAT_MAX, "first run N times unseen"),
		OPT_STRING(0, "prepare", "CMD", &o->prepare,
			   "have the shell run CMD before each run"),

		OPT_HEADING("Sizes"),
		OPT_SIZE(0, "stack-size", "SIZE", &o->stack_size, "of a stack copy (40K)"),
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
	conflict = find_conflict(&request);
	if (conflict)
		tool_misuse(request.input ? &(struct usage){ .command = usage.command } : &usage,
			    "%s", conflict);
	return carry_out(&request);
}
