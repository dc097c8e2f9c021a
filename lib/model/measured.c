#include "model/measured.h"

#include "base/number.h"
#include "stream/event-name.h"
#include "stream/text.h"

enum { STRIDES_FOR_A_LENGTH = 200 };

/* A sample that came while the start of its run was not yet known. */
struct early_sample {
	struct stack *stack;
	uint64_t time, period, count;
	bool is_span;
};

/* A clock that was counted stood still whenever sampling did, so it is the better measure. */
static double cpu_time_of(const struct cpu_time *t)
{
	return t->clock > 0 ? t->clock : t->user + t->system;
}

/* Samples that were cut from a trace add up to its length, but for less than a stride. */
static struct error *measure_traces(struct measured *m)
{
	for (size_t i = 0; m->run && i < strmap_len(&m->profile.events); i++) {
		const struct sampled_event *e = profile_event_at(&m->profile, i);
		struct record length;

		if (!e->stride || e->in_run.samples < (e->stride > 1 ? STRIDES_FOR_A_LENGTH : 1))
			continue;
		record_init(&length, REC_METRIC);
		record_set_str(&length, F_NAME, e->name);
		record_set_real(&length, F_AMOUNT, (double)e->in_run.period);
		TRY(metrics_add(&m->metrics, m->run, STR(""), &length));
	}
	return NULL;
}

static struct str piece_at(struct str text, char separator, size_t index)
{
	struct str piece;

	while (str_split(&text, separator, &piece))
		if (!index--)
			return piece;
	return STR("");
}

struct str measured_key(const struct measured *m, size_t index)
{
	return piece_at(str_from(m->group_by), ',', index);
}

bool measured_has_key(const struct measured *m, const char *key)
{
	for (size_t i = 0; i < measured_keys(m); i++)
		if (str_is(measured_key(m, i), key))
			return true;
	return false;
}

struct str stack_value(const struct stack *stack, size_t index)
{
	return piece_at(stack->group, '\0', index);
}

static struct error *charge(struct measured *m, const struct early_sample *s)
{
	if (unlikely(m->charged.call))
		TRY(m->charged.call(m->charged.ctx, s->stack, s->time, s->period));
	return profile_charge(&m->profile, m->run, s->stack, (struct tally){ s->count, s->period });
}

/* Of a wait, only the part within --time counts. */
static bool clip(const struct measured *m, struct early_sample *s)
{
	return s->is_span ?
		       time_range_clip(&m->selection->time, m->origin.time, &s->time, &s->period) :
		       measured_in_range(m, s->time);
}

static struct error *finish_run(struct measured *m)
{
	vec_for_each(s, &m->early)
		if (clip(m, s))
			TRY(charge(m, s));
	m->early.len = 0;
	TRY(measure_traces(m));
	TRY(latency_finish_run(&m->latency, &m->metrics, m->run));
	profile_finish_run(&m->profile, cpu_time_of(&m->spent), m->spent.system);
	if (m->run)
		m->run->cpu_time += cpu_time_of(&m->spent);
	m->spent = (struct cpu_time){ 0 };
	m->origin = NO_RUN_ORIGIN;
	return metrics_finish_run(&m->metrics);
}

static struct error *start_run(struct measured *m, const struct record *rec)
{
	TRY(finish_run(m));
	free(m->run_record);
	m->run = m->tests_go_to = NULL;
	m->by_command = measured_has_key(m, "cmd");
	m->run_record = record_dup(rec);
	if (!m->run_record)
		return error_nomem();
	if (selection_admits(m->selection, rec, rec))
		return runs_add(&m->runs, rec, &m->run);
	m->passed_over = true;
	return NULL;
}

static struct error *start_nameless_run(struct measured *m)
{
	struct record rec;

	record_init(&rec, REC_RUN);
	TRY(start_run(m, &rec));
	if (m->run)
		m->run->ending = ENDING_WHOLE;
	return NULL;
}

static bool put_field(struct buf *out, const struct record *rec, struct str key)
{
	enum field f = schema_field(rec->type, key);
	const struct extra *extra = f == F_NONE ? record_extra(rec, key) : NULL;

	if (extra)
		buf_put_str(out, extra->value);
	else if (f != F_NONE && record_has(rec, f) && schema_fields[f].kind == KIND_TEXT)
		buf_put_str(out, record_str(rec, f));
	else
		return text_put_field(out, rec, key);
	return true;
}

static void put_values(struct measured *m, const struct record *rec, const char *keys)
{
	struct str rest = { keys, keys ? strlen(keys) : 0 }, key;

	while (str_split(&rest, ',', &key)) {
		bool of_process = m->by_command && rec->type == REC_SAMPLE && str_is(key, "cmd") &&
				  process_commands_put(&m->commands, rec, &m->group);

		if (!of_process && !put_field(&m->group, m->run_record, key))
			put_field(&m->group, rec, key);
		buf_putc(&m->group, rec->type == REC_SAMPLE ? '\0' : ' ');
	}
}

