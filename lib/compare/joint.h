/*
 * The two profiles of one configuration, with their functions paired: on library
 * and name, where a library's version does not count, and a program that only
 * one side has is the same as one that only the other has.
 */
#pragma once

#include "compare/match.h"

/* What one stack weighs on one side, in an average run. */
struct share {
	const struct stack *stack;
	enum side side;
	double weight;
	uint64_t samples; /* in all the runs */
	uint32_t anchor;  /* see joint_anchor() */
};

/* What the luck of sampling gives to its weight. */
static inline double share_variance(const struct share *s)
{
	return s->stack->event->exact ? 0 : s->weight * s->weight / (double)s->samples;
}

/* All zeroes is empty. */
struct joint {
	VEC(struct share) shares;
	VEC(struct function) functions; /* as the target calls them; borrowed from the profiles */
	double total[SIDES];

	/* Private. */
	uint32_t *ids[SIDES];
	VEC(uint32_t) used[SIDES];
	struct strmap index, libraries;
	struct buf key;
};

struct error *joint_build(struct joint *j, const struct match *match,
			  const struct view views[SIDES]);

/* The index among the joint functions of a frame of a stack that is among the shares. */
static inline uint32_t joint_frame(const struct joint *j, enum side side, const struct stack *stack,
				   size_t level)
{
	return j->ids[side][stack->frames[level]] - 1;
}

/*
 * A rename, or inlining, moves time without adding any. So that this shows, a share
 * is anchored at its last function whose call both sides have. That is a joint
 * function, or their number if there is none.
 */
struct error *joint_anchor(struct joint *j);

/* Sets *@index to that of @f among the joint functions, if it is one. */
bool joint_find(struct joint *j, const struct function *f, uint32_t *index);

/*
 * Sets @path to "main > parse > @function": the callers through which most of
 * its added time came. It starts with "... > " where they part ways,
 * and goes no further out than main.
 */
struct error *joint_blame_path(const struct joint *j, uint32_t function, struct buf *path);

/* Adds both profiles to @paths, under @label unless that is empty. */
struct error *joint_add_paths(const struct joint *j, struct str label, struct callpaths *paths);

void joint_release(struct joint *j);
