/* Whole files: read, locked, or replaced atomically. Errors name the path and keep errno. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

/* Appends the file to @out, and refuses one of more than @limit bytes. Suits /proc too. */
struct error *file_read(const char *path, size_t limit, struct buf *out);
struct error *fd_read_all(int fd, const char *name, size_t limit, struct buf *out);

/* Reads a one-value file of /proc or /sys into @text, trimmed. False if that fails. */
PRINTF(3, 4) bool file_read_value(char *text, size_t size, const char *path_fmt, ...);

struct error *fd_write_all(int fd, const char *name, struct str data);

/* Opens a file without a name in $TMPDIR or /tmp, for reading and writing. */
struct error *file_scratch(int *fd);

/*
 * Creates @path if need be and locks it, until *@fd is closed or the process
 * dies. Without @wait, a lock that is taken gives an error with EWOULDBLOCK.
 */
struct error *file_lock(const char *path, bool wait, int *fd);

/* A file that appears whole or not at all. Write to `fd`, then commit or abort. */
struct atomic_file {
	int fd;
	char *path, *temp;
};

/* What an unfinished one is called, followed by six characters. */
#define ATOMIC_PREFIX ".tmp-"

/* @mode is taken as it is, not masked. */
struct error *atomic_open(struct atomic_file *f, const char *path, mode_t mode);

/* Renames the file into place, after fsync() if it must be @durable, and releases @f. */
struct error *atomic_commit(struct atomic_file *f, bool durable);

/* Removes the file and releases @f. Harmless after a commit or a failed open. */
void atomic_abort(struct atomic_file *f);

/* All three, durably. */
struct error *file_replace(const char *path, struct str data, mode_t mode);
