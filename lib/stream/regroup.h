/* Records sorted into groups, keeping their order within each, in bounded memory. */
#pragma once

#include "stream/record.h"

struct regroup;

/* NULL when memory runs out. */
struct regroup *regroup_new(void);
void regroup_free(struct regroup *r);

/* Groups are small numbers. What does not fit in memory goes to a scratch file. */
struct error *regroup_add(struct regroup *r, size_t number, const struct record *rec);

/* Gives @sink all the records, lowest group first, and leaves @r empty. */
struct error *regroup_drain(struct regroup *r, struct sink sink);
