#include "capture/event-fds.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

struct visit {
	void (*call)(void *ctx, const struct slot *slot); /* NULL ends the shelf */
	void *ctx;
};

struct shelf {
	const struct event_fds *fds;
	size_t first, end;
	pthread_t thread;
	sem_t asked, done;
	struct visit visit;
	int errnum;
};

size_t descriptor_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < limit.rlim_max &&
	    !setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		return limit.rlim_max;
	return limit.rlim_cur;
}

static void visit_range(const struct event_fds *b, size_t first, size_t end, struct visit visit)
{
	for (size_t i = first; i < end; i++)
		visit.call(visit.ctx, &b->slots.items[i]);
}

static void close_slot(void *ctx UNUSED, const struct slot *slot)
{
	close(slot->fd);
}

static void *keep_shelf(void *arg)
{
	struct shelf *shelf = arg;

	shelf->errnum = unshare(CLONE_FILES) ? errno : 0;
	for (;;) {
		sem_post(&shelf->done);
		TEMP_FAILURE_RETRY(sem_wait(&shelf->asked));
		if (!shelf->visit.call)
			return NULL;
		visit_range(shelf->fds, shelf->first, shelf->end, shelf->visit);
	}
}

static void ask(struct shelf *shelf, struct visit visit)
{
	shelf->visit = visit;
	sem_post(&shelf->asked);
	if (visit.call)
		TEMP_FAILURE_RETRY(sem_wait(&shelf->done));
}

static void free_shelf(struct shelf *shelf)
{
	ask(shelf, (struct visit){ 0 });
	pthread_join(shelf->thread, NULL);
	free(shelf);
}

/* Returns 0 or an errno. */
static int shelve(struct event_fds *b)
{
	struct shelf *shelf = vec_reserve(&b->shelves, 1) ? malloc(sizeof(*shelf)) : NULL;
	int errnum;

	if (!shelf)
		return ENOMEM;
	*shelf = (struct shelf){ .fds = b, .first = b->shelved, .end = b->slots.len };
	sem_init(&shelf->asked, 0, 0);
	sem_init(&shelf->done, 0, 0);
	errnum = pthread_create(&shelf->thread, NULL, keep_shelf, shelf);
	if (errnum) {
		free(shelf);
		return errnum;
	}
	TEMP_FAILURE_RETRY(sem_wait(&shelf->done));
	errnum = shelf->errnum;
	if (errnum) {
		free_shelf(shelf);
		return errnum;
	}
	visit_range(b, shelf->first, shelf->end, (struct visit){ close_slot, NULL });
	b->shelves.items[b->shelves.len++] = shelf;
	b->shelved = shelf->end;
	return 0;
}

struct error *event_fds_make_room(struct event_fds *b, size_t count, size_t limit)
{
	size_t held = b->slots.len - b->shelved;
	int errnum = held && held + count > limit ? shelve(b) : 0;

	if (!errnum)
		return NULL;
	return error_remedy(error_os(errnum, "cannot hold %zu descriptors", b->slots.len + count),
			    "raise ulimit -n");
}

struct error *event_fds_add(struct event_fds *b, struct slot slot)
{
	if (vec_push(&b->slots, slot))
		return NULL;
	close(slot.fd);
	return error_nomem();
}

void event_fds_visit(struct event_fds *b, void (*visit)(void *ctx, const struct slot *slot),
		     void *ctx)
{
	vec_for_each(shelf, &b->shelves)
		ask(*shelf, (struct visit){ visit, ctx });
	visit_range(b, b->shelved, b->slots.len, (struct visit){ visit, ctx });
}

void event_fds_release(struct event_fds *b)
{
	event_fds_visit(b, close_slot, NULL);
	vec_for_each(shelf, &b->shelves)
		free_shelf(*shelf);
	vec_release(&b->shelves);
	vec_release(&b->slots);
	b->shelved = 0;
}
