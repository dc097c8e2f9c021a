/*
 * Node. Options in the environment make it write perf-PID.map, and give each function
 * that is still interpreted a frame of its own. The files that come of this are ours,
 * and lose their names as soon as they appear, so that nothing is left even after SIGKILL.
 */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "abi/v8-name.h"
#include "capture/proc.h"
#include "capture/runtime/perf-map.h"
#include "capture/runtime/remote.h"

/* Not --perf-prof, which has lines, but copies all code into the working directory. */
#define OUR_OPTIONS "--perf-basic-prof-only-functions --interpreted-frames-native-stack"

/* The same as a list, and two that the environment may not hold: the log gets no name. */
#define OUR_ARGUMENTS                                                               \
	STR("--perf-basic-prof-only-functions\0--interpreted-frames-native-stack\0" \
	    "--no-logfile-per-isolate\0--logfile=+\0")

struct node {
	struct perf_map map;
	int cwd; /* where V8's logs go, or -1 if the user wants those */
	struct buf name;
};

/* What the user has asked for, and whether we have. */
enum { WANTS_MAP = 1, WANTS_LOG = 2, WE_ASKED = 4, BY_ARGUMENTS = 8 };

static unsigned wants_of_option(struct str option)
{
	if (str_starts(option, "--perf-basic-prof") || str_starts(option, "--perf_basic_prof"))
		return WANTS_MAP | WANTS_LOG;
	if (str_starts(option, "--perf") || str_starts(option, "--prof") ||
	    str_starts(option, "--log"))
		return WANTS_LOG;
	return 0;
}

/* The script is the first argument that surely belongs to no option. The rest are its own. */
static unsigned wants_of_arguments(struct str arguments)
{
	struct str argument;
	bool may_be_value = false;
	unsigned wants = 0;

	list_next(&arguments, &argument);
	if (str_eq((struct str){ arguments.ptr, MIN(arguments.len, OUR_ARGUMENTS.len) },
		   OUR_ARGUMENTS)) {
		arguments = str_skip(arguments, OUR_ARGUMENTS.len);
		wants = WE_ASKED | BY_ARGUMENTS;
	}
	while (list_next(&arguments, &argument) && (may_be_value || str_starts(argument, "-"))) {
		wants |= wants_of_option(argument);
		may_be_value = str_starts(argument, "-") && !str_count(argument, '=');
	}
	return wants;
}

/* A script may have put its own options around ours, or in their place. */
static unsigned wants_of_environment(struct str environment)
{
	struct str variable, option;
	unsigned wants = 0, maps = 0;

	while (list_next(&environment, &variable)) {
		if (!str_eat(&variable, "NODE_OPTIONS="))
			continue;
		if (memmem(variable.ptr, variable.len, OUR_OPTIONS, strlen(OUR_OPTIONS)))
			wants |= WE_ASKED;
		else
			maps++;
		while (str_word(&variable, &option))
			if (!(wants_of_option(option) & WANTS_MAP) || maps++)
				wants |= wants_of_option(option);
	}
	return wants;
}

static bool is_called_node(struct str name)
{
	return str_is(name, "node") || str_is(name, "nodejs") || str_starts(name, "libnode.so");
}

static bool asks_for_map(const char *text)
{
	return strstr(text, "--perf-basic-prof") || strstr(text, "--perf_basic_prof");
}

static struct error *insert_arguments(struct workload_spec *spec, struct arena *arena)
{
	size_t count = str_count(OUR_ARGUMENTS, '\0') + 1;
	const char *const *old = spec->argv;
	struct str rest = OUR_ARGUMENTS, ours;
	const char **next;

	for (size_t i = 0; old[i]; i++)
		count++;
	spec->argv = next = arena_calloc(arena, count, sizeof(*next));
	if (!next)
		return error_nomem();
	*next++ = *old++;
	while (list_next(&rest, &ours))
		*next++ = ours.ptr;
	while (*old)
		*next++ = *old++;
	return NULL;
}

/*
 * Ours go first, since a later option prevails. Newer versions start a log in the working
 * directory when they are asked for a map, and print that log if they cannot.
 */
static struct error *node_prepare(struct workload_spec *spec, struct arena *arena)
{
	const char *old = getenv("NODE_OPTIONS");
	const char **settings;

	for (const char *const *argument = spec->argv; *argument; argument++)
		if (asks_for_map(*argument))
			return NULL;
	if (old && asks_for_map(old))
		return NULL;
	if (access(".", W_OK))
		return is_called_node(str_basename(str_from(*spec->argv))) ?
			       insert_arguments(spec, arena) :
			       NULL;
	spec->settings = settings = arena_calloc(arena, 2, sizeof(*settings));
	if (settings)
		*settings = arena_printf(arena, "NODE_OPTIONS=" OUR_OPTIONS "%s%s", old ? " " : "",
					 old ? old : "");
	return settings && *settings ? NULL : error_nomem();
}

enum node_kind { NOT_NODE, NODE_QUIET, NODE_LOGGING };

/* Any Node exports the first, for add-ons. The second is new in 22.12. */
static enum node_kind kind_of_file(struct remote_file *file)
{
	enum node_kind kind = NOT_NODE;

