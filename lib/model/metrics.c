#include "model/metrics.h"

#include <math.h>

#include "stats/summary.h"
#include "stream/event-name.h"

struct scale {
	double factor;
	struct str unit;
};

/* A record, in the terms of a series. */
struct reading {
	struct str name, unit;
	double value, counted;
	bool present, partial, noisy, higher_is_better;
};

static struct error *note_scale(struct metrics *m, const struct record *event)
{
	struct scale *scale;

	if (!record_has(event, F_SCALE) && !record_has(event, F_UNIT))
		return NULL;
	scale = strmap_value(&m->scales, record_str(event, F_NAME), sizeof(*scale));
	if (!scale)
		return error_nomem();
	scale->factor = record_has(event, F_SCALE) ? record_real(event, F_SCALE) : 1;
	scale->unit = arena_str(&m->scales.arena, record_str(event, F_UNIT));
	return scale->unit.ptr ? NULL : error_nomem();
}

static struct reading read_count(const struct metrics *m, const struct record *rec)
{
	struct reading r = {
		.name = record_str(rec, F_EVENT),
		.value = (double)record_u64(rec, F_VALUE),
		.counted = 1,
		.present = record_has(rec, F_VALUE),
		.partial = record_has(rec, F_TID) || record_has(rec, F_CPU),
	};
	const struct strmap_entry *entry = strmap_find(&m->scales, r.name);
	const struct scale *scale = entry ? entry->ptr : NULL;
	uint64_t enabled = record_u64(rec, F_ENABLED), running = record_u64(rec, F_RUNNING);
	struct str unit = record_str(rec, F_UNIT);

	if (scale && scale->unit.len && (!unit.len || str_eq(unit, scale->unit)))
		unit = scale->unit;
	else if (unit.len)
		scale = NULL;
	r.unit = !unit.len && event_kind_is_time(event_kind(r.name)) ? STR("ns") : unit;
	r.value *= scale ? scale->factor : 1;
	if (record_has(rec, F_RUNNING) && running < enabled) {
		r.present &= running > 0;
		r.counted = running ? (double)running / (double)enabled : 1;
		r.value /= r.counted;
	}
	/* Instructions that no counter counted come from a decoded trace, or a simulator. */
	r.noisy = record_has(rec, F_ENABLED) ||
		  !(str_is(r.name, "instructions") || event_name_is(r.name, SIMULATED_EVENT));
	return r;
}

static struct error *read_metric(const struct record *rec, struct reading *r)
{
	uint64_t enabled = record_u64(rec, F_ENABLED), running = record_u64(rec, F_RUNNING);
	struct str better = record_str(rec, F_BETTER);

	*r = (struct reading){
		.name = record_str(rec, F_NAME),
		.unit = record_str(rec, F_UNIT),
		.value = record_real(rec, F_AMOUNT),
		.counted = running && running < enabled ? (double)running / (double)enabled : 1,
		.present = true,
		.noisy = record_has(rec, F_ENABLED),
		.higher_is_better = str_is_nocase(better, "higher"),
	};
	if (!r->name.len || !record_has(rec, F_AMOUNT))
		return error_new("metric '%.*s' needs a name and a value", STR_ARG(r->name));
	if (better.len && !r->higher_is_better && !str_is_nocase(better, "lower"))
		return error_new("metric '%.*s': better is 'lower' or 'higher', not '%.*s'",
				 STR_ARG(r->name), STR_ARG(better));
	return NULL;
}

/* The key ends in the group and the name. */
static struct str make_key(struct metrics *m, const struct config *config, enum role role,
			   struct str command, struct str group, struct str name)
{
	const uint32_t prefix[] = { config->index, role, (uint32_t)group.len };

	buf_clear(&m->key);
	buf_add(&m->key, prefix, sizeof(prefix));
	list_add(&m->key, command);
	buf_put_str(&m->key, group);
	buf_put_str(&m->key, name);
	return buf_str(&m->key);
}

struct error *metrics_find(struct metrics *m, const struct config *config, struct str name,
			   struct series **out)
{
	const struct strmap_entry *entry =
		strmap_find(&m->series, make_key(m, config, ROLE_NONE, STR(""), STR(""), name));

	*out = entry ? entry->ptr : NULL;
	return buf_error(&m->key);
}

static struct series *intern_series(struct metrics *m, const struct run *run, struct str group,
				    struct str name)
{
	enum role role = m->merge_roles ? ROLE_NONE : run->role;
	struct str command =
		!m->merge_roles && run_is_named_after_command(run) ? run->command : STR("");
	struct str key = make_key(m, run->config, role, command, group, name);
	struct strmap_entry *entry = m->key.failed ? NULL : strmap_intern(&m->series, key, NULL);
	struct series *s;

	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	s = arena_alloc(&m->series.arena, sizeof(*s));
	if (!s || !vec_push(&run->config->series, s))
		return NULL;
	name = str_skip(entry->key, key.len - name.len);
	*s = (struct series){
		.config = run->config,
		.name = name,
		.command = command,
		.group = str_span(name.ptr - group.len, name.ptr),
		.unit.factor = 1,
		.given_unit = STR(""),
		.role = role,
		.counted = 1,
		.absent = STR(""),
	};
	return entry->ptr = s;
}

