/*
 * Files mapped read-only, which stay as they were if someone overwrites them. Where the
 * kernel grants a lease, the writer waits while we take a copy. Elsewhere (another user's
 * file, NFS) a change is survived, and map_check() tells. Threads may map at once.
 */
#pragma once

#include "base/error.h"
#include "base/str.h"

/* Anything but a regular file, a FIFO too, is refused without waiting. Errors keep errno. */
struct error *file_map(const char *path, struct str *out);

/* @fd stays the caller's, and may be closed at once. */
struct error *fd_map(int fd, const char *name, struct str *out);

/* Accepts an empty one. */
void file_unmap(struct str *map);

/* An error if any file changed under its mapping, so that no result can be trusted. */
struct error *map_check(void);
