#include "compare/history.h"

#include <math.h>

#include "compare/evidence.h"
#include "stats/estimate.h"
#include "stats/student.h"
#include "stats/summary.h"

#define PLOTTED_ALPHA 0.05

enum subject { SUBJECT_METRIC, SUBJECT_TEST, SUBJECT_SUITE };

static struct str benchmark_key(struct history *h, const struct run *run, enum subject subject)
{
	buf_clear(&h->key);
	list_add(&h->key, subject == SUBJECT_METRIC ? run_benchmark(run) : STR(""));
	buf_put_str(&h->key, run->config->key);
	return buf_str(&h->key);
}

/* The entry's ptr is the label. NULL when memory runs out. */
static const struct strmap_entry *intern_benchmark(struct history *h, const struct run *run,
						   enum subject subject)
{
	struct str key = benchmark_key(h, run, subject), label;
	struct strmap_entry *entry =
		h->key.failed ? NULL : strmap_intern(&h->benchmarks, key, NULL);

	if (!entry || entry->ptr)
		return entry;
	label = benchmark_label(&h->benchmarks.arena, run->config, str_from(entry->key.ptr));
	entry->ptr = label.ptr ? arena_copy(&h->benchmarks.arena, label.ptr, label.len) : NULL;
	return entry->ptr ? entry : NULL;
}

/* It ends in the name. */
static struct str subject_key(struct history *h, const struct strmap_entry *benchmark,
			      enum subject subject, struct str name)
{
	const uint32_t prefix[] = { benchmark->index, subject };

	buf_clear(&h->key);
	buf_add(&h->key, prefix, sizeof(prefix));
	buf_put_str(&h->key, name);
	return buf_str(&h->key);
}

/* Finds or adds a zeroed history of @size bytes, and makes *@name last as long. */
static void *intern_subject(struct history *h, const struct strmap_entry *benchmark,
			    enum subject subject, struct str *name, size_t size)
{
	struct strmap *table = subject == SUBJECT_METRIC ? &h->metrics : &h->tests;
	struct str key = subject_key(h, benchmark, subject, *name);
	struct strmap_entry *entry = h->key.failed ? NULL : strmap_intern(table, key, NULL);

	if (!entry)
		return NULL;
	*name = str_skip(entry->key, key.len - name->len);
	if (!entry->ptr)
		entry->ptr = arena_calloc(&table->arena, 1, size);
	return entry->ptr;
}

static void *find_subject(struct history *h, const struct run *run, enum subject subject,
			  struct str name)
{
	const struct strmap_entry *entry =
		strmap_find(&h->benchmarks, benchmark_key(h, run, subject));

	if (entry)
		entry = strmap_find(subject == SUBJECT_METRIC ? &h->metrics : &h->tests,
				    subject_key(h, entry, subject, name));
	return entry ? entry->ptr : NULL;
}

const struct metric_history *history_find_metric(struct history *h, const struct run *run,
						 struct str name)
{
	return find_subject(h, run, SUBJECT_METRIC, name);
}

const struct test_history *history_find_test(struct history *h, const struct run *run,
					     struct str name, bool is_suite)
{
	return find_subject(h, run, is_suite ? SUBJECT_SUITE : SUBJECT_TEST, name);
}

static const struct platform *intern_platform(struct history *h, const struct run *run)
{
	const struct platform given = { { run->cpu, run->host, run->kernel } };
	struct strmap_entry *entry;
	struct platform *p;
	struct str rest;

	buf_clear(&h->key);
	for (enum platform_part i = 0; i < PLATFORM_PARTS; i++)
		list_add(&h->key, given.part[i]);
	entry = h->key.failed ? NULL : strmap_intern(&h->platforms, buf_str(&h->key), NULL);
	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	entry->ptr = p = arena_alloc(&h->platforms.arena, sizeof(*p));
	rest = entry->key;
	for (enum platform_part i = 0; p && i < PLATFORM_PARTS; i++)
		list_next(&rest, &p->part[i]);
	return p;
}

/* Takes the values of the whole runs of @first's benchmark, and the median of each batch. */
static struct error *gather(struct history *h, const struct series *s,
			    const struct observation *first)
{
	const struct run *last = first->run;
	size_t start = 0;

	h->values.len = h->medians.len = 0;
	h->queued = 0;
	if (!vec_reserve(&h->values, s->seen.len) || !vec_reserve(&h->medians, s->seen.len))
		return error_nomem();
	for (const struct observation *o = first; o < s->seen.items + s->seen.len; o++) {
		if (o->run->ending != ENDING_WHOLE ||
		    !str_eq(run_benchmark(o->run), run_benchmark(last)))
			continue;
		if (!str_eq(o->run->batch, last->batch)) {
			h->medians.items[h->medians.len++] =
				stats_median(h->values.items + start, h->values.len - start);
			start = h->values.len;
		}
		h->values.items[h->values.len++] = o->value;
		h->queued += o->value > 0 ? 1 - unqueued(s, o) / o->value : 0;
		last = o->run;
	}
	h->medians.items[h->medians.len++] =
		stats_median(h->values.items + start, h->values.len - start);
	return NULL;
}

static struct history_point summarize(struct history *h)
{
	struct history_point p = { (uint32_t)h->revisions.len - 1,
				   (uint32_t)h->medians.len,
				   .value = stats_median(h->medians.items, h->medians.len),
				   .queued = h->queued / (double)h->values.len,
				   .low = NAN,
				   .high = NAN };
	struct estimate e;

	if (h->values.len < 2)
		return p;
	stats_sort(h->values.items, h->values.len);
	e = estimate_centre(h->values.items, h->values.len);

