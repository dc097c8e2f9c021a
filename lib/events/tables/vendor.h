/* The vendor's events for one CPU, from the first source that has them. */
#pragma once

#include "events/tables/index.h"

/* The directory of `pfetch events`, under perfpipe's in a data directory. */
#define VENDOR_FETCHED "events"

struct vendor {
	struct index index;
	const char *origin; /* for people; NULL if no source knows the CPU */

	/* What holds the bytes and the origin. */
	struct str map;
	struct buf bytes;
	char *dir;
};

/*
 * Uses the directory @tables, or else $PERFPIPE_EVENTS; it must know @cpuid. Without either:
 * fetched tables, those in the executable, then libpfm4's. Release @v whatever the outcome.
 */
struct error *vendor_open(struct vendor *v, const char *tables, const char *cpuid);

void vendor_release(struct vendor *v);
