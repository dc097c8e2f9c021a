#include "pt/callstack.h"

enum { VISITS_MAX = 32 }; /* for one frame */

#define NOT_FOUND SIZE_MAX

/* Chains are kept as the values of an idmap: odd, so never NULL, and never this. */
#define SEVERAL_CHAINS ((void *)2)

static void *chain_value(uint64_t chain)
{
	return (void *)(uintptr_t)(chain | 1);
}

static void forget_outer_half(struct callstack *s)
{
	const size_t half = FRAMES_MAX / 2;

	s->frames.len -= half;
	memmove(s->frames.items, s->frames.items + half, s->frames.len * sizeof(*s->frames.items));
	s->hidden -= MIN(s->hidden, half);
	s->base += (int64_t)half;
	s->rooted = false;

	vec_for_each(frame, &s->frames)
		frame->visits = 0;
	s->visits.len = 0;
}

static bool note_chain(struct callstack *s, const struct call_frame *frame)
{
	const void *known = idmap_get(&s->chains, frame->callee);

	if (likely(known == SEVERAL_CHAINS || known == chain_value(frame->chain)) || s->adrift)
		return true;
	return idmap_put(&s->chains, frame->callee,
			 known ? SEVERAL_CHAINS : chain_value(frame->chain));
}

struct error *callstack_call(struct callstack *s, uint64_t resume, uint64_t callee, bool far)
{
	struct call_frame frame = { .resume = resume, .callee = callee, .far = far };

	if (unlikely(s->frames.len == FRAMES_MAX))
		forget_outer_half(s);
	frame.chain = hash_u64(resume + (s->frames.len ? vec_last(&s->frames).chain : 0));
	frame.visits = (uint32_t)s->visits.len;
	return vec_push(&s->frames, frame) && note_chain(s, &frame) ? NULL : error_nomem();
}

/* Leaves the frame @index and those inside it. */
static size_t leave(struct callstack *s, size_t index)
{
	size_t count = s->frames.len - index;

	if (count)
		s->visits.len = s->frames.items[index].visits;
	s->frames.len = index;
	return count;
}

/* Where the visits of the function that makes the call @index begin. */
static size_t first_visit(const struct callstack *s, size_t index)
{
	return index ? s->frames.items[index - 1].visits : 0;
}

static bool has_visit(const struct callstack *s, size_t first, size_t end, uint64_t addr)
{
	while (end > first)
		if (s->visits.items[--end] == addr)
			return true;
	return false;
}

/* Any return may be that of setjmp. Without room, a longjmp picks the innermost candidate. */
static void note_visit(struct callstack *s, uint64_t addr)
{
	size_t first = first_visit(s, s->frames.len);

	if (s->visits.len - first < VISITS_MAX && !has_visit(s, first, s->visits.len, addr))
		(void)vec_push(&s->visits, addr);
}

static size_t find_resume(const struct callstack *s, uint64_t addr)
{
	for (size_t i = s->frames.len; i > s->hidden; i--)
		if (s->frames.items[i - 1].resume == addr)
			return i - 1;
	return NOT_FOUND;
}

/* A call that never returns may be the last instruction of its function. */
static bool is_made_by(const struct call_frame *frame, struct extent function)
{
	return extent_holds(function, frame->resume - !frame->far);
}

/* The call that @function was making when it was suspended; it goes on at @addr. */
static size_t find_caller(const struct callstack *s, struct extent function, uint64_t addr)
{
	size_t innermost = NOT_FOUND, candidates = 0;

	for (size_t i = s->frames.len; i-- > s->hidden;) {
		if (!is_made_by(&s->frames.items[i], function))
			continue;
		if (has_visit(s, first_visit(s, i), s->frames.items[i].visits, addr))
			return i;
		if (!candidates++)
			innermost = i;
	}

	/* A function that recurses may have called setjmp in a frame that is out of sight. */
	return candidates > 1 && !callstack_is_whole(s) ? NOT_FOUND : innermost;
}

/* Control has gone where the frames in sight do not lead. Only the first such stack is kept. */
static void hide(struct callstack *s)
{
	if (s->adrift)
		s->drift += (int64_t)leave(s, s->hidden);
	s->hidden = s->frames.len;
	s->adrift = true;
	s->paused_at = 0;
}

void callstack_forget(struct callstack *s)
{
	int64_t depth = callstack_depth(s);

	callstack_release(s);
	s->base = depth;
}

void callstack_forget_kernel(struct callstack *s, const struct context *c)
{
	size_t index = s->frames.len;

	while (index > s->hidden && context_is_kernel(c, s->frames.items[index - 1].resume))
		index--;
	s->drift += (int64_t)leave(s, index);
	hide(s);
}

