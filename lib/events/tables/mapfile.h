/* A mapfile.csv, which says what tables a CPU has. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

#define MAPFILE "mapfile.csv"

struct map_row {
	const char *root;    /* the mapfile's directory */
	const char *pattern; /* for cpuid_matches() */
	const char *path;    /* under the root */
	const char *core;    /* the PMU of events that name none */
	bool is_file;	     /* perfmon's rows name a file each, and Linux's a directory */
};

typedef VEC(struct map_row) map_rows;

/* Appends the rows that name events. Their strings go to @arena. Errors give the line. */
struct error *mapfile_parse(struct str text, const char *root, struct arena *arena, map_rows *rows);
