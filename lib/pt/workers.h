/* Threads that walk stretches ahead of their use. All calls come from one thread. */
#pragma once

#include "pt/plan.h"

struct walk_job {
	struct stretch stretch;
	struct placement place;
	struct walk walk;

	struct walk_job *next; /* the workers', as is this: */
	bool walked;
};

struct workers;

/* The caller counts as one of @threads. If fewer can be started, those do the work. */
struct error *workers_new(size_t threads, struct workers **out);

/* Frees every job that it has ever lent. Accepts NULL. */
void workers_free(struct workers *c);

/* Lends a job to fill in, which may have been used before. NULL when memory runs out. */
struct walk_job *workers_blank(struct workers *c);
void workers_recycle(struct workers *c, struct walk_job *job);

/* Has walk_on() called once for @job. */
void workers_submit(struct workers *c, struct walk_job *job);

/* Are there too few jobs to keep all threads busy? */
bool workers_is_hungry(const struct workers *c);

/* The oldest job that has been submitted and not collected, or NULL. */
const struct walk_job *workers_oldest(const struct workers *c);

/* Returns that job once it has been walked, and works in the meantime. */
struct walk_job *workers_collect(struct workers *c);

/* Calls walk_on() for a job that has been collected. */
void workers_walk_on(struct workers *c, struct walk_job *job);
