/*
 * A program may be gone a moment after it is loaded, so a thread does nothing
 * but wait for announcements and read the programs. It also lists those that
 * were there before, while the workload starts. Its records gather in a queue.
 * The capture's thread does whatever is left before it takes them, so that no
 * sample overtakes the record that explains it.
 */
#include "capture/bpf/addon.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "capture/bpf/kallsyms.h"
#include "capture/bpf/programs.h"
#include "capture/bpf/watch.h"

#define KALLSYMS "/proc/kallsyms"

typedef VEC(struct record *) record_queue;

struct side_band {
	struct addon addon;
	const struct diag *diag;
	struct sink out;

	pthread_t thread;
	bool running;
	VEC(struct pollfd) fds; /* the first tells the thread to stop */
	struct ksym_scan scan;	/* the thread's alone, once it runs */

	pthread_mutex_t lock; /* over all the rest */
	struct bpf_watch watch;
	struct bpf_programs programs;
	bool listed;	      /* the queue has had every program that is loaded */
	struct buf main_ksym; /* the first since the last `bpfprog`, which names the next */
	bool overflowed;
	record_queue queue;
	struct error *failure; /* of the thread */
};

/* Where whole CPUs may not be watched, the targets' own loads still can be. */
static const struct perf_event_attr own_loads = {
	.size = sizeof(own_loads),
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_DUMMY,
	.exclude_kernel = 1,
	.ksymbol = 1,
};

static struct side_band *side_band_of(struct addon *a)
{
	return container_of(a, struct side_band, addon);
}

static struct error *enqueue(void *ctx, struct record *rec)
{
	struct side_band *s = ctx;
	struct record *copy = record_dup(rec);

	if (copy && vec_push(&s->queue, copy))
		return NULL;
	free(copy);
	return error_nomem();
}

static struct error *take_announcement(void *ctx, struct record *rec)
{
	struct side_band *s = ctx;
	struct error *err;

	switch (rec->type) {
	case REC_KSYM:
		if (!s->main_ksym.len && str_starts(record_str(rec, F_NAME), "bpf_prog_"))
			buf_put_str(&s->main_ksym, record_str(rec, F_NAME));
		return enqueue(s, rec);
	case REC_BPFPROG:
		err = bpf_programs_follow(&s->programs, rec, buf_str(&s->main_ksym));
		buf_clear(&s->main_ksym);
		return err;
	default:
		/* No sample was lost, so this is not for the stream. Look for what we missed. */
		s->overflowed = true;
		s->listed = false;
		return NULL;
	}
}

static struct error *drain(struct side_band *s)
{
	return bpf_watch_drain(&s->watch, (struct sink){ take_announcement, s });
}

/* Under the lock. New programs come first: they may be the short-lived ones. */
static struct error *catch_up(struct side_band *s)
{
	TRY(drain(s));
	if (s->listed)
		return NULL;
	s->listed = true;
	for (uint32_t id = 0; bpf_programs_next(&id);) {
		TRY(drain(s));
		TRY(bpf_programs_synthesize(&s->programs, id));
	}
	return NULL;
}

/* One turn of the thread's work. False after a failure. */
static bool work(struct side_band *s)
{
	struct error *err = s->scan.active ? ksym_scan_step(&s->scan) : NULL;
	bool ok;

	pthread_mutex_lock(&s->lock);
	if (!err)
		err = catch_up(s);
	if (!err && !s->scan.active)
		err = ksym_scan_write(&s->scan, s->programs.out);
	ok = !err;
	s->failure = err;
	pthread_mutex_unlock(&s->lock);
	return ok;
}

/* False when it is time to stop. */
static bool wait_for_work(struct side_band *s)
{
	if (poll(s->fds.items, s->fds.len, s->scan.active ? 0 : -1) < 0)
		return errno == EINTR;
	vec_for_each(fd, &s->fds)
		if (fd->revents & (POLLHUP | POLLERR))
			fd->fd = -1;
	return !s->fds.items[0].revents;
}

static bool has_trampolines(struct side_band *s)
{
	bool answer;

	pthread_mutex_lock(&s->lock);
	answer = s->programs.has_trampolines;
	pthread_mutex_unlock(&s->lock);
	return answer;
}

