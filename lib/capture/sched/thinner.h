/*
 * Where the kernel takes a stack at every switch, this stage keeps each until its
 * wait has ended, and passes on only those that budget.h allows.
 */
#pragma once

#include "base/idmap.h"
#include "capture/sched/budget.h"

/* All zeroes, but for `next`, is a new one. */
struct thinner {
	struct sink next;
	struct stack_budget budget;
	struct idmap threads;
};

/* For a struct sink. */
struct error *thinner_put(void *thinner, struct record *rec);

void thinner_release(struct thinner *t);
