#include "stream/outfile.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

struct error *outfile_failure(const char *name, int errnum)
{
	struct error *err;

	if (errnum == EPIPE)
		return error_of(ERROR_CLOSED, "%s: closed by its reader", name);
	err = error_os(errnum, "%s: cannot write", name);
	if (errnum == ENOSPC || errnum == EDQUOT)
		return error_remedy(err, "free some space, or write elsewhere");
	return err;
}

/*
 * A process loses its POSIX locks on a file when it closes any descriptor of that file. So a lock
 * tells whether we have had the old file open, with no help from whoever reads it. This one is on
 * a byte of our own, far past the end, where it is in nobody's way.
 */
static struct flock tripwire(void)
{
	return (struct flock){ .l_type = F_WRLCK,
			       .l_start = (INT64_C(1) << 62) + getpid(),
			       .l_len = 1 };
}

static bool set_tripwire(int fd)
{
	struct flock lock = tripwire();

	return !fcntl(fd, F_SETLK, &lock);
}

static bool has_tripwire(int fd)
{
	struct flock lock = tripwire();

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* It stays open, since closing it would trip the wire. No reader of ours appends. */
bool outfile_adopt(int fd)
{
	return has_tripwire(fd) && !fcntl(fd, F_SETFL, O_APPEND);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_reading(int fd, const struct stat *file)
{
	struct stat st;

	return !fstat(fd, &st) && is_same_file(&st, file) &&
	       (fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND)) == O_RDONLY;
}

static bool is_open_for_reading(const struct stat *file)
{
	bool found = is_reading(STDIN_FILENO, file);
	DIR *fds = opendir("/proc/self/fd");

	if (!fds)
		return found;
	for (struct dirent *entry; !found && (entry = readdir(fds));)
		found = is_reading((int)strtol(entry->d_name, NULL, 10), file);
	closedir(fds);
	return found;
}

static struct error *also_input(const struct outfile *f)
{
	return error_new("%s is also the input; write to another file", f->name);
}

static struct error *check_unread(const struct outfile *f)
{
	struct stat old;

	if (fstat(f->old_fd, &old) || !old.st_size)
		return NULL;
	if (f->is_watched && !has_tripwire(f->old_fd))
		return also_input(f);
	return is_open_for_reading(&old) ? also_input(f) : NULL;
}

struct error *outfile_check_input(const struct outfile *f, const char *path)
{
	struct stat to, from;

	if (fstat(f->old_fd < 0 ? f->fd : f->old_fd, &to) || !S_ISREG(to.st_mode) ||
	    stat(path, &from))
		return NULL;
	return is_same_file(&to, &from) ? also_input(f) : NULL;
}

/* A workload or a library is read by the kernel, or late, where the tripwire would not tell. */
static bool is_program(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[SELFMAG] = "";
	bool found;

	if (fd < 0)
		return false;
	found = read(fd, start, sizeof(start)) == SELFMAG &&
		(!memcmp(start, ELFMAG, SELFMAG) ||
		 (!memcmp(start, "#!", 2) && !access(path, X_OK)));
	close(fd);
	return found;
}

static bool has_entry(struct str dir, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s%s", STR_ARG(dir), name);
	return !access(path, F_OK);
}

/* It is git that reads these for us. */
static bool is_in_repository(const char *path)
{
	struct str rest = str_from(path), name;

	while (str_split(&rest, '/', &name)) {
		struct str dir = str_span(path, name.ptr);

		if (str_is_among(name, "HEAD config index objects packed-refs refs shallow") &&
		    has_entry(dir, "HEAD") && has_entry(dir, "objects/") && has_entry(dir, "refs/"))
			return true;
	}
	return false;
}

/* Others hold what these name by its descriptor, and would not see a new file. */
static bool names_a_descriptor(struct str path)
{
	return str_starts(path, "/dev/std") || str_starts(path, "/dev/fd/") ||
	       str_starts(path, "/proc/");
}

static mode_t mode_of_new(const struct outfile *f)
{
	return f->is_private ? 0600 : 0666;
}

/* Makes `fd` look like the old file. False if only the old file itself will do. */
static bool take_after_old(const struct outfile *f)
{
	struct stat old;

	return !names_a_descriptor(str_from(f->name)) && !fstat(f->old_fd, &old) &&
	       !fchown(f->fd, old.st_uid, old.st_gid) &&
	       (f->is_private || !fchmod(f->fd, old.st_mode & ACCESSPERMS));
}

/* Not every file system has files without a name, nor may we write to every directory. */
static struct error *open_unnamed(struct outfile *f)
{
	struct str base = str_basename(str_from(f->path));
	char *dir = str_printf("%.*s.", (int)(base.ptr - f->path), f->path);
	int errnum;

	if (!dir)
		return error_nomem();
	f->fd = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, mode_of_new(f));
	errnum = f->fd < 0 && f->old_fd < 0 && eaccess(dir, W_OK) ? errno : 0;
	free(dir);
	if (errnum || !base.len)
		return outfile_failure(f->name, errnum ? errnum : ENOENT);
	f->is_linkable = f->fd >= 0 && (f->old_fd < 0 || take_after_old(f));
	return f->fd < 0 ? file_scratch(&f->fd) : NULL;
}