static void *watch_thread(void *ctx)
{
	struct side_band *s = ctx;
	bool scanning = s->scan.active, going = work(s);

	if (!scanning && has_trampolines(s))
		ksym_scan_start(&s->scan, KALLSYMS, false);
	while (going && s->scan.active)
		going = wait_for_work(s) && work(s);
	if (!going)
		return NULL;

	/* From here on it works for microseconds, and on a busy machine must not wait its turn. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO,
			      &(struct sched_param){ .sched_priority = 1 });
	while (wait_for_work(s) && work(s))
		continue;
	return NULL;
}

static struct error *start(struct addon *a, struct sink out)
{
	struct side_band *s = side_band_of(a);
	sigset_t all, before;
	int errnum;

	s->out = out;
	if (!vec_reserve(&s->fds, 1 + s->watch.rings.len))
		return error_nomem();
	s->fds.items[0] = (struct pollfd){ eventfd(0, EFD_CLOEXEC), POLLIN, 0 };
	if (s->fds.items[0].fd < 0)
		return error_os(errno, "cannot watch BPF programs");
	s->fds.len = 1;
	vec_for_each(ring, &s->watch.rings)
		s->fds.items[s->fds.len++] = (struct pollfd){ ring->fd, POLLIN, 0 };

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errnum = pthread_create(&s->thread, NULL, watch_thread, s);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	s->running = !errnum;
	return error_remedy(errnum ? error_os(errnum, "cannot start a thread") : NULL,
			    "use --no-bpf");
}

static void release_queue(record_queue *queue)
{
	vec_for_each(rec, queue)
		free(*rec);
	vec_release(queue);
}

static struct error *write_queue(struct addon *a)
{
	struct side_band *s = side_band_of(a);
	record_queue taken;
	struct error *err;

	pthread_mutex_lock(&s->lock);
	err = s->failure ? s->failure : catch_up(s);
	s->failure = NULL;
	taken = s->queue;
	s->queue = (record_queue){ 0 };
	pthread_mutex_unlock(&s->lock);

	for (size_t i = 0; !err && i < taken.len; i++)
		err = sink_put(s->out, taken.items[i]);
	release_queue(&taken);
	return err;
}

static void stop_thread(struct side_band *s)
{
	if (s->running) {
		eventfd_write(s->fds.items[0].fd, 1);
		pthread_join(s->thread, NULL);
	}
	s->running = false;
}

static void report(const struct side_band *s, uint64_t count, const char *what)
{
	if (count)
		diag_say(s->diag, "%" PRIu64 " BPF program%s %s; only %s name is kept", count,
			 count == 1 ? "" : "s", what, count == 1 ? "its" : "their");
}

static struct error *finish(struct addon *a)
{
	struct side_band *s = side_band_of(a);

	stop_thread(s);
	TRY(write_queue(a));
	report(s, s->programs.vanished, "vanished too soon to be read");
	report(s, s->programs.forbidden, "could not be read without root or CAP_SYS_ADMIN");
	if (s->overflowed)
		diag_say(s->diag, "BPF programs came faster than they could be read; "
				  "some that were loaded briefly may lack their names");
	return NULL;
}

static void side_band_free(struct addon *a)
{
	struct side_band *s = side_band_of(a);

	stop_thread(s);
	if (s->fds.len)
		close(s->fds.items[0].fd);
	vec_release(&s->fds);
	ksym_scan_release(&s->scan);
	bpf_watch_release(&s->watch);
	bpf_programs_release(&s->programs);
	buf_release(&s->main_ksym);
	release_queue(&s->queue);
	error_free(s->failure);
	pthread_mutex_destroy(&s->lock);
	free(s);
}

static bool is_refusal(const struct error *err)
{
	return err->errnum == EACCES || err->errnum == EPERM;
}

/* The capture's thread may lose the CPU while it holds the lock. It then borrows our priority. */
static void init_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(lock, &attr);
	pthread_mutexattr_destroy(&attr);
}

struct error *bpf_addon_new(bool perf_clock, const struct diag *diag, struct addon **out)
{
	struct side_band *s = calloc(1, sizeof(*s));
	struct error *unwatched;
	bool may_list;

	if (!s)
		return error_nomem();
	s->addon = (struct addon){
		.name = "bpf",
		.start = start,
		.poll = write_queue,
		.finish = finish,
		.free = side_band_free,
	};
	s->diag = diag;
	s->programs.out = (struct sink){ enqueue, s };
	init_lock(&s->lock);

	unwatched = bpf_watch_open(&s->watch, perf_clock);
	may_list = bpf_programs_next(&(uint32_t){ 0 }) || errno == ENOENT;
	if (!may_list)
		ksym_scan_start(&s->scan, KALLSYMS, true);
	*out = !unwatched || may_list || s->scan.active ? &s->addon : NULL;
	if (unwatched && is_refusal(unwatched)) {
		s->addon.attr = &own_loads;
		error_free(unwatched);
	} else {
		diag_error(diag,
			   error_at(unwatched, "BPF programs loaded from now on get no names"));
	}
	if (!*out)
		side_band_free(&s->addon);
	return NULL;
}
