/*
 * The index of one CPU from one source, kept in the user's cache. Files appear by rename, so any
 * number of processes may share it. One that is stale, damaged or of another version is made anew.
 *
 *	u64 size, and the paths that it was made from; u64 their stamp; the index
 */
#pragma once

#include "events/tables/vendor.h"

/*
 * Fills @v from @dir, or from libpfm4 if that is NULL. In @dir, no row for @cpuid is an
 * ERROR_NEGATIVE; with a row but no tables, the error has ENOENT.
 */
struct error *cached_open(struct vendor *v, const char *dir, const char *cpuid);
