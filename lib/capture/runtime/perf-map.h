/*
 * Follows the /tmp/perf-PID.map that a JIT compiler appends to. The file has no
 * times, so reading it as it grows is what tells apart two uses of one address.
 */
#pragma once

#include "capture/runtime/runtime.h"

enum { PERF_MAP_NAME_MAX = 64 };

struct perf_map {
	const struct guest *guest;
	int tmp; /* the process's own /tmp, or -1 */
	char name[PERF_MAP_NAME_MAX];
	int64_t own_pid, uid;

	int fd;		      /* of the file, once we have taken it away; else -1 */
	uint64_t ino, offset; /* how far which file has been read */
	uint64_t turn;	      /* in which that was */
	uint64_t due;	      /* if not 0, one line is left, for the samples from then on */
};

/* The file need not exist yet. */
void perf_map_open(struct perf_map *m, const struct guest *guest);
void perf_map_close(struct perf_map *m);

/* Gives @out a `jit` record for each new line that @sample may need. */
struct error *perf_map_read(struct perf_map *m, const struct record *sample, struct sink out);

/* Removes the file from /tmp, if it is there yet. It can still be read. */
void perf_map_take(struct perf_map *m);

/* Is the `map` record @map of memory that no file backs? */
bool may_hold_generated_code(const struct record *map);
