#include "compare/steps.h"

#include <math.h>

#define LEAST_EXACT_NOISE 0.001

/* In deviations: a smaller step may be placed a little off, and a further value is astray. */
#define SHARP 5.0

enum {
	NEARBY = 2,  /* revisions by which a step that is not sharp may be off */
	SETTLED = 5, /* revisions for which a machine must have stayed, to explain a step */
	SWITCHES_FOR_A_POOL = 3,
	CPUS_MOST = 16,
	RECENT = 30,
};

static const struct history_point *point_at(const struct metric_steps *s, size_t index)
{
	return &s->metric->points.items[index];
}

static double unscale(const struct metric_steps *s, double value)
{
	return s->unit > 0 ? value * s->unit : exp(value);
}

static struct error *scale_values(struct metric_steps *s)
{
	size_t n = s->metric->points.len;
	double sum = 0, least = INFINITY;

	s->values.len = 0;
	if (!vec_reserve(&s->values, n) || !vec_reserve(&s->scratch, n))
		return error_nomem();
	vec_for_each(p, &s->metric->points) {
		sum += fabs(p->value) / (double)n;
		least = fmin(least, p->value);
	}
	s->unit = least > 0 ? 0 : sum > 0 ? sum : 1;
	vec_for_each(p, &s->metric->points)
		s->values.items[s->values.len++] = s->unit > 0 ? p->value / s->unit : log(p->value);
	return NULL;
}

static size_t cpu_of(const struct metric_steps *s, size_t index)
{
	return strmap_find(&s->cpus, point_at(s, index)->platform->part[PLATFORM_CPU])->index;
}

/* Brings the values of the model @cpu into line with those of the models that came before it. */
static void align_cpu(struct metric_steps *s, size_t cpu)
{
	double *values = s->values.items, offset;
	size_t switches = 0;

	for (size_t i = 1; i < s->values.len; i++) {
		size_t before = cpu_of(s, i - 1), after = cpu_of(s, i);

		if (before != after && MAX(before, after) == cpu)
			s->scratch.items[switches++] =
				(after == cpu ? 1 : -1) * (values[i] - values[i - 1]);
	}
	if (switches < SWITCHES_FOR_A_POOL)
		return;
	offset = stats_median(s->scratch.items, switches);
	for (size_t i = 0; i < s->values.len; i++)
		if (cpu_of(s, i) == cpu)
			values[i] -= offset;
}

/* Where jobs land on a pool of different CPUs, their differences would drown any step. */
static struct error *align_cpus(struct metric_steps *s)
{
	const struct platform *last = NULL;

	strmap_clear(&s->cpus);
	vec_for_each(p, &s->metric->points) {
		if (p->platform != last &&
		    !strmap_intern(&s->cpus, p->platform->part[PLATFORM_CPU], NULL))
			return error_nomem();
		last = p->platform;
	}
	for (size_t cpu = 1; cpu < MIN(strmap_len(&s->cpus), CPUS_MOST); cpu++)
		align_cpu(s, cpu);
	return NULL;
}

static bool is_constant(const struct metric_steps *s, enum platform_part part, size_t start,
			size_t end)
{
	struct str first = point_at(s, start)->platform->part[part];

	while (++start < end)
		if (!str_eq(point_at(s, start)->platform->part[part], first))
			return false;
	return first.len;
}

/* Hosts that are new for every job, or drawn from a pool, explain nothing. */
static bool machine_changes_at(const struct metric_steps *s, size_t at, size_t start, size_t end,
			       struct metric_step *step)
{
	if (at <= start || at >= end)
		return false;
	start = MAX(start + SETTLED, at) - SETTLED;
	end = MIN(end, at + SETTLED);
	for (enum platform_part part = 0; part < PLATFORM_PARTS; part++) {
		if (!is_constant(s, part, start, at) || !is_constant(s, part, at, end) ||
		    is_constant(s, part, start, end))
			continue;
		*step = (struct metric_step){ VERDICT_MACHINE, at - 1,	    at,
					      step->before,    step->after, part };
		return true;
	}
	return false;
}

/* The logarithm of the factor by which waiting for a CPU has stretched these values. */
static double stretch_of(const struct metric_steps *s, size_t start, size_t end)
{
	double sum = 0;

	for (size_t i = start; i < end; i++)
		sum -= log1p(-point_at(s, i)->queued);
	return sum / (double)(end - start);
}

static void blame_machine(const struct metric_steps *s, const struct change_point *c,
			  struct metric_step *step)
{
	size_t start = c > s->changes.items && !c[-1].is_drift ? c[-1].to : 0;
	size_t end = c < &vec_last(&s->changes) && !c[1].is_drift ? c[1].to : s->values.len;
	size_t reach = fabs(c->after - c->before) < SHARP * c->noise ? NEARBY : 0;

