/*
 * Names for the code that processes generate: from `jit` records, and for what
 * those leave out from perf-PID.map, whose lines have no times.
 */
#pragma once

#include "base/idmap.h"
#include "base/strmap.h"
#include "elf/locate.h"
#include "symbols/recorded-host.h"

struct jit {
	/* The caller sets these, and zeroes the rest. */
	const struct locator *locator;
	const struct recorded_host *host;

	struct idmap processes;
	struct strmap names; /* each entry's `ptr` is the caller's */
	uint32_t changes;
	bool guessed; /* a name was the last of several that a file gives for its address */
};

/* Follows jit, and the run, comm and fork records that make a process forget. */
struct error *jit_apply(struct jit *j, const struct record *rec);

/* *@name is NULL if there is none. The file is read only for @anonymous memory. */
struct error *jit_find(struct jit *j, int64_t pid, uint64_t addr, bool anonymous,
		       struct strmap_entry **name);

/* Changes with the answers for @pid, and is its alone. It is 0 while nothing is known. */
uint32_t jit_version(const struct jit *j, int64_t pid);

/* Parses a line of perf-PID.map. */
bool jit_parse_line(struct str line, uint64_t *start, uint64_t *len, struct str *name);

void jit_release(struct jit *j);
