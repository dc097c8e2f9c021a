/*
 * A hybrid CPU has an event for each type of core, such as cpu_core/cycles/ and
 * cpu_atom/cycles/. This stage makes them the one event that was asked for: their samples get
 * the common name, and their counts are added up.
 */
#pragma once

#include "base/strmap.h"
#include "stream/record.h"

typedef VEC(struct record *) held_records;

struct core_types {
	/* The caller sets these, and zeroes the rest. */
	struct sink next;
	bool apart;  /* each keeps its own name */
	bool by_pmu; /* samples and counts get a `pmu`, and no counts are added */

	/* Of the current run. */
	bool whole_cpus;
	struct strmap events, families; /* by their own names, and by their common ones */
	held_records declared, counts;
	struct buf name;
};

/* A count may reach `next` late, but before its run ends. @rec is left as it is. */
struct error *core_types_put(struct core_types *t, struct record *rec);

/* Call it after the last record. */
struct error *core_types_flush(struct core_types *t);

void core_types_release(struct core_types *t);
