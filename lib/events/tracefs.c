#include "events/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* The mount is attached nowhere, and goes with the last descriptor. Returns -1 on failure. */
static int open_detached(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), root = -1, events;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	close(context);
	if (root < 0)
		return -1;
	events = openat(root, "events", OPEN_DIRECTORY);
	close(root);
	return events;
}

static int open_under(const char *sysfs, const char *place)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/kernel/%s/events", sysfs, place);
	return open(path, OPEN_DIRECTORY);
}

struct error *tracefs_open(const char *sysfs, int *fd)
{
	bool own = !sysfs || !strcmp(sysfs, "/sys");
	int errnum;

	sysfs = sysfs ?: "/sys";
	*fd = open_under(sysfs, "tracing");
	errnum = errno;
	if (*fd < 0 && own)
		*fd = open_detached();
	/* Last, since looking there makes the kernel mount tracefs for everybody. */
	if (*fd < 0)
		*fd = open_under(sysfs, "debug/tracing");
	if (*fd >= 0)
		return NULL;
	if (!own)
		return error_os(errnum, "%s/kernel/tracing/events", sysfs);
	if (errnum == ENOENT)
		return error_new("tracefs is not mounted; run as root, or have root run "
				 "'mount -t tracefs -o mode=755 nodev /sys/kernel/tracing'");
	return error_remedy(error_os(errnum, "/sys/kernel/tracing"),
			    "run as root, or have root run "
			    "'mount -o remount,mode=755 /sys/kernel/tracing'");
}

static struct error *match_in(int fd, const char *dir, const char *glob, struct arena *arena,
			      strvec *found)
{
	struct dirent **entries;
	int count = scandirat(fd, dir, &entries, NULL, alphasort);
	bool ok = true;

	if (count < 0)
		return error_os(errno, "tracefs: events/%s", dir);
	for (int i = 0; i < count; i++) {
		const struct dirent *entry = entries[i];

		if (ok && entry->d_type != DT_REG && *entry->d_name != '.' &&
		    !fnmatch(glob, entry->d_name, 0)) {
			const char *name = arena_str(arena, str_from(entry->d_name)).ptr;

			ok = name && vec_push(found, name);
		}
		free(entries[i]);
	}
	free(entries);
	return ok ? NULL : error_nomem();
}

/* Returns -1, with errno, on failure. */
static int open_file(int fd, const char *tracepoint, const char *file)
{
	const char *colon = strchr(tracepoint, ':');
	char path[PATH_MAX];

	errno = ENOENT;
	if (!colon || strchr(tracepoint, '/') || *tracepoint == '.' || colon[1] == '.')
		return -1;
	snprintf(path, sizeof(path), "./%.*s/%s/%s", (int)(colon - tracepoint), tracepoint,
		 colon + 1, file);
	return openat(fd, path, O_RDONLY | O_CLOEXEC);
}

/* Most of ftrace's own records have a format but no id, and cannot be opened. */
static bool has_id(int fd, const char *tracepoint)
{
	int file = open_file(fd, tracepoint, "id");

	return file >= 0 ? !close(file) : errno != ENOENT;
}

static struct error *match_system(int fd, const char *system, const char *glob, struct arena *arena,
				  strvec *found)
{
	strvec names = { 0 };
	struct error *err = match_in(fd, system, glob, arena, &names);

	for (size_t i = 0; !err && i < names.len; i++) {
		const char *name = arena_printf(arena, "%s:%s", system, names.items[i]);

		if (name && !strcmp(system, "ftrace") && !has_id(fd, name))
			continue;
		if (!name || !vec_push(found, name))
			err = error_nomem();
	}
	vec_release(&names);
	return err;
}

struct error *tracefs_match(int fd, const char *system, const char *name, struct arena *arena,
			    strvec *found)
{
	strvec systems = { 0 };
	struct error *err = match_in(fd, ".", system, arena, &systems);

	for (size_t i = 0; !err && i < systems.len; i++)
		err = match_system(fd, systems.items[i], name, arena, found);
	vec_release(&systems);
	return err;
}

static struct error *read_file(int fd, const char *tracepoint, const char *name, struct buf *out)
{
	int file = open_file(fd, tracepoint, name);
	struct error *err;

	if (file < 0) {
		err = error_os(errno, "tracefs: the %s of %s", name, tracepoint);
		return err->errnum == EACCES ? error_remedy(err, "run as root") : err;
	}
	err = fd_read_all(file, tracepoint, MIB, out);
	close(file);
	return err;
}

struct error *tracefs_id(int fd, const char *tracepoint, uint64_t *id)
{
	struct buf text = { 0 };
	struct error *err = read_file(fd, tracepoint, "id", &text);

	if (!err && !parse_u64(str_trim(buf_str(&text)), id))
		err = error_new("tracefs: the id of %s is not a number", tracepoint);
	buf_release(&text);
	return err;
}

struct error *tracefs_format(int fd, const char *tracepoint, struct buf *out)
{
	return read_file(fd, tracepoint, "format", out);
}

static struct error *find_id(int fd, const strvec *all, uint64_t id, struct buf *name,
			     struct buf *out)
{
	vec_for_each(tracepoint, all) {
		uint64_t its_id;

		TRY(tracefs_id(fd, *tracepoint, &its_id));
		if (its_id == id) {
			buf_puts(name, *tracepoint);
			return tracefs_format(fd, *tracepoint, out);
		}
	}
	return error_new("no tracepoint has the id %" PRIu64, id);
}

struct error *tracefs_format_by_id(int fd, uint64_t id, struct buf *name, struct buf *out)
{
	struct arena arena = { 0 };
	strvec all = { 0 };
	struct error *err = tracefs_match(fd, "*", "*", &arena, &all);

	if (!err)
		err = find_id(fd, &all, id, name, out);
	vec_release(&all);
	arena_release(&arena);
	return err;
}