static struct str group_of(struct measured *m, const struct record *rec)
{
	if (!m->group_by && !m->sample_keys)
		return STR("");
	buf_clear(&m->group);
	put_values(m, rec, m->group_by);
	if (rec->type != REC_SAMPLE)
		return str_trim(buf_str(&m->group));
	put_values(m, rec, m->sample_keys);
	return buf_str(&m->group);
}

/* A tracepoint's field may go without its "arg.". What is negative, as an errno is, weighs 0. */
static struct error *weigh(struct measured *m, const struct record *rec, uint64_t *weight)
{
	const struct extra *arg;
	struct str text;
	int64_t negative;

	*weight = 0;
	buf_clear(&m->group);
	buf_printf(&m->group, "arg.%s", m->weight);
	arg = record_extra(rec, buf_str(&m->group));
	buf_clear(&m->group);
	if (!arg && !put_field(&m->group, rec, str_from(m->weight)))
		return NULL;
	text = arg ? arg->value : buf_str(&m->group);
	if (!parse_u64(text, weight) && !parse_i64(text, &negative))
		return error_new("--weight: %s is '%.*s', which is no whole number", m->weight,
				 STR_ARG(text));
	m->weighed++;
	if (__builtin_add_overflow(m->weights, *weight, &m->weights))
		return error_new("--weight: the values of %s add up to more than 2^64", m->weight);
	return NULL;
}

static struct error *add_sample(struct measured *m, const struct record *rec, bool *selected)
{
	const struct time_range *range = &m->selection->time;
	bool too_early = !m->origin.settled && (range->from.relative || range->to.relative);
	struct early_sample s = { NULL, record_u64(rec, F_TIME), sample_period(rec),
				  sample_count(rec), false };
	struct sampled_event *event;

	TRY(profile_notice(&m->profile, rec, &event));
	if (time_range_is_set(range)) {
		s.is_span = sample_is_span(rec) && !m->weight;
		*selected &= record_has(rec, F_TIME) && (too_early || clip(m, &s));
	}
	if (!*selected)
		return NULL;
	if (unlikely(m->weight))
		TRY(weigh(m, rec, &s.period));
	TRY(profile_intern(&m->profile, rec, event, group_of(m, rec), &s.stack));
	if (too_early)
		return vec_push(&m->early, s) ? NULL : error_nomem();
	return charge(m, &s);
}

/* It has no time and none of a sample's fields, so a selection by those leaves it out. */
static struct error *add_unsampled(struct measured *m, const struct record *rec)
{
	struct sampled_event *event;
	struct record sample;
	struct stack *stack;
	struct tally worth;

	m->run->left_running |= str_is(record_str(rec, F_REASON), "detached");
	if (!record_has(rec, F_PERIOD))
		return NULL;
	TRY(profile_notice_unsampled(&m->profile, rec, &event, &worth));
	unsampled_to_sample(rec, &sample);
	if (m->weight || time_range_is_set(&m->selection->time) ||
	    !selection_admits(m->selection, m->run_record, &sample))
		return NULL;
	TRY(profile_intern(&m->profile, &sample, event, group_of(m, &sample), &stack));
	return profile_charge(&m->profile, m->run, stack, worth);
}

static void note_cpu_time(struct measured *m, const struct record *count)
{
	enum event_kind kind = event_kind(record_str(count, F_EVENT));
	double *time = NULL;

	/* The clock of a whole CPU runs on while it is idle. */
	if (record_has(count, F_TID) || record_has(count, F_CPU) ||
	    str_is(record_str(m->run_record, F_SCOPE), "cpus"))
		return;
	if (kind == EVENT_USER_TIME)
		time = &m->spent.user;
	else if (kind == EVENT_SYSTEM_TIME)
		time = &m->spent.system;
	else if (kind == EVENT_CLOCK)
		time = &m->spent.clock;
	if (time)
		*time = (double)record_u64(count, F_VALUE) *
			unit_parse(record_str(count, F_UNIT)).factor;
}

/* The other records describe these, and tell how far they can be trusted. */
static bool is_result(const struct record *rec)
{
	static const bool results[REC_UNKNOWN + 1] = {
		[REC_SAMPLE] = true, [REC_COUNT] = true, [REC_METRIC] = true, [REC_TEST] = true,
		[REC_SLICE] = true,  [REC_CALL] = true,	 [REC_RETURN] = true, [REC_GAP] = true,
	};

	return results[rec->type];
}

static struct error *list_as_tested(struct measured *m)
{
	struct run *last = m->tested.len ? vec_last(&m->tested) : NULL;

