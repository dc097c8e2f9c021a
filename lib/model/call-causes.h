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
struct call_sample {
	const struct strmap_entry *context; /* a LIST: its state, how it ended, then its frames */
	uint64_t start, length;
	bool is_span;
};

/* All zeroes is a new one. It holds the texts. */
struct cause_namer {
	struct strmap texts;
	struct buf text;
};

/* Of a @sample from pctxsw --wall or --off-cpu. */
struct error *call_sample_of(struct cause_namer *namer, const struct record *sample,
			     struct call_sample *out);

/* One call, and the samples of its thread since it began. */
struct timed_call {
	struct str function;
	uint64_t start, end;
	const struct call_sample *samples;
	size_t count;
};

/* Puts the largest causes of @call into @out, which is all zeroes. */
struct error *explain_call(struct cause_namer *namer, const struct timed_call *call,
			   struct call_cause out[CAUSES_KEPT]);

void cause_namer_release(struct cause_namer *namer);
