#include "capture/series/decision.h"

#include <math.h>

enum {
	SIDE_METRICS = 8,     /* a comparison has about so many beside wall time */
	SAMPLES_TO_NAME = 60, /* so many more must fall into a function for it to stand out */
	OBVIOUS_PERCENT = 50, /* beyond this, it does at once */
};

struct paired_metric {
	struct stopping stopping;
	struct str label;
	bool is_side;
	double base_time;

	/* The half of a pair that awaits the other. */
	uint64_t pair;
	double first;
};

static struct paired_metric *find_metric(struct decision *d, const struct pair_value *v)
{
	struct paired_metric *m;

	buf_clear(&d->key);
	buf_add(&d->key, &v->variant, sizeof(v->variant));
	buf_printf(&d->key, "%.*s%s%.*s", STR_ARG(v->benchmark), v->benchmark.len ? " " : "",
		   STR_ARG(v->metric));
	m = d->key.failed ? NULL : strmap_value(&d->metrics, buf_str(&d->key), sizeof(*m));
	if (m && !m->pair) {
		m->stopping.threshold = d->threshold;
		m->stopping.higher_is_better = v->higher_is_better;
		m->label = str_skip(vec_last(&d->metrics.entries)->key, sizeof(v->variant));
		m->is_side = v->is_side;
		d->main_count += !v->is_side;
	}
	return m;
}

struct error *decision_add(struct decision *d, const struct pair_value *v)
{
	struct paired_metric *m = find_metric(d, v);
	double base, target;

	if (!m)
		return error_nomem();
	if (v->is_base)
		m->base_time += v->time;
	if (m->pair != v->pair) {
		m->pair = v->pair;
		m->first = v->value;
		return NULL;
	}
	base = v->is_base ? v->value : m->first;
	target = v->is_base ? m->first : v->value;
	return stopping_add(&m->stopping, base, target);
}

static bool can_name_function(const struct decision *d, const struct paired_metric *m,
			      double percent)
{
	return percent >= OBVIOUS_PERCENT ||
	       m->base_time * fabs(percent) / 100 >= SAMPLES_TO_NAME * d->sample_period;
}

static void note_doubt(struct decision *d, const struct paired_metric *m, struct interval change)
{
	if (d->doubtful.ptr && change.high - change.low <= d->change.high - d->change.low)
		return;
	d->doubtful = m->label;
	d->change = change;
}

/* A metric without pairs is one side's alone, or always 0: more runs will not change that. */
bool decision_is_reached(struct decision *d)
{
	bool has_pairs = false, awaits_pair = false;

	d->doubtful = (struct str){ 0 };
	vec_for_each(entry, &d->metrics.entries) {
		const struct paired_metric *m = (*entry)->ptr;
		size_t among = d->main_count * (m->is_side ? SIDE_METRICS : 1);
		struct interval change;
		enum trend trend = stopping_check(&m->stopping, among, &change);

		awaits_pair |= m->pair == 1;
		if (!m->stopping.log_ratios.len)
			continue;
		has_pairs = true;
		if (trend == TREND_WORSE && can_name_function(d, m, change.value))
			return true;
		if (trend == TREND_WORSE || (trend == TREND_UNKNOWN && !m->is_side))
			note_doubt(d, m, change);
	}
	return !d->doubtful.ptr && (has_pairs || !awaits_pair);
}

void decision_release(struct decision *d)
{
	vec_for_each(entry, &d->metrics.entries) {
		struct paired_metric *m = (*entry)->ptr;

		if (m)
			stopping_release(&m->stopping);
	}
	strmap_release(&d->metrics);
	buf_release(&d->key);
}
