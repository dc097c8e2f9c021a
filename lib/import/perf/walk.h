/*
 * Splits the data of a perf.data into records, undoes its compression, and hands each
 * to the recording. Where it cannot go on, it notes a flaw there and stops.
 */
#pragma once

#include "import/perf/recording.h"
#include "stream/input.h"

/* @data lies in @file. If @mapped, that outlives the recording; if not, it is copied from. */
struct walk_source {
	struct str file, data;
	bool mapped;
	bool alone; /* no other file holds records of the same time, so its rounds are good */
};

struct error *perf_walk_file(struct recording *r, const struct walk_source *source);

/* Reads to the end of @in. */
struct error *perf_walk_pipe(struct recording *r, struct input *in);
