/* The threads of one run, and what decoding has found out about each. All zeroes is empty. */
#pragma once

#include "pt/callstack.h"

struct traced_thread {
	int64_t pid, tid; /* NO_ID for what runs on a CPU when no thread does */
	int64_t cpu;	  /* which, in that case */
	size_t serial;
	bool given;    /* by the input, and not only found in switches */
	uint64_t time; /* of its last step */
	uint64_t instructions;
	uint64_t since_sample;
	enum gap_reason last_gap; /* if nothing has run since */
	struct callstack stack;
};

struct traced_threads {
	struct idmap living;
	VEC(struct traced_thread *) all;
};

/* Follows `thread`, `fork`, `exit` and exec. */
struct error *traced_threads_apply(struct traced_threads *r, const struct record *rec);

/* Finds or adds the thread of @c, on @cpu. NULL when memory runs out. */
struct traced_thread *traced_threads_get(struct traced_threads *r, const struct context *c,
					 int64_t cpu);

/* Orders `all` by id, which unlike the order of appearance does not depend on scheduling. */
void traced_threads_sort(struct traced_threads *r);

void traced_threads_release(struct traced_threads *r);
