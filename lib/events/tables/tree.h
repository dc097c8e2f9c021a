/* A directory of vendor tables, and the making of an index from it. */
#pragma once

#include "base/buf.h"
#include "events/tables/mapfile.h"

/* The paths that a result depends on, and a hash of how they stood before they were read. */
struct inputs {
	struct buf paths; /* each ends in NUL */
	uint64_t stamp;
};

struct error *inputs_add(struct inputs *inputs, const char *path);

/* The stamp that @paths would get now. */
uint64_t inputs_stamp(struct str paths);

struct tree {
	map_rows rows;
	struct inputs inputs;
	struct arena arena;
};

/*
 * Reads the mapfiles of @dir: its own, or those of x86 and arm64 in it, in its arch/, or in a
 * Linux source tree. If it has none, the error has ENOENT. Release @t whatever the outcome.
 */
struct error *tree_open(struct tree *t, const char *dir);

void tree_release(struct tree *t);

/* The first row for @cpuid, or NULL. */
const struct map_row *tree_find(const struct tree *t, const char *cpuid);

/*
 * Appends the index for @row, with perfmon's further rows for @cpuid, or for the same pattern
 * if that is NULL. If the tree was copied without @row's tables, the error has ENOENT.
 */
struct error *tree_compile(struct tree *t, const struct map_row *row, const char *cpuid,
			   struct buf *out);
