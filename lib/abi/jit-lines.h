/* The lines of a `jit` record in the making. All zeroes is an empty table. */
#pragma once

#include "base/vec.h"
#include "stream/record.h"

struct jit_lines {
	VEC(uint64_t) addrs, lines;
};

/* Says that @line starts at @addr, which is beyond the last. False when memory runs out. */
static inline bool jit_lines_add(struct jit_lines *t, uint64_t addr, uint64_t line)
{
	if (t->lines.len && vec_last(&t->lines) == line)
		return true;
	return vec_push(&t->addrs, addr) && vec_push(&t->lines, line);
}

/* @rec borrows it. */
static inline void jit_lines_lend(const struct jit_lines *t, struct record *rec)
{
	if (!t->lines.len)
		return;
	record_set_addrs(rec, F_LINEADDRS, t->addrs.items, t->addrs.len);
	record_set_addrs(rec, F_LINES, t->lines.items, t->lines.len);
}

static inline void jit_lines_release(struct jit_lines *t)
{
	vec_release(&t->addrs);
	vec_release(&t->lines);
}
