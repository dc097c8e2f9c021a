#include "pt/emitter.h"

#include <inttypes.h>

#include "task/packed.h"

#define EVENT_NAME "instructions"

static const char *const gap_names[GAP_NO_MEMORY] = {
	[GAP_OVERFLOW] = "overflow",
	[GAP_LOST] = "lost",
	[GAP_BAD_PACKET] = "bad-packet",
	[GAP_UNMAPPED] = "unmapped",
	[GAP_NO_CODE] = "no-code",
	[GAP_NO_THREAD] = "no-thread",
	[GAP_BAD_INSTRUCTION] = "bad-instruction",
	[GAP_MISMATCH] = "mismatch",
	[GAP_UNSEEN_CALL] = "unseen-call",
	[GAP_ENDLESS] = "endless",
};

static const char *const branch_names[STEP_PAUSE] = {
	[STEP_JUMP] = "jump",
	[STEP_CALL] = "call",
	[STEP_CONDITIONAL] = "conditional",
	[STEP_INDIRECT_JUMP] = "indirect-jump",
	[STEP_INDIRECT_CALL] = "indirect-call",
	[STEP_RETURN] = "return",
	[STEP_FAR_JUMP] = "far-jump",
	[STEP_FAR_CALL] = "syscall",
	[STEP_FAR_RETURN] = "sysret",
	[STEP_VM_ENTRY] = "vm-entry",
	[STEP_INTERRUPT] = "interrupt",
	[STEP_ABORT] = "abort",
};

unsigned emitter_wants(enum decode_mode mode)
{
	const unsigned branches = ~STEP_BIT(STEP_PLAIN);

	switch (mode) {
	case DECODE_CALLS:
		return branches & ~STEP_BIT(STEP_JUMP) & ~STEP_BIT(STEP_CONDITIONAL);
	case DECODE_BRANCHES:
		return branches;
	case DECODE_SUMMARY:
		return 0;
	default:
		return ~0U;
	}
}

static struct error *pass(void *ctx, struct record *rec)
{
	struct emitter *s = ctx;

	if (rec->type == REC_SWITCHES && narrowing_is_set(&s->narrowing))
		return unpack_switches(rec, (struct sink){ pass, s });
	narrowing_apply(&s->narrowing, rec);
	if (s->setup || rec->type == REC_THREAD)
		TRY(traced_threads_apply(&s->threads, rec));
	if (rec->type == REC_EVENT && str_is(record_str(rec, F_NAME), EVENT_NAME))
		s->event_name_taken = true;
	return narrowing_keeps(&s->narrowing, rec) ? sink_put(s->next, rec) : NULL;
}

struct sink emitter_sink(struct emitter *s)
{
	return (struct sink){ pass, s };
}

static const char *sample_event(const struct emitter *s)
{
	return s->event_name_taken ? EVENT_NAME "-traced" : EVENT_NAME;
}

struct error *emitter_begin(struct emitter *s)
{
	if (s->opts->disassemble)
		TRY(disassembler_new(EM_X86_64, &s->disassembler));
	if (s->opts->mode != DECODE_SAMPLES)
		return NULL;
	record_init(&s->rec, REC_EVENT);
	record_set_text(&s->rec, F_NAME, sample_event(s));
	record_set_u64(&s->rec, F_PERIOD, s->opts->period);
	return sink_put(s->next, &s->rec);
}

static void set_id(struct record *rec, enum field f, int64_t id)
{
	if (id != NO_ID)
		record_set_i64(rec, f, id);
}

struct error *emitter_enter(struct emitter *s, const struct context *c, int64_t cpu, uint64_t time)
{
	struct traced_thread *t = traced_threads_get(&s->threads, c, cpu);

