#include "compare/blame.h"

#include "compare/compare.h"
#include "stream/event-name.h"

enum {
	REVISIONS_A_SIDE = 3,
	COMMITS_MOST = 50, /* each means reading so many profiles twice over */
};

static bool is_step(const struct history_change *change)
{
	return change->metric &&
	       (change->verdict == VERDICT_REGRESSION || change->verdict == VERDICT_IMPROVEMENT);
}

/* Samples say where time went, and nothing of memory or sizes. */
static bool can_be_blamed(const struct history_changes *c, const struct history_change *change)
{
	const struct history_revision *revisions = c->history->revisions.items;

	return is_step(change) && revisions[change->from].has_samples &&
	       revisions[change->to].has_samples &&
	       (change->metric->unit.timed || event_kind(change->metric->name) == EVENT_CYCLES ||
		str_ends(change->metric->name, "instructions"));
}

/* The function that moved furthest the way of @change, among those that surely moved if any did. */
static const struct finding *likeliest(const struct comparison *profiles,
				       const struct history_change *change)
{
	double way = change->verdict == VERDICT_REGRESSION ? 1 : -1;
	const struct finding *best = NULL;

	vec_for_each(f, &profiles->findings) {
		int surer = best ? (f->verdict == change->verdict) -
					    (best->verdict == change->verdict) :
				   1;

		if (f->kind == FINDING_FUNCTION && f->verdict != VERDICT_UNCHANGED &&
		    way * f->badness > 0 && str_eq(f->config, change->metric->label) &&
		    (surer > 0 || (!surer && way * f->badness > way * best->badness)))
			best = f;
	}
	return best;
}

static struct error *name_function(struct history_changes *c, struct history_change *change,
				   const struct comparison *profiles)
{
	const struct finding *f = likeliest(profiles, change);

	if (!f)
		return NULL;
	change->function = arena_str(&c->arena, f->name).ptr;
	change->note = arena_printf(&c->arena, "%s%s %s per run in %.*s",
				    f->verdict == change->verdict ? "" : "perhaps ",
				    unit_show(&f->figures->unit, fabs(f->badness)).text,
				    f->badness > 0 ? "more" : "less", STR_ARG(f->name));
	return change->function && change->note ? NULL : error_nomem();
}

/* A few revisions on either side of @change, but none beyond another step. */
static struct error *read_sides(const struct history_changes *c, const struct stored_revisions *r,
				const struct history_change *change, struct roles sides[SIDES])
{
	size_t first = MAX(change->from, REVISIONS_A_SIDE - 1) - (REVISIONS_A_SIDE - 1);
	size_t last = MIN(change->to + REVISIONS_A_SIDE, c->history->revisions.len) - 1;

	vec_for_each(other, &c->all) {
		if (!other->metric || other->verdict == VERDICT_DRIFT)
			continue;
		if (other->to <= change->from)
			first = MAX(first, other->to);
		if (other->from >= change->to)
			last = MIN(last, other->from);
	}
	TRY(revisions_read(r, c->history, first, change->from, &sides[SIDE_BASE]));
	return revisions_read(r, c->history, change->to, last, &sides[SIDE_TARGET]);
}

/* Names the functions of all the changes that came with the same commit as @first. */
static struct error *blame_commit(struct history_changes *c, const struct stored_revisions *r,
				  struct history_change *first)
{
	/* That the benchmark has changed is known, so no noise between batches is allowed for. */
	const struct gate gate = { c->gate->threshold, DEFAULT_CONFIDENCE, .noise = 0 };
	struct comparison profiles = { .gate = &gate };
	struct roles sides[SIDES];
	struct error *err;

	for (enum side s = 0; s < SIDES; s++)
		roles_init(&sides[s], r->selection);
	err = read_sides(c, r, first, sides);
	if (!err)
		err = compare(&profiles, roles_whole(&sides[SIDE_BASE]),
			      roles_whole(&sides[SIDE_TARGET]));
	for (struct history_change *change = first;
	     !err && change <= &vec_last(&c->all) && change->to == first->to; change++)
		if (can_be_blamed(c, change))
			err = name_function(c, change, &profiles);
	comparison_release(&profiles);
	for (enum side s = 0; s < SIDES; s++)
		roles_release(&sides[s]);
	return err;
}

struct error *history_blame(struct history_changes *c, const struct stored_revisions *r)
{
	uint32_t done = NO_REVISION;
	size_t commits = 0;

	vec_for_each(change, &c->all) {
		if (change->to == done || !can_be_blamed(c, change) || commits++ >= COMMITS_MOST)
			continue;
		done = change->to;
		TRY(blame_commit(c, r, change));
	}
	return NULL;
}
