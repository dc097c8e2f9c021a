/* One side of a comparison, and how the runs of a source are dealt out to sides. */
#pragma once

#include "model/calltree.h"

/* There may be millions. */
struct test_result {
	const char *name;
	uint32_t name_len;
	uint32_t status : 31;  /* its index among the side's statuses */
	uint32_t is_suite : 1; /* one that timed out; the others are known by their tests */
};

typedef VEC(struct test_result) testvec;

struct side_data {
	struct measured measured;
	VEC(testvec) tests;	/* for each configuration, by its index, as far as any has tests */
	struct strmap statuses; /* each one's number is its enum outcome */
	struct arena names;
};

/* The runs of one source: those with role=base, and all others. */
struct sides {
	struct side_data of[SIDES];
	enum side current;
};

/* @e must not move afterwards. */
void sides_init(struct sides *e, const struct selection *selection);

/* For a struct sink. */
struct error *sides_put(void *sides, struct record *rec);

struct error *sides_finish(struct sides *e);
void sides_release(struct sides *e);

static inline bool side_is_empty(const struct side_data *e)
{
	return !e->measured.runs.all.len;
}

/* Who stands for a whole source. Where it has both roles, the target is what was tested. */
static inline struct side_data *sides_whole(struct sides *e)
{
	return &e->of[side_is_empty(&e->of[SIDE_TARGET]) ? SIDE_BASE : SIDE_TARGET];
}

/* NULL if @config has none. */
static inline testvec *side_tests(const struct side_data *e, const struct config *config)
{
	return config->index < e->tests.len && e->tests.items[config->index].len ?
		       &e->tests.items[config->index] :
		       NULL;
}
