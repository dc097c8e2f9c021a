/*
 * Pairs the hits of probes into `call` and `return` records. A call is known by
 * where its return address is on the stack, so recursion, longjmp and exceptions
 * cannot mislead: a call that is left in another way gets no `return`.
 */
#pragma once

#include "base/idmap.h"
#include "capture/latency/sites.h"
#include "capture/latency/uprobes.h"

/* All zeroes, but for `out`, is a new one. */
struct call_pairer {
	struct sink out;
	struct idmap stacks; /* of open calls, by thread or goroutine */
	struct strmap goroutines;
};

/*
 * Takes the @hit of @site that the sample @carrier tells of. At an entry, @covered
 * says whether the place that it returns to has a probe.
 */
struct error *calls_take_hit(struct call_pairer *c, const struct record *carrier,
			     const struct probe_site *site, const struct probe_hit *hit,
			     bool covered);

/* These give up the open calls of one thread, or of all. */
void calls_forget_thread(struct call_pairer *c, int64_t tid);
void calls_forget_all(struct call_pairer *c);

void calls_release(struct call_pairer *c);
