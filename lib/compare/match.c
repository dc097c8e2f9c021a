#include "compare/match.h"

#include <math.h>

static int soundness(const struct run *run)
{
	return run->ending == ENDING_WHOLE ? 2 : run->ending == ENDING_FAILED;
}

static bool has_tests(const struct run *run)
{
	return test_tally_total(run->tests.tally) || strmap_len(&run->tests.suites);
}

static struct error *take_run(struct match *match, enum side side, struct run *run)
{
	runvec *runs = &match->runs[side];
	int order = runs->len ? soundness(run) - soundness(runs->items[0]) : 0;

	if (order > 0)
		runs->len = 0;
	if ((order >= 0 && !vec_push(runs, run)) ||
	    (has_tests(run) && !vec_push(&match->tested[side], run)))
		return error_nomem();
	return NULL;
}

static int compare_repetitions(const struct run *a, const struct run *b)
{
	int order = str_compare(a->batch, b->batch);

	return order ? order : COMPARE(a->rep, b->rep);
}

static int compare_runs(const void *pa, const void *pb)
{
	const struct run *a = *(void *const *)pa, *b = *(void *const *)pb;
	int order = compare_repetitions(a, b);

	return order ? order : COMPARE(a->index, b->index);
}

size_t repetition_end(const runvec *runs, size_t start)
{
	size_t end = start + 1;

	while (end < runs->len && !compare_repetitions(runs->items[start], runs->items[end]))
		end++;
	return end;
}

static bool can_pair(const runvec *runs, enum role role)
{
	vec_for_each(run, runs)
		if ((role && (*run)->role != role) || !(*run)->rep)
			return false;
	return true;
}

/* Counts those of @runs that have a partner among @others; to @gather them is to drop the rest. */
static size_t find_partners(runvec *runs, const runvec *others, bool gather)
{
	size_t found = 0;

	for (size_t i = 0, j = 0; i < runs->len && j < others->len;) {
		int order = compare_repetitions(runs->items[i], others->items[j]);

		if (!order && gather)
			runs->items[found] = runs->items[i];
		found += !order;
		*(order <= 0 ? &i : &j) += 1;
	}
	if (gather)
		runs->len = found;
	return found;
}

static void pair_runs(struct match *match, bool by_role)
{
	runvec *base = &match->runs[SIDE_BASE], *target = &match->runs[SIDE_TARGET];

	match->paired = can_pair(base, by_role ? ROLE_BASE : ROLE_NONE) &&
			can_pair(target, by_role ? ROLE_TARGET : ROLE_NONE) &&
			2 * find_partners(base, target, false) >= base->len &&
			2 * find_partners(target, base, false) >= target->len;
	if (!match->paired)
		return;
	find_partners(base, target, true);
	find_partners(target, base, true);
}

static bool may_have_had(const runvec *runs, struct str cpu)
{
	vec_for_each(run, runs)
		if (!cpu.len || !(*run)->cpu.len || str_eq((*run)->cpu, cpu))
			return true;
	return false;
}

/* Batches on several models measure the noise between those, but not that of one more. */
static void check_cpus(struct match *match)
{
	const runvec *base = &match->runs[SIDE_BASE];
	struct str checked = STR("");

	vec_for_each(run, &match->runs[SIDE_TARGET]) {
		if (str_eq((*run)->cpu, checked))
			continue;
		checked = (*run)->cpu;
		if (may_have_had(base, checked))
			continue;
		match->cpus[SIDE_BASE] = base->items[0]->cpu;
		match->cpus[SIDE_TARGET] = checked;
	}
}

struct error *match_take(struct match *match, const runvec *const runs[SIDES], bool by_role)
{
	for (enum side s = 0; s < SIDES; s++) {
		if (!runs[s])
			continue;
		match->config[s] = runs[s]->items[0]->config;
		vec_for_each(run, runs[s])
			TRY(take_run(match, s, *run));
		vec_sort(&match->runs[s], compare_runs);
	}
	if (match_is_whole(match)) {
		pair_runs(match, by_role);
		check_cpus(match);
	}
	return NULL;
}

double match_until(const struct match *match)
{
	vec_for_each(run, &match->runs[SIDE_TARGET])
		if (match->paired && !isnan((*run)->until))
			return (*run)->until;
	return NAN;
}

void match_release(struct match *match)
{
	for (enum side s = 0; s < SIDES; s++) {
		vec_release(&match->runs[s]);
		vec_release(&match->tested[s]);
	}
}

struct str benchmark_label(struct arena *arena, const struct config *config, struct str benchmark)
{
	const char *label;

	if (!benchmark.len)
		return config->label;
	label = arena_printf(arena, "%s (%s)", config->label.ptr, benchmark.ptr);
	return (struct str){ label, label ? strlen(label) : 0 };
}
