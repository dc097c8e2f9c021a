#include "model/latency.h"

#include "base/number.h"
#include "stream/event-name.h"
#include "stream/frame-name.h"

/* A trace times every function, and comparing thousands would drown the rest. */
enum { UNASKED_COMPARED_MAX = 16 };

struct open_call {
	struct function_latency *function; /* NULL if it is not selected */
	int64_t depth;
	uint64_t start;
	uint64_t nested; /* how much of it recursive calls have added to the total */
	size_t first_sample;
	size_t outer; /* 1 more than the index of the next call of this function out; or 0 */
};

struct calling_thread {
	VEC(struct open_call) calls;
	VEC(struct call_sample) samples;
	struct strmap innermost; /* by function, what its next call is to have as `outer` */
};

/* Fibers go from thread to thread, so each counts as one of its own. */
static uint64_t thread_key(const struct record *rec)
{
	uint64_t fiber = record_u64(rec, F_FIBER);

	return fiber ? fiber << 32 | (uint32_t)record_i64(rec, F_PID) :
		       (uint32_t)record_i64(rec, F_TID);
}

static struct calling_thread *get_thread(struct latency *l, const struct record *rec)
{
	struct calling_thread *t = idmap_get(&l->threads, thread_key(rec));

	if (t)
		return t;
	t = calloc(1, sizeof(*t));
	if (t && idmap_put(&l->threads, thread_key(rec), t))
		return t;
	free(t);
	return NULL;
}

static struct function_latency *get_function(struct latency *l, const struct record *call)
{
	struct str name = record_str(call, F_TSYM);
	struct function_latency *f;
	char address[NUMBER_MAX];

	if (!name.len && record_has(call, F_TARGET))
		name = str_span(address, format_hex(address, record_u64(call, F_TARGET)));
	f = strmap_value(&l->functions, name.len ? name : STR(UNKNOWN_NAME), sizeof(*f));
	if (f && !f->name.ptr)
		f->name = strmap_at(&l->functions, strmap_len(&l->functions) - 1)->key;
	if (!f || f->in_run)
		return f;
	f->in_run = true;
	f->before_run = f->durations.len;
	return vec_push(&l->in_run, f) ? f : NULL;
}

static struct strmap_entry *innermost_of(struct calling_thread *t, struct function_latency *f)
{
	return strmap_intern(&t->innermost, STRMAP_KEY(f), NULL);
}

/* Removes the last call, of which @counted is in its function's total by now. */
static void pop_call(struct calling_thread *t, uint64_t counted)
{
	const struct open_call *call = &t->calls.items[--t->calls.len];

	if (call->function)
		innermost_of(t, call->function)->number = call->outer;
	if (call->outer)
		t->calls.items[call->outer - 1].nested += counted;
	if (!t->calls.len)
		t->samples.len = 0;
}

/* The calls at @depth and deeper have ended, but nobody saw when. */
static void give_up(struct calling_thread *t, int64_t depth)
{
	while (t->calls.len && vec_last(&t->calls).depth >= depth) {
		if (vec_last(&t->calls).function)
			vec_last(&t->calls).function->unknown++;
		pop_call(t, vec_last(&t->calls).nested);
	}
}

static void forget_thread(struct calling_thread *t)
{
	if (!t)
		return;
	give_up(t, INT64_MIN);
	vec_release(&t->calls);
	vec_release(&t->samples);
	strmap_release(&t->innermost);
	free(t);
}

static void forget_threads(struct latency *l)
{
	idmap_for_each(slot, &l->threads)
		forget_thread(slot->value);
	idmap_release(&l->threads);
}

static int64_t depth_of(const struct calling_thread *t, const struct record *rec)
{
	if (record_has(rec, F_DEPTH) || !t->calls.len)
		return MIN(record_i64(rec, F_DEPTH), INT64_MAX - 1);
	return MIN(vec_last(&t->calls).depth + (rec->type == REC_CALL), INT64_MAX - 1);
}

static struct error *add_call(struct latency *l, const struct record *rec, bool selected)
{
	struct calling_thread *t = get_thread(l, rec);
	struct open_call call = { .start = record_u64(rec, F_TIME) };
	struct strmap_entry *innermost;

	if (!t || !vec_reserve(&t->calls, 1))
		return error_nomem();
	call.depth = depth_of(t, rec);
	give_up(t, call.depth);
	call.first_sample = t->samples.len;
	if (selected) {
		call.function = get_function(l, rec);
		innermost = call.function ? innermost_of(t, call.function) : NULL;
		if (!innermost)
			return error_nomem();
		call.outer = innermost->number;
		innermost->number = t->calls.len + 1;
	}
	t->calls.items[t->calls.len++] = call;
	return NULL;
}

static struct error *keep_if_slow(struct latency *l, const struct calling_thread *t,
				  const struct open_call *call, struct slow_call slow)
{
	struct slow_call *slowest = call->function->slowest;
	size_t at = SLOWEST_KEPT - 1;

	if (slow.duration <= slowest[at].duration)
		return NULL;
	for (; at && slowest[at - 1].duration < slow.duration; at--)
		slowest[at] = slowest[at - 1];
	slowest[at] = slow;
	if (t->samples.len == call->first_sample)
		return NULL;
	return explain_call(&l->causes,
			    &(struct timed_call){ call->function->name, call->start,
						  call->start + slow.duration,
						  t->samples.items + call->first_sample,
						  t->samples.len - call->first_sample },
			    slowest[at].causes);
}

