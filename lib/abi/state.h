/* What the parts of the decoder share. */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>

#include "abi/totals.h"
#include "base/cursor.h"
#include "base/idmap.h"
#include "base/strmap.h"
#include "stream/record.h"

enum {
	WORD = sizeof(uint64_t),
	RECORD_WORDS = (UINT16_MAX + 1) / WORD, /* no array in a record is longer */
	BRANCH_WORDS = 3,
	REGS_MAX = 64,
};

struct abi_event {
	struct perf_event_attr attr;
	struct str name;

	/* In bytes, and 0 where the event has no such field. */
	size_t sample_time, sample_id;	 /* from the start of a sample */
	size_t trailer;			 /* the size of the sample_id that ends other records */
	size_t trailer_time, trailer_id; /* back from their end */

	size_t max_stack;
	bool off_cpu;
	struct tracepoint *tracepoint; /* or NULL */
};

/* Room for the arrays of the sample in hand, which the raw record has in another order. */
struct sample_arrays {
	uint64_t stack[2 * RECORD_WORDS]; /* a deferred chain is a record of its own */
	uint64_t branches[BRANCH_WORDS][RECORD_WORDS / BRANCH_WORDS];
	uint64_t regs[REGS_MAX], iregs[REGS_MAX];
};

struct abi_decoder {
	VEC(struct abi_event *) events;
	struct idmap by_id;
	struct strmap counters; /* the last value that samples read of each */
	struct arena arena;
	struct abi_totals totals;
	struct sample_arrays *arrays;
};

/* A raw record on its way through the decoder. */
struct raw_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
	const struct abi_event *event;
	struct str user_chain; /* the addresses that were deferred; ptr is NULL if unknown */
};

/* The kernel's pids are unsigned, with all ones for a task that has none any more. */
static inline void take_task(struct cursor *c, struct record *rec, enum field pid, enum field tid)
{
	record_set_i64(rec, pid, (int32_t)cursor_u32(c));
	record_set_i64(rec, tid, (int32_t)cursor_u32(c));
}

static inline struct error *abi_malformed(const struct raw_record *raw)
{
	return error_os(EBADMSG, "a perf record of type %u is shorter than its fields", raw->type);
}
