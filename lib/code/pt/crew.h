/* Threads that walk stretches ahead of their use. All calls come from one thread. */
#pragma once

#include "code/pt/plan.h"

struct job {
	struct stretch stretch;
	struct placement place;
	struct walk walk;

	struct job *next; /* the crew's, as is this: */
	bool walked;
};

struct crew;

/* The caller counts as one of @threads. If fewer can be started, those do the work. */
struct error *crew_new(size_t threads, struct crew **out);

/* Frees every job that it has ever lent. Accepts NULL. */
void crew_free(struct crew *c);

/* Lends a job to fill in, which may have been used before. NULL when memory runs out. */
struct job *crew_blank(struct crew *c);
void crew_recycle(struct crew *c, struct job *job);

/* Has walk_on() called once for @job. */
void crew_submit(struct crew *c, struct job *job);

/* Are there too few jobs to keep all threads busy? */
bool crew_is_hungry(const struct crew *c);

/* The oldest job that has been submitted and not collected, or NULL. */
const struct job *crew_oldest(const struct crew *c);

/* Returns that job once it has been walked, and works in the meantime. */
struct job *crew_collect(struct crew *c);

/* Calls walk_on() for a job that has been collected. */
void crew_walk_on(struct crew *c, struct job *job);
