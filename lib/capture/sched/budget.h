/*
 * Stacks are what a wait costs, so they are rationed. A wait as long as the
 * threshold gets its own; of shorter ones, a thread gets one whenever they have
 * added up to it. The threshold is 0 until a burst has used up the allowance,
 * and then settles wherever stacks come at the steady rate.
 *
 * programs.c does the same in BPF.
 */
#pragma once

#include "task/sleeps.h"

/* The stack of a wait takes this long to pay for. That of its waker comes with it. */
#define STACK_PRICE (4 * NSEC_PER_MSEC)
#define STACK_ALLOWANCE (256 * STACK_PRICE)

/* The threshold is this power of two below the debt beyond the allowance. */
#define THRESHOLD_SHIFT 8
#define STACK_DEBT_MAX (STACK_ALLOWANCE + (LONG_WAIT << THRESHOLD_SHIFT))

/* All zeroes is a full one. */
struct stack_budget {
	uint64_t paid_at;
};

static inline uint64_t budget_threshold(const struct stack_budget *b, uint64_t now)
{
	return (b->paid_at - MIN(b->paid_at, now + STACK_ALLOWANCE)) >> THRESHOLD_SHIFT;
}

static inline void budget_charge(struct stack_budget *b, uint64_t now)
{
	b->paid_at = MIN(MAX(b->paid_at, now) + STACK_PRICE, now + STACK_DEBT_MAX);
}
