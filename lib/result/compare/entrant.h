/* One side of a comparison, and how the runs of a source are dealt out to sides. */
#pragma once

#include "result/profile/calltree.h"

/* There may be millions. */
struct test_result {
	const char *name;
	uint32_t name_len;
	uint32_t status : 31;  /* its index among the entrant's statuses */
	uint32_t is_suite : 1; /* one that timed out; the others are known by their tests */
};

typedef VEC(struct test_result) testvec;

struct entrant {
	struct measured measured;
	VEC(testvec) tests;    /* for each configuration, by its index, as far as any has tests */
	struct table statuses; /* each one's number is its enum outcome */
	struct arena names;
};

/* The runs of one source: those with role=base, and all others. */
struct entrants {
	struct entrant of[SIDES];
	enum side current;
};

/* @e must not move afterwards. */
void entrants_init(struct entrants *e, const struct selection *selection);

/* For a struct sink. */
struct error *entrants_put(void *entrants, struct record *rec);

struct error *entrants_finish(struct entrants *e);
void entrants_release(struct entrants *e);

static inline bool entrant_is_empty(const struct entrant *e)
{
	return !e->measured.runs.all.len;
}

/* Who stands for a whole source. Where it has both roles, the target is what was tested. */
static inline struct entrant *entrants_whole(struct entrants *e)
{
	return &e->of[entrant_is_empty(&e->of[SIDE_TARGET]) ? SIDE_BASE : SIDE_TARGET];
}

/* NULL if @config has none. */
static inline testvec *entrant_tests(const struct entrant *e, const struct config *config)
{
	return config->index < e->tests.len && e->tests.items[config->index].len ?
		       &e->tests.items[config->index] :
		       NULL;
}