static struct error *open_named(struct outfile *f, const char *path)
{
	struct stat st;
	int creation = !lstat(path, &st) && S_ISLNK(st.st_mode) ? O_CREAT : 0; /* it may dangle */
	int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | creation, mode_of_new(f));

	if (fd < 0 && (errno != ENOENT || creation))
		return outfile_failure(path, errno);
	if (fd >= 0 && !fstat(fd, &st) && !S_ISREG(st.st_mode)) {
		f->fd = fd;
		return NULL;
	}
	f->old_fd = fd;
	f->is_regular = true;
	if (fd >= 0 && is_program(path))
		return error_new("%s is a program; write to another file", path);
	f->path = realpath(path, NULL);
	if (!f->path)
		f->path = strdup(path);
	if (fd >= 0 && f->path && is_in_repository(f->path))
		return error_new("%s is a part of a git repository; write to another file", path);
	return f->path ? open_unnamed(f) : error_nomem();
}

struct error *outfile_open(struct outfile *f, const char *path, const char *name, bool is_private)
{
	struct stat st;

	*f = (struct outfile){ .fd = -1, .old_fd = -1, .is_private = is_private, .name = name };
	if (path) {
		TRY(open_named(f, path));
	} else {
		f->fd = STDOUT_FILENO;
		if (!fstat(f->fd, &st) && S_ISREG(st.st_mode) && st.st_size)
			f->old_fd = f->fd;
	}
	f->is_watched = set_tripwire(f->old_fd) && has_tripwire(f->old_fd);
	return check_unread(f);
}

/* A link cannot replace a file, but a rename can. */
static bool link_into_place(const struct outfile *f)
{
	struct str base = str_basename(str_from(f->path));
	char *temp =
		str_printf("%.*s" ATOMIC_PREFIX "%d", (int)(base.ptr - f->path), f->path, getpid());
	char self[32];
	bool done = false;

	snprintf(self, sizeof(self), "/proc/self/fd/%d", f->fd);
	if (temp && !linkat(AT_FDCWD, self, AT_FDCWD, temp, AT_SYMLINK_FOLLOW)) {
		done = !rename(temp, f->path);
		if (!done)
			unlink(temp);
	}
	free(temp);
	return done;
}

/* Claims the space first, so that a full disk still leaves the old contents. */
static bool copy_over(int from, int to)
{
	off_t size = lseek(from, 0, SEEK_END), done = 0;

	if (size && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) &&
	    (errno == ENOSPC || errno == EDQUOT))
		return false;
	while (done < size)
		if (sendfile(to, from, &done, (size_t)(size - done)) <= 0)
			return false;
	return !ftruncate(to, size);
}

static struct error *copy_into_place(struct outfile *f)
{
	struct stat st;

	if (f->old_fd < 0)
		f->old_fd = open(f->path, O_WRONLY | O_CREAT | O_CLOEXEC, mode_of_new(f));
	if (f->old_fd < 0 || fstat(f->old_fd, &st))
		return outfile_failure(f->name, errno);
	if (f->is_private && (st.st_mode & 077) && fchmod(f->old_fd, mode_of_new(f)))
		return error_remedy(error_os(errno, "%s: cannot make it private", f->name),
				    "remove it, or choose another name");
	if (!copy_over(f->fd, f->old_fd) || dup3(f->old_fd, f->fd, O_CLOEXEC) < 0)
		return outfile_failure(f->name, errno);
	return NULL;
}

struct error *outfile_publish(struct outfile *f)
{
	TRY(check_unread(f));
	if (!f->is_published && f->is_regular && !(f->is_linkable && link_into_place(f)))
		TRY(copy_into_place(f));
	f->is_published = true;

	/* That frees its space, which a long capture may need. */
	if (f->is_regular && f->old_fd >= 0)
		close(f->old_fd);
	f->old_fd = -1;
	return NULL;
}

void outfile_release(struct outfile *f)
{
	if (f->old_fd >= 0 && f->old_fd != f->fd)
		close(f->old_fd);
	if (f->fd >= 0 && f->fd != STDOUT_FILENO)
		close(f->fd);
	free(f->path);
}
