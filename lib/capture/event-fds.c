#include "capture/event-fds.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

struct visit {
	void (*call)(void *ctx, const struct event_fd *event); /* NULL ends the holder */
	void *ctx;
};

struct fd_holder {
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

static void visit_range(const struct event_fds *fds, size_t first, size_t end, struct visit visit)
{
	for (size_t i = first; i < end; i++)
		visit.call(visit.ctx, &fds->all.items[i]);
}

static void close_event(void *ctx UNUSED, const struct event_fd *event)
{
	close(event->fd);
}

static void *hold_descriptors(void *arg)
{
	struct fd_holder *holder = arg;

	holder->errnum = unshare(CLONE_FILES) ? errno : 0;
	for (;;) {
		sem_post(&holder->done);
		TEMP_FAILURE_RETRY(sem_wait(&holder->asked));
		if (!holder->visit.call)
			return NULL;
		visit_range(holder->fds, holder->first, holder->end, holder->visit);
	}
}

static void ask(struct fd_holder *holder, struct visit visit)
{
	holder->visit = visit;
	sem_post(&holder->asked);
	if (visit.call)
		TEMP_FAILURE_RETRY(sem_wait(&holder->done));
}

static void free_holder(struct fd_holder *holder)
{
	ask(holder, (struct visit){ 0 });
	pthread_join(holder->thread, NULL);
	free(holder);
}

/* Returns 0 or an errno. */
static int hand_over(struct event_fds *fds)
{
	struct fd_holder *holder = vec_reserve(&fds->holders, 1) ? malloc(sizeof(*holder)) : NULL;
	int errnum;

	if (!holder)
		return ENOMEM;
	*holder = (struct fd_holder){ .fds = fds, .first = fds->handed_over, .end = fds->all.len };
	sem_init(&holder->asked, 0, 0);
	sem_init(&holder->done, 0, 0);
	errnum = pthread_create(&holder->thread, NULL, hold_descriptors, holder);
	if (errnum) {
		free(holder);
		return errnum;
	}
	TEMP_FAILURE_RETRY(sem_wait(&holder->done));
	errnum = holder->errnum;
	if (errnum) {
		free_holder(holder);
		return errnum;
	}
	visit_range(fds, holder->first, holder->end, (struct visit){ close_event, NULL });
	fds->holders.items[fds->holders.len++] = holder;
	fds->handed_over = holder->end;
	return 0;
}

struct error *event_fds_make_room(struct event_fds *fds, size_t count, size_t limit)
{
	size_t held = fds->all.len - fds->handed_over;
	int errnum = held && held + count > limit ? hand_over(fds) : 0;

	if (!errnum)
		return NULL;
	return error_remedy(error_os(errnum, "cannot hold %zu descriptors", fds->all.len + count),
			    "raise ulimit -n");
}

struct error *event_fds_add(struct event_fds *fds, struct event_fd event)
{
	if (vec_push(&fds->all, event))
		return NULL;
	close(event.fd);
	return error_nomem();
}

void event_fds_visit(struct event_fds *fds, void (*visit)(void *ctx, const struct event_fd *event),
		     void *ctx)
{
	vec_for_each(holder, &fds->holders)
		ask(*holder, (struct visit){ visit, ctx });
	visit_range(fds, fds->handed_over, fds->all.len, (struct visit){ visit, ctx });
}

void event_fds_release(struct event_fds *fds)
{
	event_fds_visit(fds, close_event, NULL);
	vec_for_each(holder, &fds->holders)
		free_holder(*holder);
	vec_release(&fds->holders);
	vec_release(&fds->all);
	fds->handed_over = 0;
}
