/*
 * Names for the code that processes generate: from `jit` records and jitdump
 * files, and for what those leave out from perf-PID.map, whose lines have no times.
 */
#pragma once

#include "base/idmap.h"
#include "elf/locate.h"
#include "symbols/jit-code.h"
#include "symbols/recorded-host.h"

struct jit {
	/* The caller sets these and `codes.modules`, and zeroes the rest. */
	const struct locator *locator;
	const struct recorded_host *host;

	struct idmap processes;
	struct jit_codes codes;
	size_t dumps; /* that have been opened */
	uint32_t changes;
	bool guessed; /* a name was the last of several that a file gives for its address */
};

/* Follows jit, and the run, map, comm and fork records that make a process forget. */
struct error *jit_apply(struct jit *j, const struct record *rec);

/* Reads the jitdump file of @pid up to @time, if it has one. */
struct error *jit_advance(struct jit *j, int64_t pid, uint64_t time);

/* What a process has at an address, by its `map` records. */
enum backing { BACKED_BY_NOTHING, BACKED_BY_MEMORY, BACKED_BY_FILE };

/* *@out is NULL if there is no generated code. Otherwise it lasts as long as @j. */
struct error *jit_find(struct jit *j, int64_t pid, uint64_t addr, enum backing backing,
		       struct addr_location **out);

/* Changes with the answers for @pid, and is its alone. It is 0 while nothing is known. */
uint32_t jit_version(const struct jit *j, int64_t pid);

void jit_release(struct jit *j);
