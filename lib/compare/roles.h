/* A source, with its runs dealt out to two sides: those with role=base, and all others. */
#pragma once

#include "model/callpaths.h"
#include "source/source.h"

struct roles {
	struct measured of[SIDES];
	enum side current;
};

/* Each side keeps all that a comparison needs. */
void roles_init(struct roles *r, const struct selection *selection);

/* For a struct sink. */
struct error *roles_put(void *roles, struct record *rec);

/* Gives @r all of @source. Runs of different files are of different batches, unless they say. */
struct error *roles_drain(struct roles *r, const struct source *source, struct source_options opts);

struct error *roles_finish(struct roles *r);
void roles_release(struct roles *r);

/* The side that stands for the whole source. Where it has both, the target is what was tested. */
static inline struct measured *roles_whole(struct roles *r)
{
	return &r->of[r->of[SIDE_TARGET].runs.all.len ? SIDE_TARGET : SIDE_BASE];
}