/* Brings @r to the common unit, which the first value settles. */
static struct error *convert(struct metrics *m, struct series *s, struct reading *r)
{
	bool is_first = !s->seen.len && !s->parts_of;
	struct unit unit =
		!is_first && str_eq(r->unit, s->given_unit) ? s->unit : unit_parse(r->unit);

	if (is_first) {
		s->unit = unit;
		s->given_unit = arena_str(&m->series.arena, r->unit);
		if (!s->given_unit.ptr)
			return error_nomem();
	}
	if (strcmp(s->unit.name, unit.name))
		return error_new("'%.*s' is given in '%s' and in '%.*s'; use one unit or two names",
				 STR_ARG(r->name), s->given_unit.ptr, STR_ARG(r->unit));
	r->value *= unit.factor;
	r->noisy |= unit.timed;
	return NULL;
}

static struct error *observe(struct series *s, const struct run *run, double value)
{
	if (!isfinite(value))
		return error_new("a value of '%.*s' is too large", STR_ARG(s->name));
	return vec_push(&s->seen, (struct observation){ value, run }) ? NULL : error_nomem();
}

static struct error *add_part(struct metrics *m, struct series *s, const struct run *run,
			      double value)
{
	if (!s->parts_of && !vec_push(&m->in_parts, s))
		return error_nomem();
	s->parts_of = run;
	s->parts += value;
	return NULL;
}

struct error *metrics_add(struct metrics *m, const struct run *run, struct str group,
			  const struct record *rec)
{
	struct reading r;
	struct series *s;

	if (rec->type == REC_EVENT)
		return note_scale(m, rec);
	if (rec->type == REC_COUNT)
		r = read_count(m, rec);
	else
		TRY(read_metric(rec, &r));
	s = intern_series(m, run, group, r.name);
	if (!s)
		return error_nomem();
	if (!r.present) {
		s->absent = record_has(rec, F_REASON) ?
				    arena_str(&m->series.arena, record_str(rec, F_REASON)) :
				    STR("never scheduled");
		return s->absent.ptr ? NULL : error_nomem();
	}
	if (!s->seen.len && rec->type == REC_METRIC && !record_has(rec, F_BETTER))
		r.higher_is_better = unit_is_rate(r.unit);
	TRY(convert(m, s, &r));
	s->higher_is_better |= r.higher_is_better;
	s->noisy |= r.noisy;
	s->counted = fmin(s->counted, r.counted);
	return r.partial ? add_part(m, s, run, r.value) : observe(s, run, r.value);
}

struct error *metrics_finish_run(struct metrics *m)
{
	vec_for_each(it, &m->in_parts) {
		struct series *s = *it;

		if (!s->seen.len || vec_last(&s->seen).run != s->parts_of)
			TRY(observe(s, s->parts_of, s->parts));
		s->parts_of = NULL;
		s->parts = 0;
	}
	m->in_parts.len = 0;
	strmap_clear(&m->scales);
	return NULL;
}

void metrics_release(struct metrics *m)
{
	for (size_t i = 0; i < metrics_len(m); i++)
		if (metrics_at(m, i))
			vec_release(&metrics_at(m, i)->seen);
	strmap_release(&m->series);
	strmap_release(&m->scales);
	vec_release(&m->in_parts);
	buf_release(&m->key);
}

const struct observation *series_of_run(const struct series *s, const struct run *run,
					size_t *count)
{
	size_t low = 0, high = s->seen.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (s->seen.items[middle].run->index < run->index)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < s->seen.len && s->seen.items[high].run == run)
		high++;
	*count = high - low;
	return *count ? &s->seen.items[low] : NULL;
}

struct error *series_summarize(const struct series *s, struct summary *out)
{
	size_t n = s->seen.len;
	double *values;

	*out = (struct summary){ NAN, NAN, NAN, NAN, NAN };
	if (!n)
		return NULL;
	values = calloc(n, sizeof(*values));
	if (!values)
		return error_nomem();
	for (size_t i = 0; i < n; i++)
		values[i] = s->seen.items[i].value;
	out->median = stats_median(values, n);
	out->mean = stats_mean(values, n);
	out->deviation = sqrt(stats_variance(values, n));
	out->least = values[0];
	out->most = values[n - 1];
	free(values);
	return NULL;
}
