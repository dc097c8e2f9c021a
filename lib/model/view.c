#include "model/view.h"

enum { MARK_FOCUS = 1, MARK_IGNORE = 2, MARK_SUBJECT = 4 };

static void mark_functions(struct view *v)
{
	const struct selection *s = v->measured->selection;

	for (size_t i = 0; i < v->profile->functions.len; i++) {
		struct str name = v->profile->functions.items[i].name;

		if (!s->focus.text || pattern_matches(&s->focus, name.ptr))
			v->marks[i] |= MARK_FOCUS;
		if (pattern_matches(&s->ignore, name.ptr))
			v->marks[i] |= MARK_IGNORE;
		if (!v->subject || str_is(name, v->subject))
			v->marks[i] |= MARK_SUBJECT;
	}
}

static unsigned marks_of(const struct view *v, const struct stack *stack)
{
	unsigned marks = 0;

	for (uint32_t i = 0; i < stack->depth; i++)
		marks |= v->marks[stack->frames[i]];
	return marks;
}

bool view_admits(const struct view *v, const struct stack *stack)
{
	return stack->event == v->event && stack->tally.samples &&
	       (marks_of(v, stack) & (MARK_FOCUS | MARK_IGNORE)) == MARK_FOCUS;
}

bool view_is_subject(const struct view *v, uint32_t function)
{
	return v->marks[function] & MARK_SUBJECT;
}

struct error *view_lacks_subject(const struct view *v)
{
	const struct function *near = NULL;

	vec_for_each(f, &v->profile->functions)
		if (f->name.len > strlen(v->subject) && strstr(f->name.ptr, v->subject) &&
		    (!near || f->name.len < near->name.len ||
		     (f->name.len == near->name.len && function_compare(f, near) < 0)))
			near = f;
	return error_of(ERROR_NEGATIVE, "no stack has a function called '%s'%s%s", v->subject,
			near ? "; try " : "", near ? near->name.ptr : "");
}

struct error *view_open(struct view *v, const struct measured *m, const struct sampled_event *event)
{
	v->measured = m;
	v->profile = &m->profile;
	v->event = event;
	v->marks = calloc(v->profile->functions.len + 1, sizeof(*v->marks));
	if (!v->marks)
		return error_nomem();
	mark_functions(v);
	for (size_t i = 0; i < strmap_len(&v->profile->stacks); i++) {
		const struct stack *stack = profile_stack(v->profile, i);

		if (!view_admits(v, stack))
			continue;
		tally_add(&v->total, stack->tally);
		if (v->subject && !(marks_of(v, stack) & MARK_SUBJECT))
			continue;
		tally_add(&v->shown, stack->tally);
		v->raw |= stack->raw;
		if (!vec_push(&v->stacks, stack))
			return error_nomem();
	}
	return NULL;
}

void view_release(struct view *v)
{
	vec_release(&v->stacks);
	free(v->marks);
}

/* These have room. */
static void push_frame(const struct view *v, const struct stack *stack, size_t level, pathvec *path)
{
	path->items[path->len++] = *profile_frame(v->profile, stack, level);
}

static void push_label(struct str label, pathvec *path)
{
	path->items[path->len++] = (struct function){ label, STR("") };
}

static void push_callers(const struct view *v, const struct stack *stack, pathvec *path)
{
	size_t level = stack->depth;

	while (level && !view_is_subject(v, stack->frames[level - 1]))
		level--;
	while (level)
		push_frame(v, stack, --level, path);
}

static void push_libraries(const struct view *v, const struct stack *stack, pathvec *path)
{
	for (size_t level = 0; level < stack->depth; level++) {
		struct str dso = profile_frame(v->profile, stack, level)->dso;

		if (!str_eq(dso, vec_last(path).dso))
			path->items[path->len++] = (struct function){ dso, dso };
	}
}

struct str view_value(const struct stack *stack, size_t index)
{
	struct str value = stack_value(stack, index);

	return value.len ? value : STR(UNKNOWN_NAME);
}

/* The command is a level of every path, so it is none as a key. */
static bool is_label(const struct view *v, size_t key)
{
	return key < v->outer + (v->kind == VIEW_GROUPS) &&
	       !str_is(measured_key(v->measured, key), "comm");
}

size_t view_labels(const struct view *v)
{
	size_t count = 0;

	for (size_t key = 0; key <= v->outer; key++)
		count += is_label(v, key);
	return count;
}

bool view_path(const struct view *v, const struct stack *stack, pathvec *path)
{
	size_t level = 0;

	path->len = 0;
	if (!vec_reserve(path, (size_t)stack->depth + v->outer + 2))
		return false;
	if (v->kind == VIEW_CALLERS) {
		push_callers(v, stack, path);
		return true;
	}
	for (size_t key = 0; key <= v->outer; key++)
		if (is_label(v, key))
			push_label(view_value(stack, key), path);
	if (!v->event->summed || !str_is(stack->comm, UNKNOWN_NAME))
		push_label(stack->comm, path);
	if (v->kind == VIEW_LIBRARIES) {
		push_libraries(v, stack, path);
		return true;
	}
	while (level < stack->depth && !view_is_subject(v, stack->frames[level]))
		level++;
	while (level < stack->depth)
		push_frame(v, stack, level++, path);
	if (v->kind == VIEW_LINES && stack_value(stack, v->outer).len)
		push_label(stack_value(stack, v->outer), path);
	return true;
}

struct unit view_unit(const struct view *v)
{
	const char *name = v->by_samples || !v->event ? "" : v->event->name.ptr;
	struct unit unit = { .name = "samples" };

	if (view_is_timed(v))
		return unit_parse(STR("ns"));
	name = v->measured && v->measured->weight ? v->measured->weight : name;
	if (*name)
		memccpy(unit.name, name, '\0', sizeof(unit.name) - 1);
	return unit;
}

struct amount view_amount(const struct view *v, double weight)
{
	struct unit unit = view_unit(v);

	return unit_show(&unit, weight);
}
