#include "import/perf/run.h"

#include <time.h>

#include "base/credentials.h"
#include "base/number.h"
#include "base/vec.h"
#include "import/cpuid.h"

/* The options of `perf record` whose argument may be the next word. */
static const char short_with_argument[] = "CDFGcejkmoprtu";
static const char long_with_argument[] =
	" affinity branch-filter call-graph cgroup clang-opt clang-path clockid control count cpu"
	" delay event filter freq max-size mmap-flush mmap-pages num-thread-synthesize"
	" off-cpu-thresh output pfm-events pid proc-map-timeout realtime setup-filter switch-max-files"
	" switch-output-event synth tid uid vmlinux ";

/* The later in this list, the more an option says about what was recorded. */
static const struct scope_option {
	char letter;
	const char *name, *scope, *run_name;
} scope_options[] = {
	{ 'a', "all-cpus", "cpus", "system" }, { 'C', "cpu", "cpus", "system" },
	{ 'G', "cgroup", "cgroup", "cgroup" }, { 'p', "pid", "pid", "pid" },
	{ 't', "tid", "pid", "pid" },
};

struct command_line {
	struct cursor *words;
	uint32_t left;
	const struct scope_option *scope;
};

void perf_run_init(struct perf_run *run)
{
	record_init(&run->record, REC_RUN);
	record_set_text(&run->record, F_NAME, "perf");
	record_set_text(&run->record, F_SOURCE, "perf.data");
}

static struct error *keep(struct record *run, struct arena *arena, enum field f, struct str text)
{
	struct str copy = arena_str(arena, text);

	if (!copy.ptr)
		return error_nomem();
	if (copy.len)
		record_set_str(run, f, copy);
	return NULL;
}

/* The header has "GenuineIntel,6,85,4" where event tables have "GenuineIntel-6-55-4". */
static struct error *read_cpuid(struct record *run, struct arena *arena, struct str id)
{
	struct str rest = id, vendor, part;
	uint64_t n[3];
	const char *text;

	str_split(&rest, ',', &vendor);
	for (size_t i = 0; i < ARRAY_SIZE(n); i++)
		if (!str_split(&rest, ',', &part) || !parse_u64(part, &n[i]))
			return keep(run, arena, F_CPUID, id);
	text = import_cpuid(arena, vendor, n);
	record_set_text(run, F_CPUID, text);
	return text ? NULL : error_nomem();
}

static bool next_word(struct command_line *line, struct str *word)
{
	if (!line->left)
		return false;
	line->left--;
	*word = take_string(line->words);
	return !line->words->overrun;
}

static void note_scope(struct command_line *line, char letter, struct str name)
{
	for (const struct scope_option *o = scope_options;
	     o < scope_options + ARRAY_SIZE(scope_options); o++)
		if ((o->letter == letter || str_is(name, o->name)) &&
		    (!line->scope || o > line->scope))
			line->scope = o;
}

static bool long_takes_next(struct command_line *line, struct str option)
{
	struct str names = STR(""), name, known;

	str_split(&option, '=', &name);
	note_scope(line, 0, name);
	if (!option.ptr)
		names = str_from(long_with_argument);
	while (str_word(&names, &known))
		if (str_eq(name, known))
			return true;
	return false;
}

static bool short_takes_next(struct command_line *line, struct str letters)
{
	for (size_t i = 0; i < letters.len && !strchr("ISz", letters.ptr[i]); i++) {
		note_scope(line, letters.ptr[i], STR(""));
		if (strchr(short_with_argument, letters.ptr[i]))
			return i + 1 == letters.len;
	}
	return false;
}

/* Skips "perf ... record OPTION...", and gives the first word of the workload if there is one. */
static bool find_workload(struct command_line *line, struct str *word)
{
	while (next_word(line, word) && !str_is(*word, "record"))
		continue;
	while (next_word(line, word)) {
		bool takes_next;

		if (str_is(*word, "--"))
			return next_word(line, word);
		if (str_eat(word, "--"))
			takes_next = long_takes_next(line, *word);
		else if (str_eat(word, "-"))
			takes_next = short_takes_next(line, *word);
		else
			return true;
		if (takes_next)
			next_word(line, word);
	}
	return false;
}

