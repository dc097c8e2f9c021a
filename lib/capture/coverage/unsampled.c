#include "capture/coverage/unsampled.h"

#include "stream/event-name.h"

/* Less than both of these is what any program loses at its start and its end. */
enum { LEAST_PERIODS = 5, LEAST_PERCENT = 3 };

/* A thread has a timer on each CPU, and each is left partly run down. It seldom meets many. */
enum { PERIODS_LEFT_BY_THREAD = 2 };

/* What /proc has not yet shown of a process, for its ticks and our turns. */
#define HIDDEN_TAIL (30.0 * NSEC_PER_MSEC)

struct time_gap {
	struct str command;
	const char *reason;
	double time;
};

struct time_balance {
	const struct run_totals *totals;
	const struct probe *probe;
	double counted;	 /* the CPU time during which the event was on */
	double per_unit; /* nanoseconds for each that it counts */
	double interval; /* between two samples */
	VEC(struct time_gap) gaps;
	double sum;
};

static enum event_kind time_kind(const struct probe *p)
{
	if (p->role != PROBE_EVENT || !p->decoded || !probe_is_sampled(p))
		return EVENT_OTHER;
	if (probe_is_clock(p))
		return EVENT_CLOCK;
	return event_kind(str_from(p->event.name)) == EVENT_CYCLES ? EVENT_CYCLES : EVENT_OTHER;
}

static const struct probe *first_of_time(const probevec *probes)
{
	vec_for_each(p, probes)
		if (time_kind(p))
			return p;
	return NULL;
}

static bool measures_time(const struct probe *first, const struct probe *p)
{
	return p == first || (time_kind(first) == EVENT_CYCLES && time_kind(p) == EVENT_CYCLES &&
			      event_core_type(str_from(p->event.name)).len);
}

bool unsampled_measures_time(const probevec *probes, struct str event)
{
	const struct probe *first = first_of_time(probes);

	vec_for_each(p, probes)
		if (first && str_is(event, p->event.name) && measures_time(first, p))
			return true;
	return false;
}

static bool find_rates(struct time_balance *b)
{
	const struct perf_event_attr *attr = &b->probe->attr;
	double units = 0;

	vec_for_each(p, b->totals->probes) {
		if (measures_time(b->probe, p)) {
			b->counted += (double)p->running;
			units += (double)p->value;
		}
	}
	if (units <= 0 || b->counted <= 0)
		return false;
	b->per_unit = probe_is_clock(b->probe) ? 1 : b->counted / units;
	b->interval = attr->freq ? (double)NSEC_PER_SEC / (double)attr->sample_freq :
				   (double)attr->sample_period * b->per_unit;
	return true;
}

static struct error *add_gap(struct time_balance *b, struct str command, const char *reason,
			     double time)
{
	if (time < b->interval / 2)
		return NULL;
	b->sum += time;
	return vec_push(&b->gaps, (struct time_gap){ command, reason, time }) ? NULL :
										error_nomem();
}

/* What nothing explains is left out: a clock also counts while the host has taken the CPU away. */
static struct error *explain(struct time_balance *b, struct str command, uint64_t threads,
			     double time)
{
	double left_over = (double)threads * PERIODS_LEFT_BY_THREAD * b->interval;

	if (time > left_over && b->totals->lost_samples)
		return add_gap(b, command, "lost", time);
	if (time > left_over && b->probe->attr.exclude_kernel)
		return b->probe->kernel_denied ? add_gap(b, command, "kernel", time) : NULL;
	return add_gap(b, command, "short", MIN(time, left_over));
}

static struct error *add_counted(struct time_balance *b)
{
	const struct census *c = b->totals->census;
	double rest = b->counted - (double)c->period * b->per_unit;
	uint64_t threads = c->threads;

	for (size_t i = 0; i < strmap_len(&c->commands); i++) {
		const struct command_time *t = census_command(c, i);
		double time = (double)t->time - (double)t->period * b->per_unit;

		if (time < b->interval)
			continue;
		TRY(explain(b, t->name, t->threads, time));
		rest -= time;
		threads -= MIN(threads, t->threads);
	}
	return explain(b, STR(""), threads, rest);
}

static struct error *add_uncounted(struct time_balance *b)
{
	const struct census *c = b->totals->census;
	double rest = (double)b->totals->cpu_time - b->counted;

	for (size_t i = 0; i < strmap_len(&c->commands); i++) {
		const struct command_time *t = census_command(c, i);
		double seen = (double)t->hidden_time;
		double time = MAX(seen, MIN(rest, seen + (double)t->hidden * HIDDEN_TAIL));

		TRY(add_gap(b, t->name, "setuid", time));
		rest -= time;
	}
	return add_gap(b, STR(""), "exit", rest);
}

static struct error *put_gap(const struct time_balance *b, const struct time_gap *gap,
			     struct sink out)
{
	struct record rec;

	record_init(&rec, REC_UNSAMPLED);
	record_set_text(&rec, F_EVENT, b->probe->event.name);
	record_set_u64(&rec, F_PERIOD, (uint64_t)(gap->time / b->per_unit));
	record_set_u64(&rec, F_DURATION, (uint64_t)gap->time);
	if (gap->command.len)
		record_set_str(&rec, F_COMM, gap->command);
	record_set_text(&rec, F_REASON, gap->reason);
	return sink_put(out, &rec);
}

static struct error *write_gaps(struct time_balance *b, struct sink out)
{
	TRY(add_counted(b));
	TRY(add_uncounted(b));
	if (b->sum < LEAST_PERIODS * b->interval || b->sum < b->counted * LEAST_PERCENT / 100)
		return NULL;
	vec_for_each(gap, &b->gaps)
		TRY(put_gap(b, gap, out));
	return NULL;
}

struct error *unsampled_write(const struct run_totals *totals, struct sink out)
{
	struct time_balance b = { .totals = totals, .probe = first_of_time(totals->probes) };
	struct error *err = b.probe && find_rates(&b) ? write_gaps(&b, out) : NULL;

	vec_release(&b.gaps);
	return err;
}

struct error *unsampled_write_survivor(const struct census_task *task, struct sink out)
{
	struct record rec;

	record_init(&rec, REC_UNSAMPLED);
	record_set_str(&rec, F_COMM, task->command->name);
	record_set_text(&rec, F_REASON, "detached");
	return sink_put(out, &rec);
}
