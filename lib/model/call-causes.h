/* What a thread ran and waited for while a call was open. */
#pragma once

#include "base/strmap.h"
#include "stream/record.h"

enum { CAUSES_KEPT = 3 };

struct call_cause {
	const char *what; /* such as "blocked in fetch > read, woken by io" */
	uint64_t time;
};

/* A sample, as far as it matters here. */
struct thread_moment {
	const struct strmap_entry *story; /* a LIST: its state, how it ended, then its frames */
	uint64_t start, length;
	bool is_span;
};

/* All zeroes is a new one. It holds the texts. */
struct cause_namer {
	struct strmap texts;
	struct buf text;
};

/* Of a @sample from pctxsw --wall or --off-cpu. */
struct error *moment_of(struct cause_namer *namer, const struct record *sample,
			struct thread_moment *out);

/* One call, and the moments of its thread since it began. */
struct call_story {
	struct str function;
	uint64_t start, end;
	const struct thread_moment *moments;
	size_t count;
};

/* Puts the largest causes of @call into @out, which is all zeroes. */
struct error *explain_call(struct cause_namer *namer, const struct call_story *call,
			   struct call_cause out[CAUSES_KEPT]);

void cause_namer_release(struct cause_namer *namer);
