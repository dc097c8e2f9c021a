/* Stacks merged where they start alike. Only the nodes that will be shown are ever made. */
#pragma once

#include "model/callpaths.h"

enum { CALLTREE_DEPTH_MAX = 4096 };

enum sibling_order { SIBLINGS_BY_NAME, SIBLINGS_BY_WEIGHT, SIBLINGS_BY_CHANGE };

struct callnode {
	const struct path_function *f; /* NULL at the root */
	uint32_t depth;		       /* 0 at the root */
	uint32_t end;		       /* the index that follows its last descendant */
	bool recursive;		       /* repeated calls were folded into it */
	double start;		       /* the weight of the target that comes before it */
	double weight[SIDES];
	double self[SIDES]; /* of the stacks that end in it */
	double variance;    /* of the difference of the weights */
};

struct calltree {
	/* The caller sets these, and zeroes the rest. */
	enum sibling_order order;
	bool fold_recursion;
	bool reverse;  /* start from the leaves, */
	size_t labels; /* except that this many levels stay first */
	double least;  /* the share of the target that a node needs; it is raised, */
	size_t most;   /* if there would be more nodes than this */

	VEC(struct callnode) nodes; /* depth first; none if the target is empty */
	bool too_deep;
};

/* Makes the nodes. They point into @paths. */
struct error *calltree_build(struct calltree *t, const struct callpaths *paths);

/* How many deviations of sampling a @change of that sign must exceed. @f is NULL for the root. */
int sigmas_needed(const struct path_function *f, double change);

/* What the target adds to the base; 0 if that may be the luck of sampling. */
double callnode_change(const struct callnode *node);

static inline void calltree_release(struct calltree *t)
{
	vec_release(&t->nodes);
}
