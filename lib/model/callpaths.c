#include "model/callpaths.h"

static bool intern_function(struct callpaths *p, const struct function *f, uint32_t *id)
{
	const struct strmap_entry *entry;
	bool added;

	buf_clear(&p->key);
	list_add(&p->key, f->name);
	buf_put_str(&p->key, f->dso);
	entry = p->key.failed ? NULL : strmap_intern(&p->index, buf_str(&p->key), &added);
	if (!entry)
		return false;
	*id = entry->index;
	return !added || vec_push(&p->functions, (struct path_function){ .function = *f });
}

struct error *callpaths_add(struct callpaths *p, const pathvec *path, enum side side, double weight,
			    uint64_t samples)
{
	uint32_t *frames = arena_calloc(&p->index.arena, path->len + 1, sizeof(*frames));
	const struct callpath added = {
		.frames = frames,
		.depth = (uint32_t)path->len,
		.index = (uint32_t)p->all.len,
		.side = side,
		.weight = weight,
		.variance = weight * weight / (double)samples,
	};
	bool ok = frames;

	for (size_t i = 0; ok && i < path->len; i++)
		ok = intern_function(p, &path->items[i], &frames[i]);
	return ok && vec_push(&p->all, added) ? NULL : error_nomem();
}

struct error *callpaths_add_view(struct callpaths *p, const struct view *v)
{
	struct error *err = NULL;
	pathvec path = { 0 };

	for (size_t i = 0; !err && i < v->stacks.len; i++) {
		const struct stack *s = v->stacks.items[i];

		err = !view_path(v, s, &path) ?
			      error_nomem() :
			      callpaths_add(p, &path, SIDE_TARGET, (double)view_weight(v, s->tally),
					    s->tally.samples);
		if (!err && (v->kind == VIEW_FUNCTIONS || v->kind == VIEW_GROUPS))
			vec_last(&p->all).below = s->depth - 1 - s->self;
	}
	vec_release(&path);
	return err;
}

void callpaths_release(struct callpaths *p)
{
	vec_release(&p->functions);
	vec_release(&p->all);
	strmap_release(&p->index);
	buf_release(&p->key);
}
