/*
 * Where functions begin and end in one context, by their call frame information:
 * unlike symbols, stripped files keep that. For one thread only.
 */
#pragma once

#include "pt/graph.h"

/* All zeroes where there is no information. */
struct extent {
	uint64_t start, end;
};

static inline bool extent_holds(struct extent e, uint64_t addr)
{
	return addr - e.start < e.end - e.start;
}

enum { EXTENT_MEMO_SIZE = 1024 };

struct functions {
	/* The caller sets these, and zeroes the rest. */
	struct graph *graph;
	const struct context *context;

	struct extent_memo {
		uint64_t addr, space;
		struct extent extent;
	} memo[EXTENT_MEMO_SIZE];
};

struct extent function_at(struct functions *f, uint64_t addr);

/* Is @addr where its file starts to run, as a program? */
bool is_program_entry(const struct functions *f, uint64_t addr);