	if ((stretch_of(s, c->to, end) - stretch_of(s, start, c->to)) / (c->after - c->before) >
	    0.75) {
		step->verdict = VERDICT_MACHINE;
		step->part = PLATFORM_PARTS;
	}
	for (size_t off = 0; off <= reach; off++)
		if (machine_changes_at(s, c->to + off, start, end, step) ||
		    machine_changes_at(s, c->to - off, start, end, step))
			return;
}

static struct metric_step step_of(const struct metric_steps *s, struct change_point c)
{
	bool is_worse = (c.after > c.before) != s->metric->higher_is_better;

	return (struct metric_step){ c.is_drift ? VERDICT_DRIFT :
				     is_worse	? VERDICT_REGRESSION :
						  VERDICT_IMPROVEMENT,
				     c.from, c.to, .before = unscale(s, c.before),
				     .after = unscale(s, c.after) };
}

static struct error *add_step(struct metric_steps *s, struct metric_step step)
{
	if (fabs(step.after - step.before) <= s->metric->noise.grain)
		return NULL;
	return vec_push(&s->found, step) ? NULL : error_nomem();
}

static struct error *check_last_value(struct metric_steps *s)
{
	size_t last = s->values.len - 1, start = MAX(last, RECENT) - RECENT;
	double value = s->values.items[last], noise, level;
	struct spread recent;

	TRY(find_last_level(s->values.items + start, last - start, &recent));
	if (recent.freedom < SETTLED - 1 ||
	    (s->found.len && vec_last(&s->found).to + NEARBY >= last))
		return NULL;
	noise = fmax(sqrt(recent.squares / recent.freedom), s->metric->noise.least_batch);
	level = unscale(s, recent.mean);
	if (fabs(value - recent.mean) > fmax(SHARP * noise, s->threshold) &&
	    fabs(unscale(s, value) - level) > s->metric->noise.grain)
		s->last_outlier = percent_of(unscale(s, value) - level, level);
	return NULL;
}

static struct error *find_in_noise(struct metric_steps *s)
{
	const struct noise *noise = &s->metric->noise;
	const struct change_limits limits = { s->threshold,
					      fmax(noise->least_batch, LEAST_EXACT_NOISE),
					      noise->batch };

	if (noise->follows_cpu)
		TRY(align_cpus(s));
	TRY(find_changes(s->values.items, s->values.len, limits, &s->changes));
	vec_for_each(c, &s->changes) {
		struct metric_step step = step_of(s, *c);

		if (!c->is_drift && noise->follows_cpu)
			blame_machine(s, c, &step);
		TRY(add_step(s, step));
	}
	return check_last_value(s);
}

/* That nothing is said to have measured it proves little, so its values must agree. */
static bool is_free_of_noise(struct metric_steps *s)
{
	size_t n = s->values.len;

	for (size_t i = 1; i < n; i++)
		s->scratch.items[i - 1] = fabs(s->values.items[i] - s->values.items[i - 1]);
	return s->metric->is_exact &&
	       (n < SETTLED || stats_median(s->scratch.items, n - 1) <= s->threshold / 8);
}

static bool differ(const struct metric_steps *s, size_t a, size_t b)
{
	return fabs(s->values.items[a] - s->values.items[b]) > s->threshold;
}

static struct error *add_exact_drift(struct metric_steps *s, size_t from, size_t to)
{
	const double *values = s->values.items;

	if (!differ(s, from, to))
		return NULL;
	while (values[from + 1] == values[from])
		from++;
	while (values[to - 1] == values[to])
		to--;
	return add_step(s, step_of(s, (struct change_point){ from, to, values[from], values[to],
							     .is_drift = true }));
}

/* Every jump is a step, even the last, unless the very next revision takes it back. */
static struct error *find_exactly(struct metric_steps *s)
{
	const double *values = s->values.items;
	size_t n = s->values.len, start = 0;

	for (size_t i = 1; i < n; i++) {
		if (!differ(s, i - 1, i))
			continue;
		if (i + 1 < n && !differ(s, i - 1, i + 1)) {
			i++;
			continue;
		}
		TRY(add_exact_drift(s, start, i - 1));
		TRY(add_step(s, step_of(s, (struct change_point){ i - 1, i, .before = values[i - 1],
								  .after = values[i] })));
		start = i;
	}
	return add_exact_drift(s, start, n - 1);
}

struct error *metric_steps_find(struct metric_steps *s, const struct metric_history *m,
				double threshold)
{
	s->metric = m;
	s->threshold = log1p(threshold / 100) + 1e-12;
	s->found.len = 0;
	s->last_outlier = 0;
	TRY(scale_values(s));
	return is_free_of_noise(s) ? find_exactly(s) : find_in_noise(s);
}

void metric_steps_release(struct metric_steps *s)
{
	vec_release(&s->found);
	vec_release(&s->values);
	vec_release(&s->scratch);
	vec_release(&s->changes);
	strmap_release(&s->cpus);
}
