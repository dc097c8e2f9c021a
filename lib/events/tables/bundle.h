/*
 * The indexes of all the CPUs of a tree, for `make EVENTS=DIR` to link into the executables.
 *
 *	u64 size of all that follows
 *	rows: a pattern and NUL; u32 offset and u32 size of its index, or 0 and 0
 *	NUL, then the indexes
 */
#pragma once

#include "base/buf.h"

/* Appends the bundle for @dir and counts its CPUs. Rows whose tables it lacks get no index. */
struct error *bundle_make(const char *dir, struct buf *out, size_t *cpus);

/* The index for @cpuid, or nothing. */
struct str bundle_find(const char *bundle, const char *cpuid);
