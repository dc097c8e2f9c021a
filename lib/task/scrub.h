/*
 * The rule for all that leaves pbuildid or enters a store or a report: no field holds the
 * workload's memory or registers unless the user asked for it, and a stack ends before its
 * first address outside known code. In code without frame pointers, the kernel's walk takes the
 * program's data for return addresses.
 */
#pragma once

#include "task/machine.h"

/* What a user may ask to keep. */
enum scrub_keep { KEEP_REGS = 1 << 0, KEEP_IREGS = 1 << 1, KEEP_RAW = 1 << 2 };

/* Adds the field called @name to *@keep. */
struct error *scrub_parse_keep(const char *name, unsigned *keep);

/* Removes all such fields but those to @keep, from a record of any type. */
void scrub_fields(struct record *rec, unsigned keep);

/* Addresses from the root to the leaf. */
struct callchain {
	struct addrs addrs;
	size_t nuser;  /* how many are known not to be the kernel's */
	size_t kdepth; /* and how many to be */
};

/* The `stack` of @rec, or else its `ip`; or nothing. */
struct callchain callchain_of(const struct record *rec);

static inline uint64_t callchain_leaf(struct callchain stack)
{
	return stack.addrs.at[stack.addrs.len - 1];
}

/* Leaves out its first @count addresses, which are not the kernel's. */
static inline struct callchain callchain_skip(struct callchain stack, size_t count)
{
	return (struct callchain){ { stack.addrs.at + count, stack.addrs.len - count },
				   stack.nuser - MIN(count, stack.nuser),
				   stack.kdepth };
}

struct known_code {
	const struct machine *machine;
	const struct space *space; /* of the process */

	/* Optional: does it have generated code at @addr, although nothing is mapped there? */
	bool (*is_generated)(void *ctx, uint64_t addr);
	void *ctx;
};

/* How many addresses at the root of @stack must go. */
size_t scrub_count_strays(struct callchain stack, const struct known_code *code);

/* Removes so many from the `stack` of @rec. */
void scrub_strays(struct record *rec, size_t count);

/* Both rules, for those who follow no processes themselves. All zeroes is a new one. */
struct scrubber {
	struct machine *machine;
};

/* Give it every record, in order. Samples that need no scrubbing may be left out. */
struct error *scrubber_apply(struct scrubber *s, struct record *rec, unsigned keep);

void scrubber_release(struct scrubber *s);
