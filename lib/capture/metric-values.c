#include "capture/metric-values.h"

#include <math.h>

#include "capture/uncounted.h"

/* What the counters of one metric have read. */
struct metric_reading {
	double *counts;
	const struct probe *least; /* the one that ran for the least part of its time */
	const char *reason;	   /* why one has no value */
};

static double part_counted(const struct probe *p)
{
	return p->running < p->enabled ? (double)p->running / (double)p->enabled : 1;
}

static void take_counts(struct metric_reading *r, const struct planned_metric *m,
			const probevec *probes, bool was_enabled)
{
	for (size_t i = 0; i < m->formula.events.events.len; i++) {
		const struct probe *p = &probes->items[m->counted[i]];
		const char *reason = uncounted_reason(p, was_enabled);

		r->counts[i] = reason ? NAN : (double)p->value / part_counted(p);
		r->counts[i] *= p->event.scale != 0 ? p->event.scale : 1;
		r->reason = r->reason ?: reason;
		if (!r->least || part_counted(p) < part_counted(r->least))
			r->least = p;
	}
}

static struct error *put_value(const struct planned_metric *m, const struct metric_reading *r,
			       double value, struct sink sink)
{
	struct record rec;

	if (!isfinite(value)) {
		record_init(&rec, REC_COUNT);
		record_set_text(&rec, F_EVENT, m->name);
		record_set_text(&rec, F_REASON, r->reason ?: "its divisor counted nothing");
		return sink_put(sink, &rec);
	}
	record_init(&rec, REC_METRIC);
	record_set_text(&rec, F_NAME, m->name);
	record_set_real(&rec, F_AMOUNT, value);
	record_set_text(&rec, F_UNIT, m->unit);
	record_set_text(&rec, F_BETTER, m->higher_is_better ? "higher" : "lower");
	if (r->least) {
		record_set_u64(&rec, F_ENABLED, r->least->enabled);
		record_set_u64(&rec, F_RUNNING, r->least->running);
	}
	return sink_put(sink, &rec);
}

struct error *metric_values_put(const struct metric_plan *plan, const probevec *probes,
				bool was_enabled, struct sink sink)
{
	vec_for_each(m, &plan->metrics) {
		double seconds = (double)probes->items[0].wall_time / NSEC_PER_SEC, value;
		struct metric_reading r = { .counts = calloc(m->formula.events.events.len + 1,
							     sizeof(*r.counts)) };
		struct error *err;

		if (!r.counts)
			return error_nomem();
		take_counts(&r, m, probes, was_enabled);
		err = formula_evaluate(&m->formula, r.counts, seconds, &value);
		free(r.counts);
		TRY(err ?: put_value(m, &r, value * m->scale, sink));
	}
	return NULL;
}
