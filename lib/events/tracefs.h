/*
 * The kernel's tracepoints. Where tracefs is not mounted, a privileged process gets a
 * detached mount of its own, which no other process sees.
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/vec.h"

/* Opens the `events` directory under @sysfs (NULL: this machine's). The caller closes *@fd. */
struct error *tracefs_open(const char *sysfs, int *fd);

/* Appends each "system:name" that the globs match, in byte order. They live in @arena. */
struct error *tracefs_match(int fd, const char *system, const char *name, struct arena *arena,
			    strvec *found);

/* @tracepoint is "system:name". */
struct error *tracefs_id(int fd, const char *tracepoint, uint64_t *id);

/* Appends the text of its `format` file, which is what trace_format_fields() takes. */
struct error *tracefs_format(int fd, const char *tracepoint, struct buf *out);

/* The same for the tracepoint whose attr has @id as its config; @name gets "system:name". */
struct error *tracefs_format_by_id(int fd, uint64_t id, struct buf *name, struct buf *out);
