#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct guarded_map {
	struct guarded_map *next;
	struct str bytes;
	struct timespec mtime;
	int fd; /* our own; -1 if there was none to spare, or once we have a copy */
	bool leased, faulted;
	char name[];
};

/* Process-wide, as signals are. Whoever holds the lock has SIGIO blocked. */
static struct {
	atomic_flag lock;
	bool handling;
	struct guarded_map *live;
	struct guarded_map *changed; /* the first that was, once it is unmapped */
} maps = { .lock = ATOMIC_FLAG_INIT };

static void lock_maps(sigset_t *before)
{
	sigset_t io;

	sigemptyset(&io);
	sigaddset(&io, SIGIO);
	pthread_sigmask(SIG_BLOCK, &io, before);
	while (atomic_flag_test_and_set(&maps.lock))
		sched_yield();
}

static void unlock_maps(const sigset_t *before)
{
	atomic_flag_clear(&maps.lock);
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

static bool has_changed(const struct guarded_map *m)
{
	struct stat now;

	return m->fd >= 0 && !fstat(m->fd, &now) &&
	       ((size_t)now.st_size != m->bytes.len || now.st_mtim.tv_sec != m->mtime.tv_sec ||
		now.st_mtim.tv_nsec != m->mtime.tv_nsec);
}

static bool is_spoilt(const struct guarded_map *m)
{
	return m->faulted || (!m->leased && has_changed(m));
}

/* The copy is a file too, so its reader may still drop pages and come back to them. */
static bool map_copy_instead(struct str bytes)
{
	int fd = memfd_create("copy", MFD_CLOEXEC);
	size_t done = 0;
	ssize_t more;
	bool whole;

	if (fd < 0)
		return false;
	while (done < bytes.len && (more = write(fd, bytes.ptr + done, bytes.len - done)) > 0)
		done += (size_t)more;
	whole = done == bytes.len && mmap((void *)bytes.ptr, bytes.len, PROT_READ,
					  MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED;
	close(fd);
	return whole;
}

/* SIGIO: someone waits to write to a file that we have a lease on. */
static void yield_leases(int signal UNUSED)
{
	int saved = errno;
	sigset_t before;

	lock_maps(&before);
	for (struct guarded_map *m = maps.live; m; m = m->next) {
		bool copied;

		if (!m->leased || fcntl(m->fd, F_GETLEASE) == F_RDLCK)
			continue;
		/* A process that was stopped for long has lost its lease before it gets here. */
		copied = map_copy_instead(m->bytes) && !has_changed(m);
		fcntl(m->fd, F_SETLEASE, F_UNLCK);
		m->leased = false;
		if (copied) {
			close(m->fd);
			m->fd = -1;
		}
	}
	unlock_maps(&before);
	errno = saved;
}

/* SIGBUS: a file without a lease has shrunk. Its reader goes on with zeroes. */
static void survive_fault(int number, siginfo_t *info, void *context UNUSED)
{
	struct guarded_map *m;
	sigset_t before;

	lock_maps(&before);
	for (m = maps.live;
	     m && (uintptr_t)info->si_addr - (uintptr_t)m->bytes.ptr >= m->bytes.len;)
		m = m->next;
	if (m)
		m->faulted = true;
	if (!m || mmap((void *)m->bytes.ptr, m->bytes.len, PROT_READ,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
	unlock_maps(&before);
}

static void handle_signals(void)
{
	struct sigaction io = { .sa_handler = yield_leases, .sa_flags = SA_RESTART };
	struct sigaction bus = { .sa_sigaction = survive_fault, .sa_flags = SA_SIGINFO };

	sigaction(SIGIO, &io, NULL);
	sigaction(SIGBUS, &bus, NULL);
}

/* A lease belongs to an open file, and that of @fd may be shared with other processes. */
static int reopen(int fd)
{
	struct rlimit limit;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || (!getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd < limit.rlim_cur / 2))
		return fd;
	close(fd);
	return -1;
}

static void guard(struct guarded_map *m, int fd)
{
	sigset_t before;

	m->fd = reopen(fd);
	lock_maps(&before);
	if (!maps.handling)
		handle_signals();
	maps.handling = true;
	m->leased = m->fd >= 0 && !fcntl(m->fd, F_SETLEASE, F_RDLCK);
	m->next = maps.live;
	maps.live = m;
	unlock_maps(&before);
}

struct error *fd_map(int fd, const char *name, struct str *out)
{
	size_t name_size = strlen(name) + 1;
	struct guarded_map *m;
	struct stat st;
	void *bytes;

	if (fstat(fd, &st))
		return error_os(errno, "%s", name);
	if (!S_ISREG(st.st_mode))
		return error_new("%s: not a regular file", name);
	if (!st.st_size) {
		*out = STR("");
		return NULL;
	}
	bytes = mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_os(errno, "%s: cannot map", name);
	m = calloc(1, sizeof(*m) + name_size);
	if (!m) {
		munmap(bytes, (size_t)st.st_size);
		return error_nomem();
	}
	*out = m->bytes = (struct str){ bytes, (size_t)st.st_size };
	m->mtime = st.st_mtim;
	memcpy(m->name, name, name_size);
	guard(m, fd);
	return NULL;
}

struct error *file_map(const char *path, struct str *out)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct error *err;

	if (fd < 0)
		return error_os(errno, "%s", path);
	err = fd_map(fd, path, out);
	close(fd);
	return err;
}

/* Returns @m unless it has to be remembered. */
static struct guarded_map *unguard(struct guarded_map *m)
{
	bool changed = is_spoilt(m);

	if (m->leased)
		fcntl(m->fd, F_SETLEASE, F_UNLCK);
	if (m->fd >= 0)
		close(m->fd);
	if (!changed || maps.changed)
		return m;
	maps.changed = m;
	return NULL;
}

void file_unmap(struct str *map)
{
	struct guarded_map **link = &maps.live, *m;
	sigset_t before;

	if (map->len) {
		lock_maps(&before);
		while ((m = *link)->bytes.ptr != map->ptr)
			link = &m->next;
		*link = m->next;
		m = unguard(m);
		unlock_maps(&before);
		free(m);
		munmap((void *)map->ptr, map->len);
	}
	*map = (struct str){ 0 };
}

struct error *map_check(void)
{
	const struct guarded_map *changed;
	struct error *err = NULL;
	sigset_t before;

	lock_maps(&before);
	changed = maps.changed;
	for (const struct guarded_map *m = maps.live; m && !changed; m = m->next)
		changed = is_spoilt(m) ? m : NULL;
	if (changed)
		err = error_new("%s: changed while it was being read, so the output may be wrong; "
				"run this again",
				changed->name);
	unlock_maps(&before);
	return err;
}
