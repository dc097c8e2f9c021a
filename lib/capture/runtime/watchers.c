#include "capture/runtime/watchers.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/decoder.h"
#include "base/clock.h"
#include "base/idmap.h"
#include "capture/probe.h"

/* It is harmless should it go astray. */
#define WAKE_SIGNAL SIGURG

/* From the interrupt to our running, on a slow machine and with a large copy of the stack. */
#define PROMPT (200 * NSEC_PER_USEC)

/* The shortest that the kernel accepts. */
#define SLICE (100 * NSEC_PER_USEC)

/* There may be hundreds of them, under a limit on the address space. */
#define THREAD_STACK MIB

struct watcher {
	struct watchers *all;
	const struct ring *ring;
	pthread_t thread;
	pid_t tid;

	pthread_mutex_t lock; /* for the rest */
	bool stopping, on_its_thread, timed;
	uint64_t cursor; /* in the ring, and never behind what the capture has read */
	struct abi_decoder *decoder;
	struct idmap events;	   /* from probes to the decoder's */
	struct idmap probes;	   /* by the kernel's IDs; only those that copy stacks */
	const struct watch *watch; /* the first for the sample in hand */
	struct error *err;
	struct ring_scratch scratch;
	struct remote_pages pages;
};

struct watchers {
	struct rings *rings;
	struct event_fds *fds;
	VEC(struct watcher *) each;
	sem_t started;
	bool awake; /* samples send signals */
	struct error *err;

	pthread_rwlock_t lock; /* only the capture's thread writes */
	struct idmap watched;
};

struct watchers *watchers_new(struct rings *rings, struct event_fds *fds)
{
	struct watchers *all = calloc(1, sizeof(*all));

	if (!all)
		return NULL;
	all->rings = rings;
	all->fds = fds;
	all->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	sem_init(&all->started, 0, 0);
	return all;
}

static struct error *look(void *ctx, struct record *sample)
{
	struct watcher *w = ctx;
	const struct sighting sighting = {
		.sample = sample,
		.pages = &w->pages,
		.prompt = w->on_its_thread && clock_now() - record_u64(sample, F_TIME) < PROMPT,
		.timed = w->timed,
	};

	if (!record_has(sample, F_USTACK))
		return NULL;
	for (const struct watch *watch = w->watch; watch; watch = watch->next)
		TRY(watch->look(watch->ctx, &sighting));
	return NULL;
}

static struct error *look_at_front(struct watcher *w, const struct ring *view)
{
	const struct probe *probe = idmap_get(&w->probes, ring_word(view, RINGS_SAMPLE_ID));
	const struct perf_event_header *header;
	struct error *err = NULL;

	pthread_rwlock_rdlock(&w->all->lock);
	w->watch = idmap_get(&w->all->watched, (uint32_t)ring_word(view, RINGS_SAMPLE_TID));
	if (probe && w->watch) {
		header = ring_peek(view, &w->scratch);
		w->timed = probe->attr.freq || probe_is_clock(probe);
		err = abi_decode(w->decoder, (struct str){ (const char *)header, header->size },
				 (struct sink){ look, w });
	}
	pthread_rwlock_unlock(&w->all->lock);
	return err;
}

/* It reads ahead of the capture, and takes nothing out of the ring. */
static void catch_up(struct watcher *w, bool on_its_thread)
{
	struct ring view = { .page = w->ring->page, .data = w->ring->data, .size = w->ring->size };
	const struct perf_event_header *header;

	view.tail = MAX(w->cursor, __atomic_load_n(&view.page->data_tail, __ATOMIC_ACQUIRE));
	ring_refresh(&view);
	w->on_its_thread = on_its_thread;
	for (; (header = ring_front(&view)); view.tail += header->size)
		if (header->type == PERF_RECORD_SAMPLE && !w->err)
			w->err = look_at_front(w, &view);
	w->cursor = view.tail;
}

/* Real time if we may. Else a short slice, which since Linux 6.12 goes before longer ones. */
static void claim_cpu(int cpu)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { .size = sizeof(attr), .policy = SCHED_OTHER, .runtime = SLICE };
	cpu_set_t *cpus = CPU_ALLOC((size_t)cpu + 1);
	size_t size = CPU_ALLOC_SIZE((size_t)cpu + 1);

	if (cpus) {
		CPU_ZERO_S(size, cpus);
		CPU_SET_S((size_t)cpu, size, cpus);
		sched_setaffinity(0, size, cpus);
		CPU_FREE(cpus);
	}
	if (!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		return;
	attr.nice = nice(0);
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

static void *watch_cpu(void *ctx)
{
	struct watcher *w = ctx;
	bool stopping = false;
	sigset_t signals;

	sigfillset(&signals);
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, WAKE_SIGNAL);
	w->tid = gettid();
	sem_post(&w->all->started);
	claim_cpu(w->ring->cpu);

	/* The thread of a sample that came before we had the CPU has gone on, however recently. */
	pthread_mutex_lock(&w->lock);
	catch_up(w, false);
	pthread_mutex_unlock(&w->lock);
	while (!stopping) {
		sigwaitinfo(&signals, NULL);
		pthread_mutex_lock(&w->lock);
		stopping = w->stopping;
		if (!stopping)
			catch_up(w, sched_getcpu() == w->ring->cpu);
		pthread_mutex_unlock(&w->lock);
	}
	return NULL;
}

