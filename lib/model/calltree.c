#include "model/calltree.h"

enum { CYCLE_MAX = 32 }; /* functions in a recursion that is folded */

/* Marks a frame that stands for several turns of a recursion. */
#define FOLDED (UINT32_C(1) << 31)

/* A node in the making, and the paths that go through it. */
struct branch {
	struct callnode node;
	struct callpath *paths;
	size_t count;
};

typedef VEC(struct branch) branchvec;

struct tree_builder {
	struct calltree *tree;
	const struct callpaths *source;
	VEC(struct callpath) paths; /* as the tree wants them, sorted */
	struct arena arena;
	double least;
};

/* Less will do for a function that the comparison found to have gone the same way. */
int sigmas_needed(const struct path_function *f, double change)
{
	return f && change * f->trend > 0 ? 1 : 3;
}

double callnode_change(const struct callnode *node)
{
	double change = node->weight[SIDE_TARGET] - node->weight[SIDE_BASE];
	double sigmas = sigmas_needed(node->f, change);

	return change * change > sigmas * sigmas * node->variance ? change : 0;
}

static bool ends_in_repeat(const uint32_t *end, uint32_t period)
{
	for (const uint32_t *at = end - period; at < end; at++)
		if ((*at ^ *(at - period)) & ~FOLDED)
			return false;
	return true;
}

/* "a b a b a c" becomes "a b a c", so a stack keeps each of its functions and each call. */
static uint32_t fold_recursion(uint32_t *frames, uint32_t depth)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < depth; i++) {
		frames[kept++] = frames[i];
		for (uint32_t period = 1; period <= MIN(kept / 2, CYCLE_MAX); period++) {
			if (ends_in_repeat(frames + kept, period)) {
				kept -= period;
				frames[kept - period] |= FOLDED;
				break;
			}
		}
	}
	return kept;
}

static bool reshape(struct tree_builder *g, struct callpath *path)
{
	const struct calltree *t = g->tree;
	uint32_t labels = (uint32_t)MIN(t->labels, path->depth);
	uint32_t *frames = arena_calloc(&g->arena, path->depth + 1, sizeof(*frames));

	if (!frames)
		return false;
	path->depth -= t->reverse ? path->below : 0;
	for (uint32_t i = 0; i < path->depth; i++)
		frames[i] =
			path->frames[t->reverse && i >= labels ? path->depth - 1 - i + labels : i];
	path->frames = frames;
	if (t->fold_recursion)
		path->depth = labels + fold_recursion(frames + labels, path->depth - labels);
	return true;
}

static int compare_paths(const void *pa, const void *pb)
{
	const struct callpath *a = pa, *b = pb;

	for (uint32_t i = 0; i < MIN(a->depth, b->depth); i++)
		if ((a->frames[i] ^ b->frames[i]) & ~FOLDED)
			return COMPARE(a->frames[i] & ~FOLDED, b->frames[i] & ~FOLDED);
	return COMPARE(a->depth, b->depth);
}

static void weigh(struct branch *b, const struct callpath *path)
{
	struct callnode *node = &b->node;

	node->weight[path->side] += path->weight;
	node->variance += path->variance;
	if (path->depth == node->depth)
		node->self[path->side] += path->weight;
	node->recursive |= node->depth && path->frames[node->depth - 1] & FOLDED;
	b->count++;
}

/* Lists the children of @parent that are heavy enough. */
static bool find_children(const struct tree_builder *g, const struct branch *parent,
			  branchvec *children)
{
	struct callpath *path = parent->paths, *end = path + parent->count;
	uint32_t level = parent->node.depth;

	while (path < end && path->depth == level)
		path++;
	while (path < end) {
		uint32_t id = path->frames[level] & ~FOLDED;
		struct branch b = { .node = { &g->source->functions.items[id], .depth = level + 1 },
				    .paths = path };

		while (path < end && (path->frames[level] & ~FOLDED) == id)
			weigh(&b, path++);
		if (b.node.weight[SIDE_TARGET] > 0 && b.node.weight[SIDE_TARGET] >= g->least &&
		    !vec_push(children, b))
			return false;
	}
	return true;
}

static int compare_siblings(const void *pa, const void *pb, void *tree)
{
	const struct callnode *a = pa, *b = pb;
	enum sibling_order by = ((const struct calltree *)tree)->order;
	int order = by == SIBLINGS_BY_CHANGE ? COMPARE(callnode_change(b), callnode_change(a)) : 0;

	if (!order && by != SIBLINGS_BY_NAME)
		order = COMPARE(b->weight[SIDE_TARGET], a->weight[SIDE_TARGET]);
	return order ? order : function_compare(&a->f->function, &b->f->function);
}

/* Adds @b and all below it, and gives up once there are too many. False when memory runs out. */
static bool add_branch(struct tree_builder *g, const struct branch *b)
{
	struct calltree *t = g->tree;
	size_t index = t->nodes.len;
	double start = b->node.start;
	branchvec children = { 0 };
	bool ok = vec_push(&t->nodes, b->node) && find_children(g, b, &children);

	if (children.len && b->node.depth == CALLTREE_DEPTH_MAX) {
		t->too_deep = true;
		children.len = 0;
	}
	if (children.len)
		qsort_r(children.items, children.len, sizeof(*b), compare_siblings, t);
	for (size_t i = 0; ok && i < children.len && t->nodes.len <= t->most; i++) {
		children.items[i].node.start = start;
		start += children.items[i].node.weight[SIDE_TARGET];
		ok = add_branch(g, &children.items[i]);
	}
	if (ok)
		t->nodes.items[index].end = (uint32_t)t->nodes.len;
	vec_release(&children);
	return ok;
}

static bool build(struct tree_builder *g)
{
	struct calltree *t = g->tree;
	struct branch root = { 0 };

	vec_for_each(path, &g->source->all)
		if (!vec_push(&g->paths, *path) ||
		    ((t->reverse || t->fold_recursion) && !reshape(g, &vec_last(&g->paths))))
			return false;
	vec_sort(&g->paths, compare_paths);
	root.paths = g->paths.items;
	vec_for_each(path, &g->paths)
		weigh(&root, path);
	for (; root.node.weight[SIDE_TARGET] > 0; t->least *= 2) {
		t->nodes.len = 0;
		t->too_deep = false;
		g->least = t->least * root.node.weight[SIDE_TARGET];
		if (!add_branch(g, &root))
			return false;
		if (t->nodes.len <= t->most)
			break;
	}
	return true;
}

struct error *calltree_build(struct calltree *t, const struct callpaths *paths)
{
	struct tree_builder g = { .tree = t, .source = paths };
	bool ok = build(&g);

	vec_release(&g.paths);
	arena_release(&g.arena);
	return ok ? NULL : error_nomem();
}
