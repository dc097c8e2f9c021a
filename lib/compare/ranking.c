#include "compare/ranking.h"

#include "compare/gate.h"
#include "stats/summary.h"
#include "stream/event-name.h"

typedef VEC(struct ranked_variant) variantvec;

static const struct run *first_run(const struct series *s)
{
	return s->seen.items[0].run;
}

/* Where there is a wall time, it is the one that is ranked. */
static bool is_ranked(const struct series *s)
{
	if (!s->seen.len || s->role == ROLE_BASE || s->group.len ||
	    s->config->key.len == s->config->name.len)
		return false;
	vec_for_each(other, &s->config->series)
		if (event_kind((*other)->name) == EVENT_WALL_TIME)
			return event_kind(s->name) == EVENT_WALL_TIME;
	return true;
}

static int compare_contests(const struct series *a, const struct series *b)
{
	int order;

	if ((order = str_compare(a->config->name, b->config->name)) ||
	    (order = str_compare(first_run(a)->batch, first_run(b)->batch)) ||
	    (order = str_compare(a->name, b->name)))
		return order;
	return strcmp(a->unit.name, b->unit.name);
}

static int compare_variants(const void *pa, const void *pb)
{
	const struct ranked_variant *a = pa, *b = pb;
	int order = compare_contests(a->series, b->series);

	if (!order)
		order = (a->series->higher_is_better ? -1 : 1) * COMPARE(a->median, b->median);
	return order ? order : COMPARE(a->series->config->index, b->series->config->index);
}

static struct error *list_runs(runvec *runs, const struct series *s)
{
	vec_for_each(run, &s->config->runs)
		if ((*run)->role == s->role && !vec_push(runs, *run))
			return error_nomem();
	return NULL;
}

static struct error *weigh_against(struct ranking *r, const struct match *match,
				   const struct ranked_variant *best, struct ranked_variant *v,
				   size_t among)
{
	struct evidence e;
	struct weighing w = { .evidence = &e,
			      .noise = noise_of(best->series, best->median, DEFAULT_NOISE),
			      .confidence = DEFAULT_CONFIDENCE,
			      .among = among,
			      .base = best->median,
			      .sequential = !isnan(match_until(match)),
			      .higher_is_better = best->series->higher_is_better };
	double exactly = percent_of(v->median - best->median, best->median);
	struct weighed found = { .change = { exactly, exactly, exactly } };
	const struct series *const both[SIDES] = { best->series, v->series };

	TRY(evidence_gather(&e, match, both, &r->arena));
	if (!evidence_is_whole(&e))
		found.change = (struct interval){ exactly, -INFINITY, INFINITY };
	else if (!evidence_is_exact(&e, both))
		TRY(weigh(&w, &found));
	v->change = found.change;
	v->trend = interval_trend(w.higher_is_better ? interval_negate(v->change) : v->change,
				  DEFAULT_THRESHOLD);
	return NULL;
}

static struct error *compare_with_best(struct ranking *r, const struct ranked_variant *best,
				       struct ranked_variant *v, size_t among)
{
	runvec runs[SIDES] = { 0 };
	struct match match = { 0 };
	struct error *err = list_runs(&runs[SIDE_BASE], best->series);

	if (!err)
		err = list_runs(&runs[SIDE_TARGET], v->series);
	if (!err)
		err = match_take(&match, (const runvec *[]){ &runs[SIDE_BASE], &runs[SIDE_TARGET] },
				 false);
	if (!err)
		err = weigh_against(r, &match, best, v, among);
	match_release(&match);
	for (enum side s = 0; s < SIDES; s++)
		vec_release(&runs[s]);
	return err;
}

/* Any of them might have come out best, so every comparison of two takes its share of error. */
static struct error *rank(struct ranking *r, struct ranked_variant *variants, size_t count)
{
	for (size_t i = 0; count > 1 && i < count; i++) {
		variants[i].rank = i + 1;
		if (i)
			TRY(compare_with_best(r, variants, &variants[i], count * (count - 1) / 2));
		if (!vec_push(&r->rows, variants[i]))
			return error_nomem();
	}
	return NULL;
}

static struct error *rank_all(struct ranking *r, const struct metrics *metrics, variantvec *all)
{
	for (size_t i = 0; i < metrics_len(metrics); i++) {
		const struct series *s = metrics_at(metrics, i);
		struct summary summary;

		if (!is_ranked(s))
			continue;
		TRY(series_summarize(s, &summary));
		if (!vec_push(all, (struct ranked_variant){ s, .median = summary.median }))
			return error_nomem();
	}
	vec_sort(all, compare_variants);
	for (size_t start = 0, end = 0; start < all->len; start = end) {
		while (end < all->len &&
		       !compare_contests(all->items[start].series, all->items[end].series))
			end++;
		TRY(rank(r, all->items + start, end - start));
	}
	return NULL;
}

struct error *ranking_find(struct ranking *r, const struct measured *m)
{
	variantvec all = { 0 };
	struct error *err = rank_all(r, &m->metrics, &all);

	vec_release(&all);
	return err;
}

void ranking_release(struct ranking *r)
{
	vec_release(&r->rows);
	arena_release(&r->arena);
}
