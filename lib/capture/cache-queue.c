#include "capture/cache-queue.h"

#include <pthread.h>
#include <unistd.h>

#include "elf/cache.h"

struct unsaved_file {
	int fd; /* or -1 for `image` */
	const char *name;
	struct str buildid;
	const struct elf_file *image;
};

typedef VEC(struct unsaved_file) jobvec;

struct cache_queue {
	const struct diag *diag;
	struct cache *cache;
	bool complained;

	pthread_mutex_t lock;
	jobvec jobs;
};

struct cache_queue *cache_queue_new(const struct diag *diag)
{
	struct cache_queue *q = malloc(sizeof(*q));

	if (q)
		*q = (struct cache_queue){ .diag = diag, .lock = PTHREAD_MUTEX_INITIALIZER };
	return q;
}

static void add_job(struct cache_queue *q, struct unsaved_file job)
{
	pthread_mutex_lock(&q->lock);
	if (!vec_push(&q->jobs, job) && job.fd >= 0)
		close(job.fd);
	pthread_mutex_unlock(&q->lock);
}

void cache_queue_add_file(struct cache_queue *q, int fd, const char *name, struct str buildid)
{
	add_job(q, (struct unsaved_file){ .fd = fd, .name = name, .buildid = buildid });
}

void cache_queue_add_vdso(struct cache_queue *q, const struct elf_file *vdso)
{
	add_job(q, (struct unsaved_file){ .fd = -1, .image = vdso });
}

static void complain(struct cache_queue *q, struct error *err)
{
	if (err && !q->complained) {
		diag_say(q->diag, "not saved to the cache: %s", err->message);
		q->complained = true;
	}
	error_free(err);
}

static bool have_cache(struct cache_queue *q)
{
	if (!q->cache)
		complain(q, cache_open(&q->cache));
	return q->cache;
}

void cache_queue_save(struct cache_queue *q)
{
	jobvec jobs;

	pthread_mutex_lock(&q->lock);
	jobs = q->jobs;
	q->jobs = (jobvec){ 0 };
	pthread_mutex_unlock(&q->lock);

	vec_for_each(job, &jobs) {
		if (have_cache(q))
			complain(q, job->image ? cache_add(q->cache, job->image, -1) :
						 cache_add_fd(q->cache, job->fd, job->name,
							      job->buildid));
		if (job->fd >= 0)
			close(job->fd);
	}
	vec_release(&jobs);
}

void cache_queue_save_kernel(struct cache_queue *q, struct str buildid, struct str boot)
{
	if (have_cache(q))
		complain(q, cache_add_kallsyms(q->cache, "/proc", buildid, boot));
}

void cache_queue_free(struct cache_queue *q)
{
	if (!q)
		return;
	cache_queue_save(q);
	complain(q, cache_close(q->cache));
	free(q);
}
