#include "compare/evidence.h"

#include <math.h>

#include "compare/noise.h"
#include "stats/summary.h"
#include "stream/event-name.h"

static struct error *make_room(struct side_values *v, const runvec *runs, const struct series *s,
			       struct arena *arena)
{
	size_t room = 1, count;

	vec_for_each(run, runs)
		room += s && series_of_run(s, *run, &count) ? count : 0;
	v->values = arena_calloc(arena, 2 * room, sizeof(double));
	v->batch_ends = arena_calloc(arena, room, sizeof(size_t));
	if (!v->values || !v->batch_ends)
		return error_nomem();
	v->unqueued = v->values + room;
	return NULL;
}

/* Several threads wait at once, so their waits may add up to more than was lost. */
double unqueued(const struct series *s, const struct observation *o)
{
	if (!(o->run->queued > 0 && o->run->cpu_time > 0) || event_kind(s->name) != EVENT_WALL_TIME)
		return o->value;
	return fmax(o->value - o->run->queued, fmin(o->value, o->run->cpu_time));
}

static void add_run(struct evidence *e, enum side side, const struct series *s,
		    const struct run *run)
{
	struct side_values *v = &e->of[side];
	size_t count;
	const struct observation *seen = series_of_run(s, run, &count);

	for (size_t i = 0; i < count; i++, v->count++) {
		v->values[v->count] = seen[i].value;
		v->unqueued[v->count] = unqueued(s, &seen[i]);
		e->queued |= v->unqueued[v->count] < seen[i].value;
	}
}

static void gather_batches(struct evidence *e, enum side side, const runvec *runs,
			   const struct series *s)
{
	struct side_values *v = &e->of[side];

	for (size_t i = 0; s && i < runs->len; i++) {
		add_run(e, side, s, runs->items[i]);
		if (i + 1 < runs->len && str_eq(runs->items[i]->batch, runs->items[i + 1]->batch))
			continue;
		if (v->count > (v->batches ? v->batch_ends[v->batches - 1] : 0))
			v->batch_ends[v->batches++] = v->count;
	}
}

/* All that one repetition gave is one piece of evidence: its median. False if it gave nothing. */
static bool add_repetition(struct evidence *e, enum side side, const runvec *runs,
			   const struct series *s, size_t *next)
{
	struct side_values *v = &e->of[side];
	size_t at = v->count;

	for (size_t end = repetition_end(runs, *next); *next < end; ++*next)
		add_run(e, side, s, runs->items[*next]);
	if (v->count == at)
		return false;
	v->values[at] = stats_median(v->values + at, v->count - at);
	v->unqueued[at] = stats_median(v->unqueued + at, v->count - at);
	return true;
}

static bool gather_pairs(struct evidence *e, const struct match *match,
			 const struct series *const series[SIDES])
{
	size_t next[SIDES] = { 0 }, pairs = 0;

	while (next[SIDE_BASE] < match->runs[SIDE_BASE].len) {
		bool is_whole = true;

		for (enum side s = 0; s < SIDES; s++)
			is_whole &= add_repetition(e, s, &match->runs[s], series[s], &next[s]);
		pairs += is_whole;
		e->of[SIDE_BASE].count = e->of[SIDE_TARGET].count = pairs;
	}
	return pairs;
}

struct error *evidence_gather(struct evidence *e, const struct match *match,
			      const struct series *const series[SIDES], struct arena *arena)
{
	*e = (struct evidence){ 0 };
	for (enum side s = 0; s < SIDES; s++)
		TRY(make_room(&e->of[s], &match->runs[s], series[s], arena));
	e->paired = match->paired && series[SIDE_BASE] && series[SIDE_TARGET] &&
		    gather_pairs(e, match, series);
	for (enum side s = 0; !e->paired && s < SIDES; s++)
		gather_batches(e, s, &match->runs[s], series[s]);
	return NULL;
}

bool evidence_is_exact(const struct evidence *e, const struct series *const series[SIDES])
{
	for (enum side s = 0; s < SIDES; s++) {
		for (size_t i = 1; i < e->of[s].count; i++)
			if (e->of[s].values[i] != e->of[s].values[0])
				return false;
		if (metric_was_measured(series[s]))
			return false;
	}
	return true;
}
