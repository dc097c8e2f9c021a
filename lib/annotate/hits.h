/* Where the samples of one event fell, by module and address. */
#pragma once

#include "base/strmap.h"
#include "stream/select.h"
#include "symbols/addr-location.h"
#include "symbols/symbolizer.h"

struct hit_count {
	uint64_t samples;
	double weight; /* the sum of their periods */
};

static inline void hit_count_add(struct hit_count *to, struct hit_count more)
{
	to->samples += more.samples;
	to->weight += more.weight;
}

/* In percent. */
static inline double hit_share(struct hit_count part, struct hit_count whole)
{
	return whole.weight > 0 ? 100 * part.weight / whole.weight : 0;
}

/* An address that was sampled, or that a sampled stack returns to. */
struct hit_place {
	struct addr_location *location;
	struct hit_count tally; /* as a leaf */
};

struct hit_filter {
	const char *event; /* NULL for the first that is sampled */
	int64_t tid;	   /* negative for all */
	struct time_range time;
};

/* The caller sets the first two, and zeroes the rest. */
struct hits {
	struct symbolizer *symbolizer;
	struct hit_filter filter;

	struct strmap events; /* in order of arrival, with the `number` of their samples */
	const struct strmap_entry *event; /* the one that is counted, or NULL */
	struct hit_count total;
	uint64_t lost;
	const struct arch *arch; /* of the last run, for code that no file holds; or NULL */
	bool has_run;
	bool undecoded; /* the stream holds a hardware trace */

	uint64_t started; /* when the first run did, since the epoch; or 0 */
	struct run_origin origin;
	struct buf name;      /* of the event in hand */
	struct strmap places; /* of struct hit_place */
};

/* Takes the stream, and passes it to the symbolizer. An `insn` counts as a sample. */
struct sink hits_sink(struct hits *h);

/* The name of the event that was counted; empty if none was. */
struct str hits_event(const struct hits *h);

/* An error if there were samples, but none of the event that was asked for. */
struct error *hits_check_event(const struct hits *h);

/* What fell on @len bytes of @module. */
struct hit_count hits_in(const struct hits *h, const struct module *module, uint64_t addr,
			 uint64_t len);

/* Appends the names of a few sampled functions that have @part in them, the hottest first. */
struct error *hits_suggest(const struct hits *h, struct str part, struct buf *names);

void hits_release(struct hits *h);