	if (m->join_parts && last && str_eq(last->id, m->run->id) &&
	    !str_eq(last->config->name, m->run->config->name)) {
		m->tests_go_to = last;
		return NULL;
	}
	m->tests_go_to = m->run;
	return vec_push(&m->tested, m->run) ? NULL : error_nomem();
}

static struct error *add_test(struct measured *m, const struct record *rec)
{
	if (!m->tests_go_to)
		TRY(list_as_tested(m));
	return tests_add(&m->tests_go_to->tests, &m->runs.strings.arena, &m->test_filter, rec);
}

static struct error *take(struct measured *m, const struct record *rec, bool *selected)
{
	switch (rec->type) {
	case REC_SAMPLE:
		return add_sample(m, rec, selected);
	case REC_UNSAMPLED:
		return add_unsampled(m, rec);
	case REC_EVENT:
		TRY(profile_declare(&m->profile, rec));
		return metrics_add(&m->metrics, m->run, STR(""), rec);
	case REC_COUNT:
		note_cpu_time(m, rec);
		/* fall through */
	case REC_METRIC:
		return *selected ? metrics_add(&m->metrics, m->run, group_of(m, rec), rec) : NULL;
	case REC_RUN: /* one of tests that has none at all is worth a row */
		return record_has(rec, F_RUN_ID) ? list_as_tested(m) : NULL;
	case REC_TEST:
	case REC_SUITE:
		return *selected ? add_test(m, rec) : NULL;
	case REC_LOST:
		m->run->lost += record_has(rec, F_COUNT) ? record_u64(rec, F_COUNT) : 1;
		return NULL;
	case REC_AUX:
		m->run->undecoded = true;
		return NULL;
	case REC_THROTTLE:
		m->run->throttled += !str_is(record_str(rec, F_OP), "stop");
		return NULL;
	case REC_END:
		return run_end(&m->runs, m->run, rec);
	default:
		return NULL;
	}
}

static struct error *put_joined(void *measured, struct record *rec)
{
	struct measured *m = measured;
	bool selected = true;

	if (unlikely(rec->type == REC_PSTREAM)) {
		m->runs.streams++;
		return NULL;
	}
	m->records++;
	if (unlikely(rec->type == REC_RUN))
		TRY(start_run(m, rec));
	else if (unlikely(!m->run_record))
		TRY(start_nameless_run(m));
	if (!m->run)
		return NULL;
	/* Only a sample without names shows its addresses. Any other field takes asking for. */
	if (!record_has(rec, F_FRAMES))
		TRY(scrubber_apply(&m->scrubber, rec, KEEP_REGS | KEEP_IREGS | KEEP_RAW));
	if (!m->origin.settled)
		run_origin_follow(&m->origin, rec);
	if (m->selection->where.len && is_result(rec)) {
		selected = selection_admits(m->selection, m->run_record, rec);
		*(selected ? &m->admitted : &m->passed_over) = true;
	}
	if (m->by_command)
		TRY(process_commands_apply(&m->commands, rec));
	if (unlikely(rec->type != REC_SAMPLE || m->latency.probed))
		TRY(latency_add(&m->latency, rec, selected, &m->selection->time, m->origin.time));
	TRY(take(m, rec, &selected));
	TRY(buf_error(&m->group));
	return selected && m->rest.put ? sink_put(m->rest, rec) : NULL;
}

/* Whoever names a core type's own event, or the `pmu`, wants them apart. */
static void start_core_types(struct measured *m)
{
	struct core_types *t = &m->core_types;

	t->apart = event_core_type(str_from(m->selection->event)).len;
	t->by_pmu = measured_has_key(m, "pmu");
	vec_for_each(condition, &m->selection->where) {
		t->apart |=
			str_is(condition->key, "event") && event_core_type(condition->value).len;
		t->by_pmu |= str_is(condition->key, "pmu");
	}
}

struct error *measured_put(void *measured, struct record *rec)
{
	struct measured *m = measured;

	if (unlikely(!m->core_types.next.put))
		start_core_types(m);
	m->core_types.next = (struct sink){ put_joined, m };
	return core_types_put(&m->core_types, rec);
}

struct error *measured_finish(struct measured *m)
{
	m->core_types.next = (struct sink){ put_joined, m };
	return core_types_flush(&m->core_types) ?: finish_run(m);
}

void measured_release(struct measured *m)
{
	core_types_release(&m->core_types);
	runs_release(&m->runs);
	vec_release(&m->tested);
	metrics_release(&m->metrics);
	profile_release(&m->profile);
	latency_release(&m->latency);
	free(m->run_record);
	process_commands_release(&m->commands);
	scrubber_release(&m->scrubber);
	vec_release(&m->early);
	buf_release(&m->group);
}
