#include "capture/saver.h"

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

struct saver {
	const struct diag *diag;
	struct cache *cache;
	bool complained;

	pthread_mutex_t lock;
	jobvec jobs;
};

struct saver *saver_new(const struct diag *diag)
{
	struct saver *k = malloc(sizeof(*k));

	if (k)
		*k = (struct saver){ .diag = diag, .lock = PTHREAD_MUTEX_INITIALIZER };
	return k;
}

static void add_job(struct saver *k, struct unsaved_file job)
{
	pthread_mutex_lock(&k->lock);
	if (!vec_push(&k->jobs, job) && job.fd >= 0)
		close(job.fd);
	pthread_mutex_unlock(&k->lock);
}

void saver_add_file(struct saver *k, int fd, const char *name, struct str buildid)
{
	add_job(k, (struct unsaved_file){ .fd = fd, .name = name, .buildid = buildid });
}

void saver_add_vdso(struct saver *k, const struct elf_file *vdso)
{
	add_job(k, (struct unsaved_file){ .fd = -1, .image = vdso });
}

static void complain(struct saver *k, struct error *err)
{
	if (err && !k->complained) {
		diag_say(k->diag, "not saved to the cache: %s", err->message);
		k->complained = true;
	}
	error_free(err);
}

static bool have_cache(struct saver *k)
{
	if (!k->cache)
		complain(k, cache_open(&k->cache));
	return k->cache;
}

void saver_save(struct saver *k)
{
	jobvec jobs;

	pthread_mutex_lock(&k->lock);
	jobs = k->jobs;
	k->jobs = (jobvec){ 0 };
	pthread_mutex_unlock(&k->lock);

	vec_for_each(job, &jobs) {
		if (have_cache(k))
			complain(k, job->image ? cache_add(k->cache, job->image, -1) :
						 cache_add_fd(k->cache, job->fd, job->name,
							      job->buildid));
		if (job->fd >= 0)
			close(job->fd);
	}
	vec_release(&jobs);
}

void saver_save_kernel(struct saver *k, struct str buildid, struct str boot)
{
	if (have_cache(k))
		complain(k, cache_add_kallsyms(k->cache, "/proc", buildid, boot));
}

void saver_free(struct saver *k)
{
	if (!k)
		return;
	saver_save(k);
	complain(k, cache_close(k->cache));
	free(k);
}