	/* The quantile is slow to find, and most revisions have as many runs as the last. */
	if (e.freedom != h->freedom)
		h->critical = critical_t(PLOTTED_ALPHA, h->freedom = e.freedom);
	p.low = p.value - h->critical * e.error;
	p.high = p.value + h->critical * e.error;
	return p;
}

static struct error *describe(struct history *h, struct metric_history *m, const struct series *s,
			      double level)
{
	m->run_name = arena_str(&h->metrics.arena, s->config->name);
	m->given_unit = arena_str(&h->metrics.arena, s->given_unit);
	m->unit = s->unit;
	m->noise = noise_of(s, level, h->noise);
	m->higher_is_better = s->higher_is_better;
	m->is_exact = !metric_was_measured(s);
	m->about_machine = metric_is_about_machine(s);

	/* What was measured in a unit that does not convert has no bearing on what follows. */
	m->points.len = 0;
	return m->run_name.ptr && m->given_unit.ptr ? NULL : error_nomem();
}

static struct error *add_point(struct history *h, const struct series *s,
			       const struct observation *first)
{
	const struct strmap_entry *benchmark = intern_benchmark(h, first->run, SUBJECT_METRIC);
	struct str name = s->name;
	struct metric_history *m =
		benchmark ? intern_subject(h, benchmark, SUBJECT_METRIC, &name, sizeof(*m)) : NULL;
	struct history_point point;

	if (!m)
		return error_nomem();
	if (m->points.len && vec_last(&m->points).revision == h->revisions.len - 1)
		return NULL;
	m->label = str_from(benchmark->ptr);
	m->name = name;
	TRY(gather(h, s, first));
	point = summarize(h);
	if (!m->points.len || strcmp(m->unit.name, s->unit.name) != 0)
		TRY(describe(h, m, s, point.value));
	point.platform = intern_platform(h, first->run);
	return point.platform && vec_push(&m->points, point) ? NULL : error_nomem();
}

static struct error *add_series(struct history *h, const struct series *s)
{
	vec_for_each(o, &s->seen) {
		if (o->run->ending != ENDING_WHOLE)
			continue;
		TRY(add_point(h, s, o));
		if (!run_benchmark(o->run).len)
			break;
	}
	return NULL;
}

/* The tests of one run, on their way into their histories. */
struct test_feed {
	struct error *(*take)(struct test_history *t, struct test_attempts a);
	const struct strmap_entry *benchmark;
	const struct run_legs *legs;
};

static struct error *add_attempts(struct history *h, const struct test_feed *feed,
				  enum subject subject, struct str name, bool failed,
				  uint32_t retries)
{
	struct test_history *t = intern_subject(h, feed->benchmark, subject, &name, sizeof(*t));

	if (!t)
		return error_nomem();
	if (!t->label.ptr)
		t->label = t->run_label = str_from(feed->benchmark->ptr);
	t->name = name;
	TRY(feed->take(t, (struct test_attempts){ feed->legs, (uint32_t)h->revisions.len - 1,
						  !failed, failed + retries }));
	h->has_disputes |= t->is_disputed;
	return NULL;
}

static struct error *add_tests(struct history *h, const struct run *run, struct test_feed feed)
{
	feed.benchmark = intern_benchmark(h, run, SUBJECT_TEST);
	feed.legs = legs_note(h->legs, run, (uint32_t)h->revisions.len - 1);
	if (!feed.benchmark || !feed.legs)
		return error_nomem();
	for (size_t i = 0; i < strmap_len(&run->tests.suites); i++) {
		const struct test_suite *suite = tests_suite(&run->tests, i);

		TRY(add_attempts(h, &feed, SUBJECT_SUITE, suite->name, suite_mishap(suite).len, 0));
	}
	vec_for_each(test, &run->tests.kept) {
		enum outcome outcome = test->result->outcome;

		if (outcome != OUTCOME_SKIPPED)
			TRY(add_attempts(h, &feed, SUBJECT_TEST, test->name,
					 outcome == OUTCOME_FAILED, test->result->retries));
	}
	return NULL;
}

struct error *history_add(struct history *h, struct history_revision revision,
			  const struct measured *m)
{
	revision.commit = arena_str(&h->benchmarks.arena, revision.commit);
	if (!revision.commit.ptr || !vec_push(&h->revisions, revision))
		return error_nomem();
	for (size_t i = 0; i < metrics_len(&m->metrics); i++)
		TRY(add_series(h, metrics_at(&m->metrics, i)));
	h->has_disputes = false;
	vec_for_each(run, &m->tested)
		TRY(add_tests(h, *run, (struct test_feed){ .take = test_history_add }));
	if (h->has_disputes)
		vec_for_each(run, &m->tested)
			TRY(add_tests(h, *run, (struct test_feed){ .take = test_history_hold }));
	return NULL;
}

struct error *history_close(struct history *h)
{
	for (size_t i = 0; i < strmap_len(&h->tests); i++)
		TRY(test_history_close(strmap_at(&h->tests, i)->ptr, &h->tests.arena));
	return NULL;
}

void history_release(struct history *h)
{
	vec_for_each(entry, &h->metrics.entries)
		if ((*entry)->ptr)
			vec_release(&((struct metric_history *)(*entry)->ptr)->points);
	vec_for_each(entry, &h->tests.entries)
		if ((*entry)->ptr)
			test_history_release((*entry)->ptr);
	for (enum leg_kind kind = 0; kind < LEG_KINDS; kind++)
		strmap_release(&h->legs[kind]);
	vec_release(&h->revisions);
	strmap_release(&h->metrics);
	strmap_release(&h->tests);
	strmap_release(&h->benchmarks);
	strmap_release(&h->platforms);
	buf_release(&h->key);
	vec_release(&h->values);
	vec_release(&h->medians);
}
