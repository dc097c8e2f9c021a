#include "pt/workers.h"

#include <pthread.h>

enum { JOBS_PER_THREAD = 3 };

struct workers {
	VEC(pthread_t) threads;
	VEC(struct walk_job *) all;
	struct walk_job *blanks;
	struct walk_job *oldest, *newest;
	size_t queued;
	struct block_memo memo; /* the caller's */

	pthread_mutex_t lock; /* for what follows, and for `next` and `walked` in the queue */
	pthread_cond_t submitted, walked;
	struct walk_job *unclaimed; /* the first such in the queue */
	bool dismissed;
};

/* Called with the lock, which it drops while it works. */
static void work_once(struct workers *c, struct block_memo *memo)
{
	struct walk_job *job = c->unclaimed;

	c->unclaimed = job->next;
	pthread_mutex_unlock(&c->lock);
	walk_on(&job->walk, memo);
	pthread_mutex_lock(&c->lock);
	job->walked = true;
	pthread_cond_signal(&c->walked);
}

static void *work(void *workers)
{
	struct workers *c = workers;
	struct block_memo memo = { 0 };

	pthread_mutex_lock(&c->lock);
	while (!c->dismissed) {
		if (c->unclaimed)
			work_once(c, &memo);
		else
			pthread_cond_wait(&c->submitted, &c->lock);
	}
	pthread_mutex_unlock(&c->lock);
	return NULL;
}

struct error *workers_new(size_t threads, struct workers **out)
{
	struct workers *c = calloc(1, sizeof(*c));

	if (!c)
		return error_nomem();
	pthread_mutex_init(&c->lock, NULL);
	pthread_cond_init(&c->submitted, NULL);
	pthread_cond_init(&c->walked, NULL);
	while (c->threads.len + 1 < threads && vec_reserve(&c->threads, 1) &&
	       !pthread_create(&c->threads.items[c->threads.len], NULL, work, c))
		c->threads.len++;
	*out = c;
	return NULL;
}

void workers_free(struct workers *c)
{
	if (!c)
		return;
	pthread_mutex_lock(&c->lock);
	c->dismissed = true;
	pthread_cond_broadcast(&c->submitted);
	pthread_mutex_unlock(&c->lock);
	vec_for_each(thread, &c->threads)
		pthread_join(*thread, NULL);

	vec_for_each(job, &c->all) {
		buf_release(&(*job)->stretch.bytes);
		vec_release(&(*job)->stretch.contexts);
		walk_release(&(*job)->walk);
		free(*job);
	}
	vec_release(&c->all);
	vec_release(&c->threads);
	pthread_cond_destroy(&c->submitted);
	pthread_cond_destroy(&c->walked);
	pthread_mutex_destroy(&c->lock);
	free(c);
}

struct walk_job *workers_blank(struct workers *c)
{
	struct walk_job *job = c->blanks;

	if (job) {
		c->blanks = job->next;
		return job;
	}
	job = calloc(1, sizeof(*job));
	if (job && vec_push(&c->all, job))
		return job;
	free(job);
	return NULL;
}

void workers_recycle(struct workers *c, struct walk_job *job)
{
	job->next = c->blanks;
	c->blanks = job;
}

void workers_submit(struct workers *c, struct walk_job *job)
{
	job->next = NULL;
	job->walked = false;
	pthread_mutex_lock(&c->lock);
	if (c->queued++)
		c->newest->next = job;
	else
		c->oldest = job;
	c->newest = job;
	if (!c->unclaimed)
		c->unclaimed = job;
	pthread_cond_signal(&c->submitted);
	pthread_mutex_unlock(&c->lock);
}

bool workers_is_hungry(const struct workers *c)
{
	return c->queued <= JOBS_PER_THREAD * c->threads.len;
}

const struct walk_job *workers_oldest(const struct workers *c)
{
	return c->oldest;
}

struct walk_job *workers_collect(struct workers *c)
{
	struct walk_job *job = c->oldest;

	pthread_mutex_lock(&c->lock);
	while (!job->walked) {
		if (c->unclaimed)
			work_once(c, &c->memo);
		else
			pthread_cond_wait(&c->walked, &c->lock);
	}
	c->oldest = job->next;
	c->queued--;
	pthread_mutex_unlock(&c->lock);
	return job;
}

void workers_walk_on(struct workers *c, struct walk_job *job)
{
	walk_on(&job->walk, &c->memo);
}
