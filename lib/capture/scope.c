#include "capture/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"

#define ONLINE_CPUS "/sys/devices/system/cpu/online"

enum { CPU_NUMBER_MAX = 16383, CPU_LIST_MAX = 4096 };

bool cpus_have(const cpuvec *cpus, int cpu)
{
	vec_for_each(it, cpus)
		if (*it == cpu)
			return true;
	return false;
}

static bool parse_range(struct str text, uint64_t *first, uint64_t *last)
{
	struct str from;

	return str_split(&text, '-', &from) && parse_u64(from, first) &&
	       parse_u64(text.ptr ? text : from, last) && *first <= *last &&
	       *last <= CPU_NUMBER_MAX;
}

struct error *cpus_parse(const char *text, cpuvec *out)
{
	uint64_t cpu, last;

	for (struct str rest = str_from(text), range; str_split(&rest, ',', &range);) {
		if (!parse_range(str_trim(range), &cpu, &last))
			return error_new("'%s' is not a list of CPUs; write it like 0-3,8", text);
		for (; cpu <= last; cpu++)
			if (!cpus_have(out, (int)cpu) && !vec_push(out, (int)cpu))
				return error_nomem();
	}
	return NULL;
}

static struct error *resolve_cpus(struct scope *s, const char *wanted)
{
	char online[CPU_LIST_MAX];

	if (!file_read_value(online, sizeof(online), ONLINE_CPUS))
		snprintf(online, sizeof(online), "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	TRY(cpus_parse(online, &s->online));
	TRY(cpus_parse(wanted ? wanted : online, &s->cpus));
	vec_for_each(cpu, &s->cpus)
		if (!cpus_have(&s->online, *cpu))
			return error_new("CPU %d is not online; choose among %s", *cpu, online);
	return NULL;
}

static bool has_pid(const pidvec *pids, pid_t pid)
{
	vec_for_each(known, pids)
		if (*known == pid)
			return true;
	return false;
}

static struct error *add_process(struct scope *s, struct str text)
{
	uint64_t number;
	int64_t pid;

	if (!parse_u64(text, &number) || !number || number > INT_MAX)
		return error_new("'%.*s' is not a process ID", STR_ARG(text));
	pid = proc_status((pid_t)number, "Tgid");
	if (pid < 0)
		return error_new("there is no process %.*s", STR_ARG(text));
	return has_pid(&s->pids, (pid_t)pid) || vec_push(&s->pids, (pid_t)pid) ? NULL :
										 error_nomem();
}

/* Commas suit pgrep -d, and white space suits pidof. */
static struct error *add_processes(struct scope *s, const char *list)
{
	for (struct str rest = str_from(list), part, word; str_split(&rest, ',', &part);)
		while (str_word(&part, &word))
			TRY(add_process(s, word));
	return s->pids.len ? NULL : error_new("'%s' is not a process ID", list);
}

/* Reading this link takes the same right as perf events do. */
static bool may_watch(pid_t pid)
{
	char path[sizeof("/proc//exe") + NUMBER_MAX], target;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return readlink(path, &target, 1) >= 0 || errno != EACCES;
}

/* The workers of a server were there before us. So were we, if it is our shell. */
static struct error *add_descendants(struct scope *s, const struct diag *diag)
{
	pidvec children = { 0 };
	size_t forbidden = 0;
	bool ok = true;

	for (size_t i = 0; i < s->pids.len; i++) {
		children.len = 0;
		proc_children(s->pids.items[i], &children);
		vec_for_each(child, &children) {
			if (!may_watch(*child))
				forbidden++;
			else if (*child != getpid() && !has_pid(&s->pids, *child))
				ok &= vec_push(&s->pids, *child);
		}
	}
	vec_release(&children);
	if (forbidden)
		diag_say(diag, "leaving out %zu of its children, which only root may watch",
			 forbidden);
	return ok ? NULL : error_nomem();
}

static int open_cgroup_at(const char *mount, const char *name)
{
	char *path = str_printf("%s%s%s", mount, *mount ? "/" : "", name);
	int fd = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	struct statfs fs;

	free(path);
	if (fd < 0)
		return -1;
	if (!fstatfs(fd, &fs) &&
	    (fs.f_type == CGROUP2_SUPER_MAGIC || fs.f_type == CGROUP_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

/* Version 2 has the perf_event controller unless version 1 has taken it. */
static char *find_cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[PATH_MAX], *found = NULL;
	struct mntent entry;

	while (mounts && getmntent_r(mounts, &entry, text, sizeof(text))) {
		if ((!found && !strcmp(entry.mnt_type, "cgroup2")) ||
		    (!strcmp(entry.mnt_type, "cgroup") && hasmntopt(&entry, "perf_event"))) {
			free(found);
			found = strdup(entry.mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

static struct error *resolve_cgroup(struct scope *s, const char *name)
{
	char *mount = find_cgroup_mount();
	struct error *err = NULL;

	s->cgroup_fd = open_cgroup_at("", name);
	if (s->cgroup_fd < 0 && mount)
		s->cgroup_fd = open_cgroup_at(mount, name);
	if (s->cgroup_fd < 0)
		err = error_new("there is no cgroup '%s'; give its directory, or its path under %s",
				name, mount ? mount : "a mounted cgroup file system");
	free(mount);
	return err;
}

struct error *scope_resolve(struct scope *s, const struct capture_options *opts,
			    const struct diag *diag)
{
	*s = (struct scope){ .kind = opts->pids.len ? "pid" : "command", .cgroup_fd = -1 };
	if (watches_cpus(opts))
		s->kind = opts->cgroup ? "cgroup" : "cpus";
	TRY(resolve_cpus(s, opts->cpus));
	vec_for_each(list, &opts->pids)
		TRY(add_processes(s, *list));
	s->named = s->pids.len;
	if (!opts->no_children)
		TRY(add_descendants(s, diag));
	return opts->cgroup ? resolve_cgroup(s, opts->cgroup) : NULL;
}

void scope_release(struct scope *s)
{
	if (s->cgroup_fd >= 0)
		close(s->cgroup_fd);
	vec_release(&s->online);
	vec_release(&s->cpus);
	vec_release(&s->pids);
}

/* A leader that is a zombie may still have threads. */
static bool is_running(pid_t pid)
{
	char state = proc_state(pid);

	return state && (state != 'Z' || proc_status(pid, "Threads") > 1);
}

bool scope_has_ended(const struct scope *s)
{
	for (size_t i = 0; i < s->named; i++)
		if (is_running(s->pids.items[i]))
			return false;
	return s->named;
}