static struct error *add_return(struct latency *l, const struct record *rec, uint64_t origin)
{
	struct calling_thread *t = idmap_get(&l->threads, thread_key(rec));
	int64_t depth = t ? depth_of(t, rec) : 0;
	const struct open_call *call;
	uint64_t duration;

	if (t)
		give_up(t, depth + 1);
	if (!t || !t->calls.len || vec_last(&t->calls).depth != depth)
		return NULL;
	call = &vec_last(&t->calls);
	if (!call->function || record_u64(rec, F_TIME) < call->start) {
		give_up(t, depth);
		return NULL;
	}
	duration = record_u64(rec, F_TIME) - call->start;
	if (!vec_push(&call->function->durations, duration))
		return error_nomem();
	call->function->total += duration - MIN(duration, call->nested);
	TRY(keep_if_slow(l, t, call,
			 (struct slow_call){ .duration = duration,
					     .start = call->start - MIN(origin, call->start),
					     .tid = record_i64(rec, F_TID) }));
	pop_call(t, duration);
	return NULL;
}

static struct error *add_sample(struct latency *l, const struct record *sample)
{
	struct calling_thread *t = idmap_get(&l->threads, thread_key(sample));

	if (!t || !t->calls.len)
		return NULL;
	if (!vec_reserve(&t->samples, 1))
		return error_nomem();
	return call_sample_of(&l->causes, sample, &t->samples.items[t->samples.len++]);
}

static struct error *take_wait(void *ctx, struct record *rec)
{
	struct latency *l = ctx;

	return rec->type == REC_SAMPLE && !l->has_waits ? add_sample(l, rec) : NULL;
}

/* So that no pctxsw is needed in the pipe. */
static struct error *follow_waits(struct latency *l, const struct record *rec)
{
	struct record copy;

	if (rec->type == REC_EVENT && event_record_kind(rec) == EVENT_WAIT)
		l->has_waits = true;
	if (l->has_waits)
		return rec->type == REC_SAMPLE ? add_sample(l, rec) : NULL;
	if (!l->waits)
		l->waits = waits_new(WAITS_WALL, (struct sink){ take_wait, l });
	copy = *rec;
	return l->waits ? sink_put(waits_sink(l->waits), &copy) : error_nomem();
}

struct error *latency_add(struct latency *l, const struct record *rec, bool selected,
			  const struct time_range *range, uint64_t origin)
{
	if (l->probed)
		TRY(follow_waits(l, rec));
	switch (rec->type) {
	case REC_EVENT:
		l->probed |= str_is(record_str(rec, F_NAME), LATENCY_EVENT);
		return NULL;
	case REC_CALL:
		if (!record_has(rec, F_TIME))
			return NULL;
		return add_call(l, rec,
				selected &&
					time_range_holds(range, origin, record_u64(rec, F_TIME)));
	case REC_RETURN:
		return add_return(l, rec, origin);
	case REC_GAP:
	case REC_EXIT:
		forget_thread(idmap_remove(&l->threads, thread_key(rec)));
		return NULL;
	case REC_LOST:
	case REC_SCHED:
		forget_threads(l);
		return NULL;
	default:
		return NULL;
	}
}

static int compare_durations(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t latency_percentile(const uint64_t *sorted, size_t count, unsigned percent)
{
	return sorted[(count * percent + 99) / 100 - 1];
}

static struct error *measure(struct latency *l, const struct function_latency *f,
			     struct metrics *metrics, const struct run *run)
{
	static const unsigned percents[] = { 50, 90, 99 };
	size_t count = f->durations.len - f->before_run;
	uint64_t *durations;

	if (!count)
		return NULL;
	durations = f->durations.items + f->before_run;
	qsort(durations, count, sizeof(*durations), compare_durations);
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++) {
		struct record metric;

		buf_clear(&l->text);
		buf_printf(&l->text, "%.*s p%u", STR_ARG(f->name), percents[i]);
		record_init(&metric, REC_METRIC);
		record_set_str(&metric, F_NAME, buf_str(&l->text));
		record_set_real(&metric, F_AMOUNT,
				(double)latency_percentile(durations, count, percents[i]));
		record_set_text(&metric, F_UNIT, "ns");
		TRY(buf_error(&l->text));
		TRY(metrics_add(metrics, run, STR(""), &metric));
	}
	return NULL;
}

struct error *latency_finish_run(struct latency *l, struct metrics *metrics, const struct run *run)
{
	bool compared = l->probed || l->in_run.len <= UNASKED_COMPARED_MAX;

	forget_threads(l);
	waits_free(l->waits);
	l->waits = NULL;
	l->probed = l->has_waits = false;
	vec_for_each(f, &l->in_run) {
		(*f)->in_run = false;
		if (compared)
			TRY(measure(l, *f, metrics, run));
	}
	l->in_run.len = 0;
	return NULL;
}

void latency_sort(const struct latency *l)
{
	for (size_t i = 0; i < strmap_len(&l->functions); i++)
		vec_sort(&latency_at(l, i)->durations, compare_durations);
}

void latency_release(struct latency *l)
{
	forget_threads(l);
	waits_free(l->waits);
	for (size_t i = 0; i < strmap_len(&l->functions); i++)
		if (latency_at(l, i))
			vec_release(&latency_at(l, i)->durations);
	strmap_release(&l->functions);
	cause_namer_release(&l->causes);
	buf_release(&l->text);
	vec_release(&l->in_run);
}
