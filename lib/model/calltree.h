/* Stacks merged where they start alike, laid out as a flame graph is. */
#pragma once

#include "model/view.h"

enum side { SIDE_BASE, SIDE_TARGET, SIDES };

struct callnode {
	struct function function;
	uint32_t index, parent, depth; /* the root has index and depth 0, and no name */
	double start;		       /* the weight to its left, after calltree_arrange() */
	double weight[SIDES];	       /* a lone profile is the target */
	double variance;	       /* that sampling gives to the difference of the two */
	int trend; /* which way the function as a whole has surely gone, if either */
};

/* All zeroes is empty. */
struct calltree {
	VEC(struct callnode) nodes;
	struct strmap index;
	struct buf key;
};

/* Adds @samples that weigh @weight in all. The strings of @path must outlive the tree. */
struct error *calltree_add(struct calltree *t, const pathvec *path, enum side side, double weight,
			   uint64_t samples);

struct error *calltree_add_view(struct calltree *t, const struct view *v);

/*
 * Puts siblings in the order of their names, and the nodes in depth-first order.
 * Those that the target lacks come last. Nothing may be added afterwards.
 */
struct error *calltree_arrange(struct calltree *t);

void calltree_release(struct calltree *t);
