#include "model/calltree.h"

/* The child of @parent for @f; that of nothing is the root. */
static struct callnode *descend(struct calltree *t, const struct callnode *parent,
				const struct function *f)
{
	struct callnode node = { .function = *f, .index = (uint32_t)t->nodes.len };
	const struct strmap_entry *entry;
	bool added;

	buf_clear(&t->key);
	if (parent) {
		node.parent = parent->index;
		node.depth = parent->depth + 1;
		buf_add(&t->key, &node.parent, sizeof(node.parent));
		list_add(&t->key, f->name);
		buf_put_str(&t->key, f->dso);
	}
	entry = t->key.failed ? NULL : strmap_intern(&t->index, buf_str(&t->key), &added);
	if (!entry || (added && !vec_push(&t->nodes, node)))
		return NULL;
	return &t->nodes.items[entry->index];
}

struct error *calltree_add(struct calltree *t, const pathvec *path, enum side side, double weight,
			   uint64_t samples)
{
	struct callnode *node = descend(t, NULL, &(struct function){ STR(""), STR("") });

	for (size_t i = 0; node; i++) {
		node->weight[side] += weight;
		node->variance += weight * weight / (double)samples;
		if (i == path->len)
			return NULL;
		node = descend(t, node, &path->items[i]);
	}
	return error_nomem();
}

struct error *calltree_add_view(struct calltree *t, const struct view *v)
{
	struct error *err = NULL;
	pathvec path = { 0 };

	for (size_t i = 0; !err && i < v->stacks.len; i++) {
		const struct stack *s = v->stacks.items[i];

		err = !view_path(v, s, &path) ?
			      error_nomem() :
			      calltree_add(t, &path, SIDE_TARGET, (double)view_weight(v, s->tally),
					   s->tally.samples);
	}
	vec_release(&path);
	return err;
}

/* A parent has a lower index than its children, so it is placed before them. */
static int compare_siblings(const void *pa, const void *pb)
{
	const struct callnode *a = pa, *b = pb;

	if (!a->depth || !b->depth)
		return COMPARE(a->depth, b->depth);
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return function_compare(&a->function, &b->function);
}

static int compare_places(const void *pa, const void *pb)
{
	const struct callnode *a = pa, *b = pb;
	int order = COMPARE(b->weight[SIDE_TARGET] > 0, a->weight[SIDE_TARGET] > 0);

	if (!order)
		order = COMPARE(a->start, b->start);
	return order ? order : COMPARE(a->depth, b->depth);
}

struct error *calltree_arrange(struct calltree *t)
{
	double *filled = calloc(t->nodes.len + 1, sizeof(*filled));

	if (!filled)
		return error_nomem();
	vec_sort(&t->nodes, compare_siblings);
	vec_for_each(node, &t->nodes) {
		if (!node->depth)
			continue;
		node->start = filled[node->index] = filled[node->parent];
		filled[node->parent] += node->weight[SIDE_TARGET];
	}
	vec_sort(&t->nodes, compare_places);
	free(filled);
	return NULL;
}

void calltree_release(struct calltree *t)
{
	vec_release(&t->nodes);
	strmap_release(&t->index);
	buf_release(&t->key);
}
