#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *fd_read_all(int fd, const char *name, size_t limit, struct buf *out)
{
	size_t start = out->len;

	while (out->len - start <= limit) {
		char *at = buf_reserve(out, 4 * KIB);
		ssize_t got;

		if (!at)
			return error_nomem();
		got = TEMP_FAILURE_RETRY(read(fd, at, out->capacity - out->len - 1));
		if (got <= 0)
			return got ? error_os(errno, "%s", name) : NULL;
		out->len += (size_t)got;
	}
	return error_new("%s: larger than the limit of %zu bytes", name, limit);
}

struct error *file_read(const char *path, size_t limit, struct buf *out)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error *err;

	if (fd < 0)
		return error_os(errno, "%s", path);
	err = fd_read_all(fd, path, limit, out);
	close(fd);
	return err;
}

bool file_read_value(char *text, size_t size, const char *path_fmt, ...)
{
	char path[PATH_MAX];
	struct str value;
	va_list args;
	ssize_t got;
	int fd, len;

	va_start(args, path_fmt);
	len = vsnprintf(path, sizeof(path), path_fmt, args);
	va_end(args);
	fd = (size_t)len < sizeof(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;
	got = read(fd, text, size);
	close(fd);
	if (got < 0 || (size_t)got == size)
		return false;
	value = str_trim((struct str){ text, (size_t)got });
	memmove(text, value.ptr, value.len);
	text[value.len] = '\0';
	return true;
}

struct error *fd_write_all(int fd, const char *name, struct str data)
{
	while (data.len) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, data.ptr, data.len));

		if (done < 0)
			return error_os(errno, "%s: cannot write", name);
		data = str_skip(data, (size_t)done);
	}
	return NULL;
}

struct error *file_scratch(int *fd)
{
	const char *dir = getenv("TMPDIR");
	char path[PATH_MAX];

	if (!dir || !*dir)
		dir = "/tmp";
	snprintf(path, sizeof(path), "%s/perfpipe-XXXXXX", dir);
	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd < 0)
		return error_remedy(error_os(errno, "%s: cannot create a file", dir),
				    "set TMPDIR to a directory with room");
	unlink(path);
	return NULL;
}

struct error *file_lock(const char *path, bool wait, int *fd)
{
	struct error *err;

	*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (*fd < 0)
		return error_os(errno, "%s", path);
	if (!TEMP_FAILURE_RETRY(flock(*fd, wait ? LOCK_EX : LOCK_EX | LOCK_NB)))
		return NULL;
	err = error_os(errno, "%s: cannot lock", path);
	close(*fd);
	*fd = -1;
	return err;
}

static void atomic_release(struct atomic_file *f)
{
	if (f->fd >= 0)
		close(f->fd);
	free(f->path);
	free(f->temp);
	*f = (struct atomic_file){ .fd = -1 };
}

struct error *atomic_open(struct atomic_file *f, const char *path, mode_t mode)
{
	struct str dir = str_span(path, str_basename(str_from(path)).ptr);
	struct error *err;

	*f = (struct atomic_file){ -1, strdup(path),
				   str_printf("%.*s" ATOMIC_PREFIX "XXXXXX", STR_ARG(dir)) };
	if (f->path && f->temp)
		f->fd = mkostemp(f->temp, O_CLOEXEC);
	if (f->fd >= 0 && !fchmod(f->fd, mode))
		return NULL;
	err = error_os(errno, "%s: cannot create", path);
	atomic_abort(f);
	return err;
}

struct error *atomic_commit(struct atomic_file *f, bool durable)
{
	struct error *err;

	if ((!durable || !fsync(f->fd)) && !rename(f->temp, f->path)) {
		atomic_release(f);
		return NULL;
	}
	err = error_os(errno, "%s: cannot write", f->path);
	atomic_abort(f);
	return err;
}

void atomic_abort(struct atomic_file *f)
{
	if (f->fd >= 0 && f->temp)
		unlink(f->temp);
	atomic_release(f);
}

struct error *file_replace(const char *path, struct str data, mode_t mode)
{
	struct atomic_file f;
	struct error *err;

	TRY(atomic_open(&f, path, mode));
	err = fd_write_all(f.fd, path, data);
	if (!err)
		return atomic_commit(&f, true);
	atomic_abort(&f);
	return err;
}