	if (!t)
		return error_nomem();
	if (!time && time_range_is_set(&s->narrowing.range))
		return error_new("the trace has no timestamps; leave out --time");
	s->thread = t;
	s->functions.context = c;
	t->time = MAX(t->time, time);
	narrowing_see(&s->narrowing, time);
	s->shows = narrowing_has_thread(&s->narrowing, t->tid) &&
		   narrowing_has_time(&s->narrowing, t->time) &&
		   (t->given || t->tid == NO_ID || !s->setup->only_given);

	record_init(&s->moment, REC_UNKNOWN);
	if (time)
		record_set_u64(&s->moment, F_TIME, t->time);
	set_id(&s->moment, F_CPU, cpu);
	set_id(&s->moment, F_PID, t->pid);
	set_id(&s->moment, F_TID, t->tid);
	return NULL;
}

/* The next stage may change a record, so each is made anew. */
static inline struct record *begin_record(struct emitter *s, enum record_type type, uint64_t ip)
{
	record_init(&s->rec, type);
	record_copy_field(&s->rec, &s->moment, F_TIME);
	record_copy_field(&s->rec, &s->moment, F_CPU);
	record_copy_field(&s->rec, &s->moment, F_PID);
	record_copy_field(&s->rec, &s->moment, F_TID);
	if (ip)
		record_set_u64(&s->rec, F_IP, ip);
	return &s->rec;
}

static struct error *put_insns(struct emitter *s, const struct step *step)
{
	const struct block *b = step->block;

	for (unsigned i = 0, at = 0; i < step->count; at += b->lengths[i++]) {
		struct record *rec = begin_record(s, REC_INSN, step->ip + at);

		if (s->disassembler) {
			buf_clear(&s->text);
			disassemble(s->disassembler, b->bits,
				    (struct str){ b->bytes + at, b->lengths[i] }, step->ip + at,
				    &s->text);
			TRY(buf_error(&s->text));
			record_set_str(rec, F_ASM, buf_str(&s->text));
		}
		TRY(sink_put(s->next, rec));
	}
	return NULL;
}

static struct error *put_sample(struct emitter *s, uint64_t ip)
{
	const struct callstack *calls = &s->thread->stack;
	struct record *rec = begin_record(s, REC_SAMPLE, ip);
	size_t len = 0, kernel = 0;

	if (!vec_reserve(&s->stack, calls->frames.len + 1))
		return error_nomem();
	for (size_t i = calls->hidden; i < calls->frames.len; i++)
		s->stack.items[len++] = calls->frames.items[i].resume;
	s->stack.items[len++] = ip;
	while (kernel < len &&
	       context_is_kernel(s->functions.context, s->stack.items[len - 1 - kernel]))
		kernel++;

	record_set_text(rec, F_EVENT, sample_event(s));
	record_set_u64(rec, F_PERIOD, s->opts->period);
	record_set_text(rec, F_MODE, kernel ? "kernel" : "user");
	record_set_addrs(rec, F_STACK, s->stack.items, len);
	if (kernel)
		record_set_u64(rec, F_KDEPTH, kernel);
	if (!callstack_is_whole(calls))
		record_set_u64(rec, F_TRUNCATED, 1);
	return sink_put(s->next, rec);
}

static inline struct error *put_samples(struct emitter *s, const struct step *step)
{
	uint64_t *since = &s->thread->since_sample;

	for (*since += step->count; unlikely(*since >= s->opts->period);) {
		*since -= s->opts->period;
		if (s->shows)
			TRY(put_sample(
				s, step->ip + block_offset(step->block,
							   step->count - 1U - (unsigned)*since)));
	}
	return NULL;
}

/* A way from one place to another. */
struct transfer {
	uint64_t from, to;
	const char *kind; /* NULL for a plain call or return */
};

static inline struct record *begin_transfer(struct emitter *s, enum record_type type,
					    const struct transfer *t)
{
	struct record *rec = begin_record(s, type, t->from);

	if (t->to)
		record_set_u64(rec, F_TARGET, t->to);
	record_set_text(rec, F_KIND, t->kind);
	return rec;
}