static struct error *start_watcher(struct watchers *all, const struct ring *ring)
{
	struct watcher *w = calloc(1, sizeof(*w));
	pthread_attr_t attr;
	int errnum;

	if (!w || !vec_push(&all->each, w)) {
		free(w);
		return error_nomem();
	}
	w->all = all;
	w->ring = ring;
	pthread_mutex_init(&w->lock, NULL);
	w->decoder = abi_decoder_new();
	if (!w->decoder)
		return error_nomem();
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	errnum = pthread_create(&w->thread, &attr, watch_cpu, w);
	pthread_attr_destroy(&attr);
	if (errnum)
		return error_os(errnum, "cannot start a thread");
	TEMP_FAILURE_RETRY(sem_wait(&all->started));
	return NULL;
}

static void free_watcher(struct watcher *w)
{
	if (w->tid) {
		pthread_mutex_lock(&w->lock);
		w->stopping = true;
		pthread_kill(w->thread, WAKE_SIGNAL);
		pthread_mutex_unlock(&w->lock);
		pthread_join(w->thread, NULL);
	}
	abi_decoder_free(w->decoder);
	idmap_release(&w->events);
	idmap_release(&w->probes);
	error_free(w->err);
	free(w);
}

static struct watcher *watcher_of(const struct watchers *all, const struct event_fd *event)
{
	const struct ring *ring = rings_find(all->rings, event->cpu);

	if (!ring || event->probe->role != PROBE_EVENT || !event->probe->attr.sample_stack_user)
		return NULL;
	return all->each.items[ring - all->rings->all.items];
}

static struct error *learn_event(struct watcher *w, const struct event_fd *event)
{
	struct abi_event *decoded = idmap_get(&w->events, (uintptr_t)event->probe);
	uint64_t id;

	if (ioctl(event->fd, PERF_EVENT_IOC_ID, &id) ||
	    fcntl(event->fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, w->tid }) ||
	    fcntl(event->fd, F_SETSIG, WAKE_SIGNAL))
		return error_os(errno, "%s: cannot be woken by it", event->probe->event.name);
	if (!decoded)
		TRY(abi_add_event(w->decoder, &event->probe->attr, STR(""), &decoded));
	if (!idmap_put(&w->events, (uintptr_t)event->probe, decoded) ||
	    !idmap_put(&w->probes, id, event->probe))
		return error_nomem();
	return abi_add_id(w->decoder, decoded, id);
}

static void connect_event(void *ctx, const struct event_fd *event)
{
	struct watchers *all = ctx;
	struct watcher *w = watcher_of(all, event);

	if (!w || all->err)
		return;
	pthread_mutex_lock(&w->lock);
	all->err = learn_event(w, event);
	pthread_mutex_unlock(&w->lock);
}

static struct error *start_watchers(struct watchers *all)
{
	vec_for_each(ring, &all->rings->all)
		TRY(start_watcher(all, ring));
	event_fds_visit(all->fds, connect_event, all);
	return all->err;
}

static void switch_signal(void *ctx, const struct event_fd *event)
{
	const struct watchers *all = ctx;

	if (watcher_of(all, event))
		fcntl(event->fd, F_SETFL, all->awake ? O_ASYNC : 0);
}

static void set_awake(struct watchers *all, bool awake)
{
	if (all->awake == awake)
		return;
	all->awake = awake;
	event_fds_visit(all->fds, switch_signal, all);
}

void watchers_free(struct watchers *all)
{
	if (!all)
		return;
	set_awake(all, false);
	vec_for_each(w, &all->each)
		free_watcher(*w);
	vec_release(&all->each);
	idmap_release(&all->watched);
	sem_destroy(&all->started);
	free(all);
}

bool watchers_have_stacks(const struct watchers *all)
{
	vec_for_each(event, &all->fds->all)
		if (event->probe->attr.sample_stack_user)
			return true;
	return false;
}

struct error *watchers_add(struct watchers *all, pid_t pid, struct watch *watch)
{
	bool added;

	if (!all->each.len)
		TRY(start_watchers(all));
	pthread_rwlock_wrlock(&all->lock);
	watch->next = idmap_get(&all->watched, (uint64_t)pid);
	added = idmap_put(&all->watched, (uint64_t)pid, watch);
	pthread_rwlock_unlock(&all->lock);
	set_awake(all, true);
	return added ? NULL : error_nomem();
}

void watchers_remove(struct watchers *all, pid_t pid, const struct watch *watch)
{
	struct watch *first = idmap_get(&all->watched, (uint64_t)pid), **link = &first;

	while (*link && *link != watch)
		link = &(*link)->next;
	if (!*link)
		return;
	pthread_rwlock_wrlock(&all->lock);
	*link = watch->next;
	if (first)
		idmap_probe(&all->watched, (uint64_t)pid)->value = first;
	else
		idmap_remove(&all->watched, (uint64_t)pid);
	pthread_rwlock_unlock(&all->lock);
}

struct error *watchers_catch_up(struct watchers *all)
{
	struct error *err = NULL;

	set_awake(all, all->watched.len);
	vec_for_each(each, &all->each) {
		struct watcher *w = *each;

		pthread_mutex_lock(&w->lock);
		catch_up(w, false);
		err = error_worst(err, w->err);
		w->err = NULL;
		pthread_mutex_unlock(&w->lock);
	}
	return err;
}