/* With no frame in sight, control is at @addr: is that in one of the hidden ones? */
static void regain(struct callstack *s, struct functions *f, uint64_t addr)
{
	struct extent function = function_at(f, addr);
	size_t index = s->frames.len;

	while (index && !is_made_by(&s->frames.items[index - 1], function) &&
	       s->frames.items[index - 1].resume != addr)
		index--;
	if (!index--)
		return;
	if (index && idmap_get(&s->chains, s->frames.items[index - 1].callee) !=
			     chain_value(s->frames.items[index - 1].chain))
		return;
	leave(s, index);
	s->hidden = 0;
	s->drift = 0;
	s->adrift = false;
}

/* Returns from a function whose call was not seen. */
static size_t return_beyond(struct callstack *s, struct functions *f, uint64_t to)
{
	if (s->adrift) {
		s->drift--;
		regain(s, f, to);
	} else {
		s->base--;
		s->visits.len = 0;
		s->rooted = false;
	}
	return 1;
}

/* A return that matches no call: a retpoline, the end of an unwinder, or another stack. */
static size_t return_elsewhere(struct callstack *s, struct functions *f, uint64_t to)
{
	struct extent function = function_at(f, to);
	size_t index;

	if (!function.end || function.start == to)
		return leave(s, s->frames.len - 1);
	index = find_caller(s, function, to);
	if (index != NOT_FOUND)
		return leave(s, index);
	leave(s, s->frames.len - 1);
	hide(s);
	regain(s, f, to);
	return 1;
}

size_t callstack_return(struct callstack *s, struct functions *f, uint64_t to)
{
	size_t index, count;

	if (unlikely(s->frames.len == s->hidden))
		return return_beyond(s, f, to);

	/* A signal handler returns to a stub; its frame ends with that stub's system call. */
	if (unlikely(vec_last(&s->frames).far))
		return 0;
	index = to ? find_resume(s, to) : s->frames.len - 1;
	if (unlikely(index == NOT_FOUND))
		return return_elsewhere(s, f, to);
	count = leave(s, index);
	note_visit(s, to);
	return count;
}

size_t callstack_far_return(struct callstack *s, struct functions *f, uint64_t to)
{
	size_t index = find_resume(s, to);

	if (index != NOT_FOUND)
		return leave(s, index);
	if (is_program_entry(f, to)) {
		callstack_restart(s);
		return 0;
	}
	for (index = s->frames.len; index > s->hidden; index--)
		if (s->frames.items[index - 1].far) /* stays, if this delivers a signal */
			return leave(s, to && function_at(f, to).start == to ? index : index - 1);
	if (s->adrift && s->frames.len == s->hidden)
		regain(s, f, to);
	return 0;
}

size_t callstack_jump(struct callstack *s, struct functions *f, uint64_t from, uint64_t to)
{
	struct extent function = function_at(f, to);
	size_t index;

	/* Neither a tail call nor a switch changes the return addresses. */
	if (!function.end || function.start == to || extent_holds(function, from))
		return 0;
	index = find_caller(s, function, to);
	if (index != NOT_FOUND)
		return leave(s, index);

	/* Of a whole stack, this is a function's cold part. Else it may be a frame out of sight. */
	if (s->adrift) {
		hide(s);
		regain(s, f, to);
	} else if (!s->rooted) {
		callstack_forget(s);
	}
	return 0;
}

size_t callstack_resume(struct callstack *s, struct functions *f, uint64_t to, bool *signal)
{
	uint64_t expected = s->paused_at;
	struct extent function;
	size_t index;

	*signal = false;
	s->paused_at = 0;
	if (to == expected)
		return 0;
	index = find_resume(s, to);
	if (index != NOT_FOUND)
		return leave(s, index);
	if (is_program_entry(f, to)) {
		callstack_restart(s);
		return 0;
	}
	function = function_at(f, to);
	*signal = expected && function.start == to;
	if (*signal || extent_holds(function, expected)) /* such as a restarted system call */
		return 0;

	/* The kernel may have restarted the system call that a signal interrupted. */
	index = find_caller(s, function, to);
	if (index != NOT_FOUND && s->frames.items[index].far)
		return leave(s, index);
	if (expected) /* the thread has run on where it was not traced */
		callstack_forget(s);
	else if (s->adrift && s->frames.len == s->hidden)
		regain(s, f, to);
	return 0;
}

void callstack_restart(struct callstack *s)
{
	callstack_release(s);
	s->rooted = true;
}

struct error *callstack_inherit(struct callstack *child, const struct callstack *parent)
{
	child->rooted = callstack_is_whole(parent);
	child->base = parent->base + parent->drift + (int64_t)parent->hidden;
	child->paused_at = parent->paused_at;
	for (size_t i = parent->hidden; i < parent->frames.len; i++) {
		const struct call_frame *frame = &parent->frames.items[i];

		TRY(callstack_call(child, frame->resume, frame->callee, frame->far));
	}
	return NULL;
}

void callstack_release(struct callstack *s)
{
	vec_release(&s->frames);
	vec_release(&s->visits);
	idmap_release(&s->chains);
	*s = (struct callstack){ 0 };
}