static struct error *put_call(struct emitter *s, const struct transfer *t, uint64_t resume)
{
	struct callstack *stack = &s->thread->stack;

	if (s->shows && s->opts->mode == DECODE_CALLS) {
		record_set_i64(begin_transfer(s, REC_CALL, t), F_DEPTH, callstack_depth(stack));
		TRY(sink_put(s->next, &s->rec));
	}
	return callstack_call(stack, resume, t->to, t->kind);
}

/* One for each of @count frames that have been left, so that calls and returns pair up. */
static struct error *put_returns(struct emitter *s, const struct transfer *t, size_t count)
{
	while (s->shows && s->opts->mode == DECODE_CALLS && count--) {
		struct record *rec = begin_transfer(s, REC_RETURN, t);

		record_set_i64(rec, F_DEPTH, callstack_depth(&s->thread->stack) + (int64_t)count);
		if (count)
			record_set_text(rec, F_KIND, "unwind");
		TRY(sink_put(s->next, rec));
	}
	return NULL;
}

static struct error *follow_transfer(struct emitter *s, const struct step *step, struct transfer t)
{
	struct callstack *stack = &s->thread->stack;
	uint64_t next = step->ip + (step->block ? step->block->size : 0);

	switch (step->kind) {
	case STEP_CALL:
	case STEP_INDIRECT_CALL:
		t.kind = NULL;
		return put_call(s, &t, next);
	case STEP_FAR_CALL:
	case STEP_INTERRUPT:
		return t.to ? put_call(s, &t, next) : NULL;
	case STEP_RETURN:
		t.kind = NULL;
		return put_returns(s, &t, callstack_return(stack, &s->functions, t.to));
	case STEP_FAR_RETURN:
		return put_returns(s, &t, callstack_far_return(stack, &s->functions, t.to));
	case STEP_INDIRECT_JUMP:
	case STEP_ABORT:
		t.kind = "unwind";
		return put_returns(s, &t, callstack_jump(stack, &s->functions, t.from, t.to));
	default:
		return NULL;
	}
}

static bool keeps_stacks(const struct emitter *s)
{
	return s->opts->mode == DECODE_CALLS || s->opts->mode == DECODE_SAMPLES;
}

static struct error *take_transfer(struct emitter *s, const struct step *step)
{
	const struct block *b = step->block;
	struct transfer t = { step->ip, step->target, branch_names[step->kind] };

	if (b)
		t.from += b->size - b->lengths[b->count - 1];
	if (keeps_stacks(s))
		return follow_transfer(s, step, t);
	if (s->opts->mode == DECODE_BRANCHES && s->shows)
		return sink_put(s->next, begin_transfer(s, REC_BRANCH, &t));
	return NULL;
}

static struct error *take_resume(struct emitter *s, uint64_t ip)
{
	struct transfer t = { s->thread->stack.paused_at, ip, "resume" };
	bool signal;
	size_t left = callstack_resume(&s->thread->stack, &s->functions, ip, &signal);

	if (!signal)
		return put_returns(s, &t, left);
	t.kind = "signal";
	return put_call(s, &t, t.from);
}

/* Says once for each file why its code is missing. */
static void explain_no_code(struct emitter *s, uint64_t ip)
{
	struct window w;

	if (graph_window(s->functions.graph, s->functions.context, ip, &w) != GAP_NO_CODE)
		return;
	diag_error(s->opts->diag, w.code->why_not);
	w.code->why_not = NULL;
}

/* Where only the kernel's code could not be followed, the walk resumes as the kernel is left. */
static bool is_within_kernel(const struct emitter *s, const struct step *gap)
{
	enum gap_reason reason = gap->count;

	return reason != GAP_OVERFLOW && reason != GAP_LOST && reason != GAP_BAD_PACKET &&
	       context_is_kernel(s->functions.context, gap->ip);
}

