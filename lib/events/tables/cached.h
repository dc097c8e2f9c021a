/*
 * The index of one CPU from one source, kept in the user's cache. Files appear by rename, so any
 * number of processes may share it. One that is stale, damaged or of another version is made anew.
 *
 *	u64 size, and the paths that it was made from; u64 their stamp; the index
 */
#pragma once

#include "events/tables/index.h"

struct vendor_table {
	struct index index; /* empty if no source knows the CPU */
	char *dir;	    /* of the tables, unless they are built in or libpfm4's */

	/* One of these may hold the index's bytes. */
	struct str map;
	struct buf bytes;
};

/*
 * Fills @v from @dir, or from libpfm4 if that is NULL. In @dir, no row for @cpuid is an
 * ERROR_NEGATIVE; with a row but no tables, the error has ENOENT.
 */
struct error *cached_open(struct vendor_table *v, const char *dir, const char *cpuid);

/* Leaves @v empty. */
void vendor_table_release(struct vendor_table *v);
