#include "formats/bench-list.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "model/unit.h"

enum { SETTINGS_MAX = 64 };

/* A list that is never changed, so that runs can share it. */
struct bench_setting {
	enum field field; /* F_NONE for config.KEY */
	struct str key, value;
	const struct bench_setting *next;
};

struct bench_run {
	struct str name, reason;
	const struct bench_setting *settings;
	int64_t status;
	size_t rep, batch, metrics;
};

struct bench_metric {
	struct str name, unit;
	double value;
};

/* Is there room for @bytes more? */
static bool admit(struct bench_list *l, size_t bytes)
{
	if (!l->err)
		l->err = quota_take(&l->quota, bytes);
	return !l->err;
}

static bool check(struct bench_list *l, bool allocated)
{
	if (!allocated && !l->err)
		l->err = error_nomem();
	return !l->err;
}

static struct str keep(struct bench_list *l, struct str text)
{
	bool added = false;
	const struct strmap_entry *entry = l->err ? NULL : strmap_intern(&l->strings, text, &added);

	admit(l, added ? 2 * sizeof(*entry) + text.len : 0);
	return check(l, entry) ? entry->key : STR("");
}

static void push_setting(struct bench_list *l, struct bench_setting s)
{
	s.next = l->settings;
	if (admit(l, sizeof(s))) {
		l->settings = arena_copy(&l->strings.arena, &s, sizeof(s));
		check(l, l->settings);
	}
}

/* Makes the list anew, without @key; if that is NULL, without any configuration. */
static size_t drop_setting(struct bench_list *l, enum field f, const char *key)
{
	const struct bench_setting *kept[SETTINGS_MAX];
	size_t count = 0;

	for (const struct bench_setting *s = l->settings; s; s = s->next)
		if (s->field != f || (key && s->key.ptr != key))
			kept[count++] = s;
	l->settings = NULL;
	for (size_t i = count; i--;)
		push_setting(l, *kept[i]);
	return count;
}

static void set(struct bench_list *l, enum field f, struct str key, struct str value)
{
	key = keep(l, key);
	if (drop_setting(l, f, key.ptr) == SETTINGS_MAX && !l->err)
		l->err = error_new("a benchmark has more settings than the limit of %d",
				   SETTINGS_MAX);
	if (value.len)
		push_setting(l, (struct bench_setting){ f, key, keep(l, value), NULL });
}

void bench_describe(struct bench_list *l, enum field f, struct str value)
{
	set(l, f, STR(""), value);
}

void bench_configure(struct bench_list *l, struct str key, struct str value)
{
	char *full = str_printf("config.%.*s", STR_ARG(key));

	if (check(l, full))
		set(l, F_NONE, str_from(full), value);
	free(full);
}

void bench_unconfigure(struct bench_list *l)
{
	drop_setting(l, F_NONE, NULL);
}

static uint64_t hash_str(struct str s)
{
	return hash_bytes(s.ptr, s.len);
}

void bench_add_run(struct bench_list *l, struct str name)
{
	struct bench_run run = { .name = keep(l, name), .settings = l->settings };
	uint64_t identity = hash_str(name);
	uint64_t seed = l->batches.len; /* so that two batches differ even if their values do not */
	struct strmap_entry *count;

	/* What the reader of these records makes of a run is larger than what is held here. */
	if (!admit(l, 4 * sizeof(run)))
		return;
	for (const struct bench_setting *s = l->settings; s; s = s->next)
		if (s->field == F_NONE)
			identity += hash_u64(hash_str(s->key)) ^ hash_str(s->value);
	count = strmap_intern(&l->repetitions, STRMAP_KEY(identity), NULL);
	if (!check(l, count && (l->in_batch || vec_push(&l->batches, seed))))
		return;
	l->in_batch = true;
	run.rep = ++count->number;
	run.batch = l->batches.len - 1;
	vec_last(&l->batches) = hash_u64(vec_last(&l->batches) + identity);
	check(l, vec_push(&l->runs, run));
}

