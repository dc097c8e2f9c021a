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

struct node {
	struct perf_map map;
	int cwd; /* where V8's logs go, or -1 if the user wants those */
	struct buf name;
};

/* What the user has asked for. */
enum { WANTS_MAP = 1, WANTS_LOG = 2 };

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
	bool may_be_value = true;
	unsigned wants = 0;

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
		if (!memmem(variable.ptr, variable.len, OUR_OPTIONS, strlen(OUR_OPTIONS)))
			maps++;
		while (str_word(&variable, &option))
			if (!(wants_of_option(option) & WANTS_MAP) || maps++)
				wants |= wants_of_option(option);
	}
	return wants;
}

/* Ours go first, since a later option prevails. */
static struct error *node_setting(struct arena *arena, const char **out)
{
	const char *old = getenv("NODE_OPTIONS");

	if (old && (strstr(old, "--perf-basic-prof") || strstr(old, "--perf_basic_prof")))
		return NULL;
	*out = arena_printf(arena, "NODE_OPTIONS=" OUR_OPTIONS "%s%s", old ? " " : "",
			    old ? old : "");
	return *out ? NULL : error_nomem();
}

/* Electron and packaged programs have other names, but they too can load Node's add-ons. */
static bool exports_node(pid_t pid)
{
	struct remote_file file = { 0 };
	char path[PERF_MAP_NAME_MAX];
	bool found;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	error_free(elf_file_open(path, &file.elf));
	found = file.elf && remote_file_symbol(&file, "node_module_register");
	elf_file_free(file.elf);
	return found;
}

static bool is_node(struct guest *guest, const struct record *map)
{
	struct str name = mapped_name(map);

	if (str_is(name, "node") || str_is(name, "nodejs") || str_starts(name, "libnode.so"))
		return true;
	if (guest->generates_code || !may_hold_generated_code(map))
		return false;
	return exports_node(guest->pid);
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

static struct error *node_detect(struct guest *guest, const struct record *map, void **state)
{
	struct buf *text = &guest->context->scratch;
	unsigned wants = 0;
	struct node *n;

	if (!guest->context->started || !is_node(guest, map))
		return NULL;
	if (proc_read(guest->pid, "cmdline", text))
		wants |= wants_of_arguments(buf_str(text));
	if (proc_read(guest->pid, "environ", text))
		wants |= wants_of_environment(buf_str(text));
	if (wants & WANTS_MAP)
		return NULL;
	*state = n = calloc(1, sizeof(*n));
	if (!n)
		return error_nomem();
	guest->claimed = true;
	perf_map_open(&n->map, guest);
	n->cwd = wants & WANTS_LOG ? -1 : open_cwd(guest->pid);
	return NULL;
}

/* Some versions start a log for each thread whenever they are asked for a map. */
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
	.setting = node_setting,
	.detect = node_detect,
	.sample = node_sample,
	.free = node_free,
};