	if (file->elf && remote_file_symbol(file, "node_module_register"))
		kind = remote_file_symbol(file, "node_api_create_buffer_from_arraybuffer") ?
			       NODE_LOGGING :
			       NODE_QUIET;
	elf_file_free(file->elf);
	return kind;
}

/* Electron and packaged programs have other names, so they are known once they generate code. */
static enum node_kind kind_of_node(const struct guest *guest, const struct record *map)
{
	struct remote_file file = { 0 };
	char path[PERF_MAP_NAME_MAX];

	if (is_called_node(mapped_name(map)))
		return remote_file_open(&file, map) ? kind_of_file(&file) : NODE_QUIET;
	if (guest->generates_code || !may_hold_generated_code(map))
		return NOT_NODE;
	snprintf(path, sizeof(path), "/proc/%d/exe", guest->pid);
	error_free(elf_file_open(path, &file.elf));
	return kind_of_file(&file);
}

/* One that has ended already is taken to have run where we do. */
static int open_cwd(pid_t pid)
{
	char path[PERF_MAP_NAME_MAX];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/cwd", pid);
	fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 ? fd : open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Node reads its environment where exec left it, so that is where we take our options back. */
static void withdraw_options(const struct guest *guest)
{
	enum { STAT_ENVIRONMENT = 50 };
	struct buf *text = &guest->context->scratch;
	char blanks[sizeof(OUR_OPTIONS) - 1];
	const char *ours;
	uint64_t start;

	proc_read(guest->pid, "stat", text);
	start = proc_stat_field(buf_str(text), STAT_ENVIRONMENT);
	if (!start || !proc_read(guest->pid, "environ", text))
		return;
	ours = memmem(buf_cstr(text), text->len, OUR_OPTIONS, sizeof(blanks));
	memset(blanks, ' ', sizeof(blanks));
	if (ours)
		remote_write(guest->pid, start + (uint64_t)(ours - text->data),
			     (struct str){ blanks, sizeof(blanks) });
}

/* See node_prepare(). This may be late: Node reads its options within milliseconds. */
static struct error *leave_alone_if_read_only(const struct guest *guest, int cwd)
{
	if (!faccessat(cwd, ".", W_OK, 0))
		return NULL;
	withdraw_options(guest);
	return runtime_say(guest,
			   "this Node cannot be helped in a read-only directory, and may have "
			   "printed V8's log; start it elsewhere, or as the command itself");
}

static struct error *node_detect(struct guest *guest, const struct record *map, void **state)
{
	struct buf *text = &guest->context->scratch;
	enum node_kind kind = guest->context->started ? kind_of_node(guest, map) : NOT_NODE;
	unsigned wants = 0;
	struct node *n;

	if (kind == NOT_NODE)
		return NULL;
	if (proc_read(guest->pid, "cmdline", text))
		wants |= wants_of_arguments(buf_str(text));
	if (proc_read(guest->pid, "environ", text) && text->len)
		wants |= wants_of_environment(buf_str(text));
	else
		wants |= WE_ASKED;
	if (wants & WANTS_MAP)
		return NULL;
	if (!(wants & WE_ASKED))
		return runtime_say(
			guest, "Node's functions stay unseen: NODE_OPTIONS was replaced, or the "
			       "working directory is read-only; give it --perf-basic-prof");
	*state = n = calloc(1, sizeof(*n));
	if (!n)
		return error_nomem();
	guest->claimed = true;
	perf_map_open(&n->map, guest);
	n->cwd = wants & WANTS_LOG ? -1 : open_cwd(guest->pid);
	if (kind == NODE_LOGGING && n->cwd >= 0 && !(wants & BY_ARGUMENTS))
		return leave_alone_if_read_only(guest, n->cwd);
	return NULL;
}

/* There is one for each thread. */
static void remove_logs(const struct node *n)
{
	int fd = n->cwd < 0 ? -1 : openat(n->cwd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	char pattern[PERF_MAP_NAME_MAX];

	if (!dir) {
		if (fd >= 0)
			close(fd);
		return;
	}
	snprintf(pattern, sizeof(pattern), "isolate-0x*-%" PRId64 "-v8.log", n->map.own_pid);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (!fnmatch(pattern, entry->d_name, 0))
			unlinkat(n->cwd, entry->d_name, 0);
	closedir(dir);
}

static struct error *put_renamed(void *ctx, struct record *rec)
{
	struct node *n = ctx;

	v8_name_apply(rec, &n->name);
	return sink_put(n->map.guest->context->out, rec);
}

static struct error *node_sample(void *state, struct record *sample)
{
	struct node *n = state;

	if (n->map.fd < 0 && n->map.turn != n->map.guest->context->turn) {
		perf_map_take(&n->map);
		if (n->map.fd >= 0)
			remove_logs(n);
	}
	return perf_map_read(&n->map, sample, (struct sink){ put_renamed, n });
}

static void node_free(void *state)
{
	struct node *n = state;

	/* Nobody would remove the files of what it starts from now on. */
	if (n->map.guest->context->over)
		withdraw_options(n->map.guest);
	perf_map_take(&n->map);
	if (n->map.fd >= 0)
		remove_logs(n);
	perf_map_close(&n->map);
	if (n->cwd >= 0)
		close(n->cwd);
	buf_release(&n->name);
	free(n);
}

const struct runtime node_runtime = {
	.prepare = node_prepare,
	.detect = node_detect,
	.sample = node_sample,
	.free = node_free,
};
