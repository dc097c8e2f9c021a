/* The vendor's events for one CPU, from the first source that has them. */
#pragma once

#include "events/tables/cached.h"

/* Where `pfetch events` puts tables, in perfpipe's part of a data directory. */
#define VENDOR_FETCHED "events"

/*
 * Uses the directory @tables, or else $PERFPIPE_EVENTS; it must know @cpuid. Without either:
 * fetched tables, those in the executable, then libpfm4's. Release @v whatever the outcome.
 */
struct error *vendor_open(struct vendor_table *v, const char *tables, const char *cpuid);
