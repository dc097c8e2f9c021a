/*
 * Each native frame of CPython's loop gives way to the Python functions that it runs.
 * The rest of the interpreter is shown only below the innermost of them, and only where it
 * says more than that function's line does. Elsewhere it is how one function calls another.
 */
#include "symbols/runtime/frames.h"
#include "symbols/runtime/jit-rules.h"

static bool holds(const struct native_frame *frame, uint64_t anchor)
{
	return frame->low && frame->low <= anchor && anchor < frame->high;
}

static bool has_any(struct str function, const char *const *parts)
{
	while (*parts && !memmem(function.ptr, function.len, *parts, strlen(*parts)))
		parts++;
	return *parts;
}

/* Which of these a call goes through changes as its code gets hot. */
static bool only_passes_on(struct str function)
{
	static const char *const parts[] = {
		"ectorcall",	"PyObject_Call", "_MakeTpCall", "cfunction_call",
		"_PyEval_Eval", "_TAIL_CALL_",	 NULL
	};

	return has_any(function, parts);
}

/* Built-in functions and the collector. Adding numbers or making objects is what a line does. */
static bool is_work_of_its_own(struct str function)
{
	static const char *const parts[] = {
		"_impl", "builtin_", "sre_", "sort", "gc_collect", NULL
	};

	return has_any(function, parts);
}

/* Time in a nameless part of the interpreter must not go to a named one that called it. */
static void add_callees(struct splice *s, size_t count, struct str interpreter)
{
	const struct native_frame *frames = s->native.items;
	bool telling = false;
	size_t end = 0;

	for (; end < count && str_eq(frames[end].dso, interpreter); end++)
		telling |= is_work_of_its_own(frames[end].function);
	if (!frames[0].unnamed && (telling || end < count))
		end = 0;
	for (size_t i = end; i < count; i++)
		if (!str_eq(frames[i].dso, interpreter) ||
		    !(frames[i].unnamed || only_passes_on(frames[i].function)))
			splice_add(s, frames[i].addr);
}

static bool is_start_up(const struct native_frame *frame, struct str interpreter)
{
	static const char *const prefixes[] = { "python", "libc.", "libc-", "libpthread", "ld-" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (str_starts(frame->dso, prefixes[i]))
			return true;
	return str_eq(frame->dso, interpreter);
}

/* The stack starts at the outermost Python function, unless another program has called that. */
static void add_callers(struct splice *s, size_t from, struct str interpreter)
{
	size_t end = from;

	while (end < s->native.len && is_start_up(&s->native.items[end], interpreter))
		end++;
	if (end == s->native.len) {
		s->complete = true;
		return;
	}
	for (size_t i = from; i < s->native.len; i++)
		if (!str_eq(s->native.items[i].dso, interpreter))
			splice_add(s, s->native.items[i].addr);
}

/* The unwinder has not reached the loop, so some native frames are missing in between. */
static void add_apart(struct splice *s)
{
	s->complete = false;
	vec_for_each(frame, &s->native)
		splice_add(s, frame->addr);
	for (size_t i = s->places.len; i--;)
		splice_add(s, s->places.at[i]);
}

static void add_together(struct splice *s, size_t at)
{
	struct str interpreter = s->native.items[at].dso;
	size_t left = s->places.len;

	add_callees(s, at, interpreter);
	for (; left && at < s->native.len; at++) {
		const struct native_frame *frame = &s->native.items[at];

		if (!str_eq(frame->dso, interpreter))
			splice_add(s, frame->addr);
		while (left && holds(frame, s->anchors.at[left - 1]))
			splice_add(s, s->places.at[--left]);
	}
	if (!left) {
		add_callers(s, at, interpreter);
		return;
	}

	/* The copy of the native stack has ended. Python's own frames go on. */
	s->complete = s->anchors.at[0] && str_eq(vec_last(&s->native).dso, interpreter);
	while (left)
		splice_add(s, s->places.at[--left]);
}

void splice_python(struct splice *s)
{
	uint64_t innermost = s->anchors.at[s->anchors.len - 1];
	size_t at = 0;

	/* Who runs with -X perf has asked for those frames. */
	vec_for_each(frame, &s->native)
		if (is_python_trampoline(frame->function))
			return;
	while (at < s->native.len && !holds(&s->native.items[at], innermost))
		at++;
	if (at < s->native.len)
		add_together(s, at);
	else if (!s->complete || !innermost)
		add_apart(s);
}
