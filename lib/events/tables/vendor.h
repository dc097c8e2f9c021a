/* The vendor's events for one CPU, from the first source that has them. */
#pragma once

#include "events/tables/index.h"

/* Where `pfetch events` puts tables, in perfpipe's part of a data directory. */
#define VENDOR_FETCHED "events"

struct vendor {
	struct index index; /* empty if no source knows the CPU */
	char *dir;	    /* of the tables, unless they are built in or libpfm4's */

	/* One of these may hold the index's bytes. */
	struct str map;
	struct buf bytes;
};

/*
 * Uses the directory @tables, or else $PERFPIPE_EVENTS; it must know @cpuid. Without either:
 * fetched tables, those in the executable, then libpfm4's. Release @v whatever the outcome.
 */
struct error *vendor_open(struct vendor *v, const char *tables, const char *cpuid);

/* Leaves @v empty. */
void vendor_release(struct vendor *v);