/* Takes @word and all that follow it, quoted as a live capture's would be. */
static struct error *join_words(struct command_line *line, struct str word, struct arena *arena,
				struct buf *cmd)
{
	strvec argv = { 0 };
	bool ok;

	do {
		const char *copy = arena_str(arena, word).ptr;

		ok = copy && vec_push(&argv, copy);
	} while (ok && next_word(line, &word));
	ok = ok && vec_push(&argv, NULL);
	if (ok)
		mask_arguments(cmd, argv.items);
	vec_release(&argv);
	return ok ? buf_error(cmd) : error_nomem();
}

/*
 * Runs pair on their names, so that is the workload's, as in a live capture, not the file's.
 * Other profilers have other layouts here, so one that makes no sense is no damage.
 */
static struct error *read_command(struct perf_run *about, struct arena *arena, struct cursor c)
{
	struct record *run = &about->record;
	struct command_line line = { .words = &c, .left = cursor_u32(&c) };
	struct buf cmd = { 0 };
	struct error *err;
	struct str word;
	bool found = find_workload(&line, &word);

	record_set_text(run, F_SCOPE, line.scope ? line.scope->scope : found ? "command" : NULL);
	about->some_cpus = line.scope && strchr("CG", line.scope->letter);
	if (line.scope)
		record_set_text(run, F_NAME, line.scope->run_name);
	if (!found)
		return NULL;
	if (!line.scope)
		TRY(keep(run, arena, F_NAME, str_basename(word)));
	err = join_words(&line, word, arena, &cmd);
	if (!err)
		err = keep(run, arena, F_CMD, buf_str(&cmd));
	buf_release(&cmd);
	return err;
}

struct error *perf_run_read_feature(struct perf_run *about, struct arena *arena, uint64_t feature,
				    struct cursor *c)
{
	struct record *run = &about->record;

	switch (feature) {
	case FEATURE_HOSTNAME:
		return keep(run, arena, F_HOST, take_string(c));
	case FEATURE_OSRELEASE:
		return keep(run, arena, F_KERNEL, take_string(c));
	case FEATURE_ARCH:
		return keep(run, arena, F_ARCH, take_string(c));
	case FEATURE_CPUID:
		return read_cpuid(run, arena, take_string(c));
	case FEATURE_CMDLINE:
		return read_command(about, arena, *c);
	case FEATURE_CLOCK_DATA:
		cursor_skip(c, 2 * sizeof(uint32_t)); /* a version and the clock */
		record_set_u64(run, F_STARTED, cursor_u64(c));
		return NULL;
	default:
		return NULL;
	}
}

static void set_clock(struct record *run, const struct perf_event_attr *attr)
{
	static const char *const clocks[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic-raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};

	if (!attr->use_clockid)
		record_set_text(run, F_CLOCK, "perf");
	else if ((uint32_t)attr->clockid < ARRAY_SIZE(clocks))
		record_set_text(run, F_CLOCK, clocks[attr->clockid]);
}

bool perf_run_awaits_name(const struct perf_run *run, bool on_exec)
{
	return on_exec && !record_has(&run->record, F_SCOPE) && run->workload.pid &&
	       !run->workload.mapped;
}

static void set_scope(struct record *run, const char *scope, const char *name)
{
	record_set_text(run, F_SCOPE, scope);
	record_set_text(run, F_NAME, name);
}

void perf_run_complete(struct perf_run *run, const struct perf_event_attr *attr, bool on_exec)
{
	set_clock(&run->record, attr);
	if (record_has(&run->record, F_SCOPE))
		return;
	if (on_exec && *run->workload.name)
		set_scope(&run->record, "command", run->workload.name);
	else if (!on_exec && run->all_tasks)
		set_scope(&run->record, "cpus", "system");
	else if (!on_exec && run->has_target)
		set_scope(&run->record, "pid", "pid");
}

bool perf_run_lacks_exit(const struct perf_run *run, bool on_exec)
{
	return run->workload.pid && !run->workload.exited &&
	       (on_exec || (run->all_tasks && !run->some_cpus));
}