static struct error *take_gap(struct emitter *s, const struct step *step)
{
	enum gap_reason reason = step->count;
	struct record *rec;

	if (is_within_kernel(s, step))
		callstack_forget_kernel(&s->thread->stack, s->functions.context);
	else
		callstack_forget(&s->thread->stack);
	if (!s->shows || s->thread->last_gap == reason)
		return NULL;
	s->thread->last_gap = reason;
	s->gaps[reason]++;
	if (reason == GAP_NO_CODE)
		explain_no_code(s, step->ip);
	rec = begin_record(s, REC_GAP, step->ip);
	record_set_text(rec, F_REASON, gap_names[reason]);
	record_set_u64(rec, F_OFFSET, step->target);
	return sink_put(s->next, rec);
}

static struct error *take_marker(struct emitter *s, const struct step *step)
{
	struct traced_thread *t = s->thread;

	switch (step->kind) {
	case STEP_PAUSE:
		t->stack.paused_at = step->ip;
		return NULL;
	case STEP_RESUME:
		return keeps_stacks(s) ? take_resume(s, step->ip) : NULL;
	case STEP_GAP:
		return take_gap(s, step);
	case STEP_COUNT:
		t->instructions += s->shows ? step->target : 0;
		t->last_gap = GAP_NONE;
		return NULL;
	default:
		return take_transfer(s, step);
	}
}

struct error *emitter_steps(struct emitter *s, const struct step **next, const struct step *end)
{
	const unsigned local = s->opts->mode == DECODE_BRANCHES ? 0 : ~emitter_wants(DECODE_CALLS);
	const bool samples = s->opts->mode == DECODE_SAMPLES;
	const bool insns = s->opts->mode == DECODE_INSNS && s->shows;
	const struct step *step;

	for (step = *next; step < end && step->kind != STEP_WHEN; step++) {
		if (!step->block) {
			TRY(take_marker(s, step));
			continue;
		}
		if (samples)
			TRY(put_samples(s, step));
		else if (insns)
			TRY(put_insns(s, step));
		if (!(local & STEP_BIT(step->kind)))
			TRY(take_transfer(s, step));
	}
	*next = step;
	return NULL;
}

static struct error *put_counts(struct emitter *s)
{
	traced_threads_sort(&s->threads);
	vec_for_each(entry, &s->threads.all) {
		const struct traced_thread *t = *entry;

		if (!narrowing_has_thread(&s->narrowing, t->tid) || !(t->instructions || t->given))
			continue;
		record_init(&s->rec, REC_COUNT);
		record_set_text(&s->rec, F_EVENT, EVENT_NAME);
		record_set_u64(&s->rec, F_VALUE, t->instructions);
		set_id(&s->rec, F_CPU, t->tid == NO_ID ? t->cpu : NO_ID);
		set_id(&s->rec, F_PID, t->pid);
		set_id(&s->rec, F_TID, t->tid);
		TRY(sink_put(s->next, &s->rec));
	}
	return NULL;
}

static void mention_gaps(struct emitter *s)
{
	buf_clear(&s->text);
	for (size_t i = 0; i < ARRAY_SIZE(s->gaps); i++)
		if (s->gaps[i])
			buf_printf(&s->text, "%s%" PRIu64 " %s", s->text.len ? ", " : "",
				   s->gaps[i], gap_names[i]);
	if (s->text.len)
		diag_say(s->opts->diag, "the trace has gaps (%s); pdecode(1) explains the reasons",
			 buf_cstr(&s->text));
}

struct error *emitter_end(struct emitter *s)
{
	mention_gaps(s);
	return s->opts->mode == DECODE_SUMMARY ? put_counts(s) : NULL;
}

void emitter_release(struct emitter *s)
{
	traced_threads_release(&s->threads);
	disassembler_free(s->disassembler);
	buf_release(&s->text);
	vec_release(&s->stack);
}
