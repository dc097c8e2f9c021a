#include "capture/latency/calls.h"

/* Above every thread's ID. */
#define FIRST_FIBER_KEY (UINT64_C(1) << 32)

struct probed_call {
	struct timed_function *function;
	uint64_t position; /* of its return address; a caller's is greater */
	uint64_t returns_to;
	bool covered, loops;
};

typedef VEC(struct probed_call) call_stack;

/* A hit, and what it is a hit of. */
struct call_step {
	struct call_pairer *pairer;
	const struct record *carrier;
	const struct probe_hit *hit;
	uint64_t fiber, position;
	call_stack *stack;
};

static struct error *put_record(const struct call_step *s, enum record_type type,
				const struct probed_call *call)
{
	static const enum field copied[] = { F_TIME, F_CPU, F_PID, F_TID };
	struct record rec;

	record_init(&rec, type);
	for (size_t i = 0; i < ARRAY_SIZE(copied); i++)
		record_copy_field(&rec, s->carrier, copied[i]);
	if (type == REC_CALL)
		record_set_u64(&rec, F_TARGET, s->hit->ip);
	record_set_i64(&rec, F_DEPTH, call - s->stack->items);
	record_set_text(&rec, F_KIND, "probe");
	if (s->fiber)
		record_set_u64(&rec, F_FIBER, s->fiber);
	record_set_text(&rec, type == REC_CALL ? F_TSYM : F_SYM, call->function->name);
	return sink_put(s->pairer->out, &rec);
}

/* The calls whose return address lay below @position have been left. */
static struct probed_call *unwind_to(call_stack *stack, uint64_t position)
{
	while (stack->len && vec_last(stack).position < position)
		stack->len--;
	return stack->len && vec_last(stack).position == position ? &vec_last(stack) : NULL;
}

/* Several end at once where one has jumped to the next. */
static struct error *put_returns(const struct call_step *s, uint64_t position)
{
	for (struct probed_call *call; (call = unwind_to(s->stack, position)); s->stack->len--)
		TRY(put_record(s, REC_RETURN, call));
	return NULL;
}

static struct error *enter(const struct call_step *s, struct timed_function *f, bool covered)
{
	struct probed_call *last = unwind_to(s->stack, s->position);

	if (last && last->returns_to == s->hit->top && last->function == f && last->loops) {
		last->loops = false;
		return NULL;
	}

	/* Had the last returned, we would have seen it; so unless it jumped here, it was left. */
	if (last && !(last->returns_to == s->hit->top && last->function != f &&
		      last->function->jumps_out && last->covered))
		unwind_to(s->stack, s->position + 1);
	if (!vec_push(s->stack,
		      (struct probed_call){ f, s->position, s->hit->top, covered, false }))
		return error_nomem();
	f->calls++;
	return put_record(s, REC_CALL, &vec_last(s->stack));
}

static struct error *step(const struct call_step *s, const struct probe_site *site, bool covered)
{
	uint64_t popped = s->position - sizeof(uint64_t);
	struct probed_call *last = unwind_to(s->stack, popped);

	if (last && last->returns_to == s->hit->ip)
		TRY(put_returns(s, popped));
	if (site->roles & SITE_ENTRY)
		TRY(enter(s, site->function, covered));
	last = unwind_to(s->stack, s->position);
	if (!last || last->returns_to != s->hit->top)
		return NULL;
	last->loops |= site->roles & SITE_LOOP;
	return site->roles & SITE_RETURN ? put_returns(s, s->position) : NULL;
}

/* A goroutine moves from thread to thread, and its stack from place to place. */
static struct error *follow_goroutine(struct call_step *s)
{
	const uint64_t key[] = { (uint64_t)record_i64(s->carrier, F_PID), s->hit->goroutine };
	const struct strmap_entry *entry;

	if (s->hit->stack_end - s->hit->sp > GIB)
		return NULL;
	entry = strmap_intern(&s->pairer->goroutines, STRMAP_KEY(key), NULL);
	if (!entry)
		return error_nomem();
	s->fiber = entry->index + UINT64_C(1);
	s->position = 2 * GIB - (s->hit->stack_end - s->hit->sp);
	return NULL;
}

struct error *calls_take_hit(struct call_pairer *c, const struct record *carrier,
			     const struct probe_site *site, const struct probe_hit *hit,
			     bool covered)
{
	struct call_step s = { c, carrier, hit, .position = hit->sp };
	uint64_t key;

	if (hit->stack_end)
		TRY(follow_goroutine(&s));
	key = s.fiber ? FIRST_FIBER_KEY + s.fiber : (uint32_t)record_i64(carrier, F_TID);
	s.stack = idmap_value(&c->stacks, key, sizeof(*s.stack));
	return s.stack ? step(&s, site, covered) : error_nomem();
}

static void free_stack(call_stack *stack)
{
	if (stack)
		vec_release(stack);
	free(stack);
}

void calls_forget_thread(struct call_pairer *c, int64_t tid)
{
	free_stack(idmap_remove(&c->stacks, (uint32_t)tid));
}

void calls_forget_all(struct call_pairer *c)
{
	idmap_for_each(slot, &c->stacks)
		free_stack(slot->value);
	idmap_release(&c->stacks);
}

void calls_release(struct call_pairer *c)
{
	calls_forget_all(c);
	strmap_release(&c->goroutines);
}
