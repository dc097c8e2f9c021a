#include "model/hotspots.h"

#include "stream/system-frame.h"

/* Recursion counts once towards the total. */
static void charge(struct hotspot *row, const struct stack *stack, bool is_self)
{
	if (is_self)
		tally_add(&row->self, stack->tally);
	if (row->last != stack)
		tally_add(&row->total, stack->tally);
	row->last = stack;
}

static struct str key_of(struct hotspots *h, const struct view *v, const struct stack *stack,
			 struct str name, struct str place)
{
	buf_clear(&h->key);
	for (size_t i = 0; i < v->outer; i++)
		list_add(&h->key, stack_value(stack, i));
	list_add(&h->key, name);
	buf_put_str(&h->key, place);
	return buf_str(&h->key);
}

static bool charge_named(struct hotspots *h, const struct view *v, struct str name,
			 struct str place, const struct stack *stack, bool is_self)
{
	bool added;
	const struct strmap_entry *entry =
		strmap_intern(&h->index, key_of(h, v, stack, name, place), &added);

	if (!entry || h->key.failed ||
	    (added && !vec_push(&h->rows, (struct hotspot){ .name = name, .place = place })))
		return false;
	charge(&h->rows.items[entry->index], stack, is_self);
	return true;
}

/* This is the usual view, so it goes by index and hashes nothing. */
static bool charge_functions(struct hotspots *h, const struct view *v)
{
	size_t kept = 0;

	vec_for_each(f, &v->profile->functions)
		if (!vec_push(&h->rows, (struct hotspot){ .name = f->name, .place = f->dso }))
			return false;
	if (!h->rows.len)
		return true;
	vec_for_each(it, &v->stacks)
		for (uint32_t i = 0; i < (*it)->depth; i++)
			charge(&h->rows.items[(*it)->frames[i]], *it, i == (*it)->self);
	vec_for_each(row, &h->rows)
		if (row->total.samples)
			h->rows.items[kept++] = *row;
	h->rows.len = kept;
	return true;
}

static bool charge_frame(struct hotspots *h, const struct view *v, const struct stack *s,
			 uint32_t level)
{
	const struct function *f = profile_frame(v->profile, s, level);
	bool is_self = level == s->self;

	if (v->kind == VIEW_LIBRARIES)
		return charge_named(h, v, f->dso, STR(""), s, is_self);
	if (v->kind == VIEW_FUNCTIONS)
		return charge_named(h, v, f->name, f->dso, s, is_self);
	if (!view_is_subject(v, s->frames[level]))
		return true;
	if (v->kind == VIEW_CALLERS && !level)
		return charge_named(h, v, STR("[root]"), STR(""), s, is_self);
	if (v->kind == VIEW_CALLEES && level + 1 == s->depth)
		return charge_named(h, v, STR("[self]"), STR(""), s, is_self);
	if (v->kind == VIEW_CALLEES)
		is_self = level + 1 == s->self;
	f = profile_frame(v->profile, s, v->kind == VIEW_CALLERS ? level - 1 : level + 1);
	return charge_named(h, v, f->name, f->dso, s, is_self);
}

/* The line of a wait is in the program's own code, if there is any. */
static struct str function_of_line(const struct view *v, const struct stack *s)
{
	for (uint32_t level = s->self + 1; s->activity != ACTIVITY_RUNNING && level--;) {
		const struct function *f = profile_frame(v->profile, s, level);

		if (!frame_is_system(f->name, f->dso))
			return f->name;
	}
	return profile_frame(v->profile, s, s->self)->name;
}

static bool charge_stack(struct hotspots *h, const struct view *v, const struct stack *s)
{
	struct str group = view_value(s, v->outer);

	if (v->kind == VIEW_LINES)
		return charge_named(h, v, group, function_of_line(v, s), s, true);
	if (v->kind == VIEW_GROUPS)
		return charge_named(h, v, group, STR(""), s, true);
	for (uint32_t level = 0; level < s->depth; level++)
		if (!charge_frame(h, v, s, level))
			return false;
	return true;
}

/* A thread that changed its name goes by that of its heaviest stack. */
static bool name_threads(struct hotspots *h, const struct view *v)
{
	vec_for_each(it, &v->stacks) {
		const struct stack *s = *it;
		const struct strmap_entry *entry;
		struct hotspot *row;
		int order;

		entry = strmap_find(&h->index, key_of(h, v, s, view_value(s, v->outer), STR("")));
		if (!entry)
			return false;
		row = &h->rows.items[entry->index];
		order = COMPARE(s->tally.period, row->last->tally.period);
		if (order > 0 || (!order && str_compare(s->comm, row->last->comm) < 0))
			row->last = s;
		row->place = row->last->comm;
	}
	return true;
}

static int compare_rows(const void *pa, const void *pb, void *view)
{
	const struct hotspot *a = pa, *b = pb;
	const struct view *v = view;
	int self = COMPARE(view_weight(v, b->self), view_weight(v, a->self));
	int total = COMPARE(view_weight(v, b->total), view_weight(v, a->total));
	int order = v->by_total ? (total ? total : self) : (self ? self : total);

	if (!order)
		order = COMPARE(dso_is_kernel(a->place), dso_is_kernel(b->place));
	if (!order)
		order = str_compare(a->name, b->name);
	if (!order)
		order = str_compare(a->place, b->place);
	return order || !v->outer ? order : str_compare(a->last->group, b->last->group);
}

struct error *hotspots_find(struct hotspots *h, const struct view *v)
{
	struct str key = measured_key(v->measured, v->outer);
	bool ok = true;

	if (v->kind == VIEW_FUNCTIONS && !v->outer)
		ok = charge_functions(h, v);
	else
		vec_for_each(it, &v->stacks)
			ok = ok && charge_stack(h, v, *it);
	if (ok && v->kind == VIEW_GROUPS && (str_is(key, "tid") || str_is(key, "pid")))
		ok = name_threads(h, v);
	if (!ok)
		return error_nomem();
	if (h->rows.len)
		qsort_r(h->rows.items, h->rows.len, sizeof(*h->rows.items), compare_rows,
			(void *)v);
	return NULL;
}

void hotspots_release(struct hotspots *h)
{
	vec_release(&h->rows);
	strmap_release(&h->index);
	buf_release(&h->key);
}
