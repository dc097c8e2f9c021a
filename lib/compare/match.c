#include "compare/match.h"

static const struct runs *runs_of(const struct matches *m, enum side side)
{
	return &m->side[side]->runs;
}

/* The match that @config of the target belongs in, if the base has one for it. */
static struct match *find_partner(const struct matches *m, const struct config *config,
				  bool any_config)
{
	const struct runs *base = runs_of(m, SIDE_BASE);
	const struct config *same = runs_find_config(base, config->key);
	bool lone = strmap_len(&base->configs) == 1 &&
		    strmap_len(&runs_of(m, SIDE_TARGET)->configs) == 1;

	if (same && !match_of(m, SIDE_BASE, same)->config[SIDE_TARGET])
		return match_of(m, SIDE_BASE, same);
	if (!any_config)
		return NULL;
	vec_for_each(match, &m->all)
		if (!match->config[SIDE_TARGET] &&
		    (lone || str_eq(match->config[SIDE_BASE]->name, config->name)))
			return match;
	return NULL;
}

static struct error *match_configs(struct matches *m, enum side side, bool any_config)
{
	const struct runs *runs = runs_of(m, side);

	m->of_config[side] = calloc(strmap_len(&runs->configs) + 1, sizeof(size_t));
	if (!m->of_config[side])
		return error_nomem();
	for (size_t i = 0; i < strmap_len(&runs->configs); i++) {
		const struct config *config = runs_config(runs, i);
		struct match *match =
			side == SIDE_TARGET ? find_partner(m, config, any_config) : NULL;

		if (!match && !(match = vec_add(&m->all)))
			return error_nomem();
		match->config[side] = config;
		m->of_config[side][i] = (size_t)(match - m->all.items);
	}
	return NULL;
}

static int soundness(const struct run *run)
{
	return run->ending == ENDING_WHOLE ? 2 : run->ending == ENDING_FAILED;
}

static struct error *deal_runs(struct matches *m, enum side side)
{
	vec_for_each(it, &runs_of(m, side)->all) {
		runvec *runs = &match_of(m, side, (*it)->config)->runs[side];
		int order = runs->len ? soundness(*it) - soundness(runs->items[0]) : 0;

		if (order > 0)
			runs->len = 0;
		if (order >= 0 && !vec_push(runs, *it))
			return error_nomem();
	}
	vec_for_each(run, &m->side[side]->tested)
		if (!vec_push(&match_of(m, side, (*run)->config)->tested[side], *run))
			return error_nomem();
	return NULL;
}

static int compare_slots(const struct run *a, const struct run *b)
{
	int order = str_compare(a->host, b->host);

	return order ? order : COMPARE(a->rep, b->rep);
}

/* Where captures were joined, a repetition recurs, and pairs up in order of arrival. */
static int compare_runs(const void *pa, const void *pb)
{
	const struct run *a = *(void *const *)pa, *b = *(void *const *)pb;
	int order = compare_slots(a, b);

	return order ? order : COMPARE(a->index, b->index);
}

static bool all_play(const runvec *runs, enum role role)
{
	vec_for_each(run, runs)
		if ((*run)->role != role || !(*run)->rep)
			return false;
	return true;
}

/* Counts the pairs, and if it is to @gather them, moves them to the front. */
static size_t walk_pairs(runvec *base, runvec *target, bool gather)
{
	size_t pairs = 0;

	for (size_t i = 0, j = 0; i < base->len && j < target->len;) {
		int order = compare_slots(base->items[i], target->items[j]);

		if (!order && gather) {
			base->items[pairs] = base->items[i];
			target->items[pairs] = target->items[j];
		}
		pairs += !order;
		i += order <= 0;
		j += order >= 0;
	}
	return pairs;
}

static void pair_runs(struct match *match)
{
	runvec *base = &match->runs[SIDE_BASE], *target = &match->runs[SIDE_TARGET];

	if (!all_play(base, ROLE_BASE) || !all_play(target, ROLE_TARGET))
		return;
	vec_sort(base, compare_runs);
	vec_sort(target, compare_runs);
	match->paired = 2 * walk_pairs(base, target, false) > MAX(base->len, target->len);
	if (match->paired)
		base->len = target->len = walk_pairs(base, target, true);
}

static void note_cpus(struct match *match, const struct run *base, const struct run *target)
{
	if (base->cpu.len && target->cpu.len && !str_eq(base->cpu, target->cpu)) {
		match->cpus[SIDE_BASE] = base->cpu;
		match->cpus[SIDE_TARGET] = target->cpu;
	}
}

/* Pairs may each have had a CPU of their own. Other runs must all have had the same. */
static void check_cpus(struct match *match)
{
	const runvec *base = &match->runs[SIDE_BASE], *target = &match->runs[SIDE_TARGET];

	for (size_t i = 0; i < base->len; i++)
		note_cpus(match, base->items[i], target->items[match->paired ? i : 0]);
	for (size_t i = 0; !match->paired && i < target->len; i++)
		note_cpus(match, base->items[0], target->items[i]);
}

static struct error *place_runs(struct matches *m, enum side side)
{
	size_t count = runs_of(m, side)->all.len;

	m->place[side] = calloc(count + 1, sizeof(size_t));
	if (!m->place[side])
		return error_nomem();
	for (size_t i = 0; i < count; i++)
		m->place[side][i] = NO_PLACE;
	vec_for_each(match, &m->all)
		for (size_t i = 0; i < match->runs[side].len; i++)
			m->place[side][match->runs[side].items[i]->index] = i;
	return NULL;
}

struct error *matches_find(struct matches *m, struct measured *base, struct measured *target,
			   bool any_config)
{
	m->side[SIDE_BASE] = base;
	m->side[SIDE_TARGET] = target;
	for (enum side s = 0; s < SIDES; s++) {
		TRY(match_configs(m, s, any_config));
		TRY(deal_runs(m, s));
	}
	vec_for_each(match, &m->all) {
		if (!match->runs[SIDE_BASE].len || !match->runs[SIDE_TARGET].len)
			continue;
		pair_runs(match);
		check_cpus(match);
	}
	TRY(place_runs(m, SIDE_BASE));
	return place_runs(m, SIDE_TARGET);
}

void matches_release(struct matches *m)
{
	for (enum side s = 0; s < SIDES; s++) {
		vec_for_each(match, &m->all) {
			vec_release(&match->runs[s]);
			vec_release(&match->tested[s]);
		}
		free(m->of_config[s]);
		free(m->place[s]);
	}
	vec_release(&m->all);
}