void bench_add_metric(struct bench_list *l, struct str name, double value, struct str unit)
{
	struct bench_metric metric = { keep(l, name), keep(l, unit), value };

	if (!isfinite(value) && !l->err)
		l->err = error_new("a value of '%.*s' is too large", STR_ARG(name));
	if (!admit(l, 2 * sizeof(metric)) || !check(l, vec_push(&l->metrics, metric)))
		return;
	vec_last(&l->runs).metrics++;

	/* A sum, since the order of a run's metrics says nothing. */
	vec_last(&l->batches) += hash_u64(hash_str(name) ^ hash_bytes(&value, sizeof(value)));
}

void bench_add_value(struct bench_list *l, struct str name, const char *metric, double value,
		     struct str unit)
{
	bench_add_run(l, name);
	bench_add_metric(l, str_from(metric), value, unit);
}

void bench_fail(struct bench_list *l, int64_t status, struct str reason)
{
	reason = keep(l, reason);
	if (l->err)
		return;
	vec_last(&l->runs).status = status;
	vec_last(&l->runs).reason = reason;
}

void bench_set_better(struct bench_list *l, struct str name, bool higher)
{
	struct strmap_entry *entry = strmap_intern(&l->directions, keep(l, name), NULL);

	if (check(l, entry))
		entry->number = higher;
}

void run_set_batch(struct record *run, char text[BATCH_NAME_SIZE], uint64_t hash)
{
	snprintf(text, BATCH_NAME_SIZE, "%016" PRIx64, hash);
	record_set_text(run, F_BATCH, text);
}

static struct error *emit_start(const struct bench_list *l, const struct bench_run *run,
				const char *source, struct sink sink)
{
	struct extra config[SETTINGS_MAX], *first = config + SETTINGS_MAX;
	char batch[BATCH_NAME_SIZE];
	struct record rec;

	record_init(&rec, REC_RUN);
	record_set_str(&rec, F_NAME, run->name);
	record_set_u64(&rec, F_REP, run->rep);
	record_set_text(&rec, F_SOURCE, source);
	run_set_batch(&rec, batch, l->batches.items[run->batch]);
	for (const struct bench_setting *s = run->settings; s; s = s->next) {
		if (s->field == F_NONE)
			*--first = (struct extra){ .key = s->key, .value = s->value };
		else
			record_set_str(&rec, s->field, s->value);
	}
	rec.extras = first;
	rec.nextras = rec.extras_room = (size_t)(config + SETTINGS_MAX - first);
	return sink_put(sink, &rec);
}

static struct error *emit_metric(const struct bench_list *l, const struct bench_metric *metric,
				 struct sink sink)
{
	const struct strmap_entry *stated = strmap_find(&l->directions, metric->name);
	bool rate = unit_is_rate(metric->unit) || unit_is_rate(metric->name);
	struct record rec;

	record_init(&rec, REC_METRIC);
	record_set_str(&rec, F_NAME, metric->name);
	record_set_real(&rec, F_AMOUNT, metric->value);
	if (metric->unit.len)
		record_set_str(&rec, F_UNIT, metric->unit);
	if (stated ? stated->number || rate : rate)
		record_set_text(&rec, F_BETTER, !stated || stated->number ? "higher" : "lower");
	return sink_put(sink, &rec);
}

struct error *bench_list_emit(struct bench_list *l, const char *source, struct sink sink)
{
	const struct bench_metric *metric = l->metrics.items;
	struct error *err = l->err;
	struct record end;

	l->err = NULL;
	TRY(err);
	vec_for_each(run, &l->runs) {
		TRY(emit_start(l, run, source, sink));
		for (size_t i = 0; i < run->metrics; i++)
			TRY(emit_metric(l, metric++, sink));
		record_init(&end, REC_END);
		record_set_i64(&end, F_STATUS, run->status);
		if (run->reason.len)
			record_set_str(&end, F_REASON, run->reason);
		TRY(sink_put(sink, &end));
	}
	return NULL;
}

void bench_list_release(struct bench_list *l)
{
	error_free(l->err);
	strmap_release(&l->strings);
	strmap_release(&l->repetitions);
	strmap_release(&l->directions);
	vec_release(&l->runs);
	vec_release(&l->metrics);
	vec_release(&l->batches);
}
