/*
 * Any process, where the kernel's copy of a stack does not reach the root: the stack is deeper
 * than that, or a signal handler runs on a stack of its own. While there are such samples, a
 * watcher reads the rest. It has to be prompt: a later reading might be of other callers, and
 * nothing in the copy would tell.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/options.h"
#include "capture/proc.h"
#include "capture/runtime/runtime.h"
#include "capture/runtime/watchers.h"
#include "unwind/unwind.h"

/* The thread waits while we read, which for this much is tens of microseconds. */
#define REST_MAX (256 * KIB)

/*
 * A stack that is deeper still mostly has one huge frame, of which unwinding needs only the far
 * end. So of a stack of any usual size we take this much at the root.
 */
#define ROOT_PART (64 * KIB)
#define STACK_MAX (8 * MIB)

/* So much of the copy has to be as it was, which tells that the thread has not moved. */
#define COMPARED_MAX (8 * KIB)

/* Every sample of a process costs more while it is watched, so that ends this long after need. */
#define WATCH_TIME (100 * NSEC_PER_MSEC)

enum { WORD = sizeof(uint64_t), CONTEXT_ALIGNMENT = 16, STAT_START_OF_STACK = 28 };

/* What the copy of a sample lacks. */
struct stack_rest {
	size_t at; /* the offset in the copy where it belongs */
	uint64_t addr, len;
};

/* These are used again, since new memory would cost the thread a page fault for each page. */
struct whole_copy {
	struct whole_copy *next;
	uint64_t time;
	int64_t tid;
	struct stack_rest rest;
	uint64_t split[2];
	char bytes[STACK_COPY_MAX + REST_MAX];
};

struct native {
	struct guest *guest;
	struct watch watch;
	uint64_t watched_until; /* or 0 */

	/* Known from the first sample that lacks anything, which is before any look. */
	bool examined, forbidden;
	uint64_t main_root;

	pthread_mutex_t lock; /* for the rest */
	struct whole_copy *waiting, *spare;
};

/*
 * The kernel leaves a ucontext_t at the top of a handler's own stack, which tells of that very
 * stack, and of a stack pointer outside it. Is there one at the offset @at in @copy?
 */
static bool find_interrupted(struct str copy, uint64_t sp, size_t at, struct stack_rest *rest)
{
	uint64_t low = field_at(copy, at + offsetof(ucontext_t, uc_stack.ss_sp), WORD);
	uint64_t size = field_at(copy, at + offsetof(ucontext_t, uc_stack.ss_size), WORD);
	uint64_t above = low + size - (sp + at);

	if (sp - low >= size || size > GIB || above < sizeof(mcontext_t) ||
	    above > SIGNAL_FRAME_MAX)
		return false;
	rest->addr = field_at(copy, at + arch_of_host()->context_sp, WORD);
	rest->at = MIN(low + size - sp, copy.len);
	return rest->addr - low >= size &&
	       field_at(copy, at + offsetof(ucontext_t, uc_flags), WORD) <= UINT8_MAX &&
	       !field_at(copy, at + offsetof(ucontext_t, uc_link), WORD);
}

enum copy_end { ENDS_AS_ASKED, ENDS_AT_GAP, ENDS_FOR_GOOD };

/* Fills in all but the length. A handler may have copied its context, so we look downwards. */
static enum copy_end find_rest(const struct record *sample, struct stack_rest *rest)
{
	struct str copy = record_str(sample, F_USTACK);
	uint64_t sp = record_stack_pointer(sample), end = sp + copy.len;

	for (size_t at = copy.len - end % CONTEXT_ALIGNMENT - CONTEXT_ALIGNMENT; at < copy.len;
	     at -= CONTEXT_ALIGNMENT)
		if (find_interrupted(copy, sp, at, rest))
			return ENDS_FOR_GOOD;
	rest->at = copy.len;
	rest->addr = end;
	if (copy.len >= FULL_COPY_MIN)
		return ENDS_FOR_GOOD;
	return end % REMOTE_PAGE ? ENDS_AS_ASKED : ENDS_AT_GAP;
}

/*
 * glibc keeps a thread's list of robust locks just above its stack. A fiber has no root that we
 * could know, so nothing is read for it.
 */
static bool measure_rest(const struct native *n, pid_t tid, struct stack_rest *rest)
{
	uint64_t root = 0;

	if (tid == n->guest->pid)
		root = n->main_root;
	else
		syscall(SYS_get_robust_list, tid, &root, &(size_t){ 0 });
	if (root <= rest->addr || root - rest->addr > STACK_MAX)
		return false;
	if (root - rest->addr > REST_MAX)
		rest->addr = root - ROOT_PART;
	rest->len = root - rest->addr;
	return true;
}

static void push(struct whole_copy **list, struct whole_copy *copy)
{
	copy->next = *list;
	*list = copy;
}

static struct whole_copy *pop(struct whole_copy **list)
{
	struct whole_copy *copy = *list;

	if (copy)
		*list = copy->next;
	return copy;
}

static bool read_rest(const struct sighting *s, struct whole_copy *whole)
{
	const struct stack_rest *rest = &whole->rest;

	if (!remote_read((pid_t)whole->tid, rest->addr, whole->bytes + rest->at, rest->len))
		return false;

	/* Another CPU may have taken the thread over. Its dead frames would still look the same. */
	if (!proc_is_on_cpu((pid_t)whole->tid, sched_getcpu()))
		return false;
	remote_pages_reset(s->pages, (pid_t)whole->tid);
	return sighting_is_unchanged(s,
				     record_stack_pointer(s->sample) + MIN(rest->at, COMPARED_MAX));
}

static struct error *look(void *ctx, const struct sighting *s)
{
	int64_t tid = record_i64(s->sample, F_TID);
	struct native *n = ctx;
	struct whole_copy *whole, **list;
	struct stack_rest rest;

	if (!s->prompt || find_rest(s->sample, &rest) == ENDS_AS_ASKED ||
	    !measure_rest(n, (pid_t)tid, &rest))
		return NULL;
	pthread_mutex_lock(&n->lock);
	whole = pop(&n->spare);
	pthread_mutex_unlock(&n->lock);
	if (!whole && !(whole = malloc(sizeof(*whole))))
		return error_nomem();
	whole->time = record_u64(s->sample, F_TIME);
	whole->tid = tid;
	whole->rest = rest;
	list = read_rest(s, whole) ? &n->waiting : &n->spare;
	pthread_mutex_lock(&n->lock);
	push(list, whole);
	pthread_mutex_unlock(&n->lock);
	return NULL;
}

/* It stays among the waiting, where no watcher touches it, until a later sample comes. */
static struct whole_copy *find_whole(struct native *n, const struct record *sample)
{
	uint64_t time = record_u64(sample, F_TIME);
	struct whole_copy *found = NULL;

	pthread_mutex_lock(&n->lock);
	for (struct whole_copy **link = &n->waiting; *link;) {
		if ((*link)->time == time && (*link)->tid == record_i64(sample, F_TID))
			found = *link;
		if ((*link)->time < time)
			push(&n->spare, pop(link));
		else
			link = &(*link)->next;
	}
	pthread_mutex_unlock(&n->lock);
	return found;
}

static void complete(struct record *sample, struct whole_copy *whole)
{
	struct str copy = record_str(sample, F_USTACK);
	const struct stack_rest *rest = &whole->rest;

	if (copy.len < rest->at)
		return;
	memcpy(whole->bytes, copy.ptr, rest->at);
	record_set_str(sample, F_USTACK, (struct str){ whole->bytes, rest->at + rest->len });
	whole->split[0] = rest->at;
	whole->split[1] = rest->addr;
	if (rest->addr != record_stack_pointer(sample) + rest->at)
		record_set_addrs(sample, F_USPLIT, whole->split, ARRAY_SIZE(whole->split));
}

static uint64_t read_main_root(const struct guest *guest)
{
	struct buf *stat = &guest->context->scratch;

	proc_read(guest->pid, "stat", stat);
	return proc_stat_field(buf_str(stat), STAT_START_OF_STACK);
}

static struct error *keep_watching(struct native *n)
{
	bool watched = n->watched_until;

	n->watched_until = clock_now() + WATCH_TIME;
	return watched ? NULL : watchers_add(n->guest->context->watchers, n->guest->pid, &n->watch);
}

static struct error *native_sample(void *state, struct record *sample)
{
	struct native *n = state;
	struct whole_copy *whole = find_whole(n, sample);
	struct stack_rest rest;

	if (whole) {
		complete(sample, whole);
		return keep_watching(n);
	}

	/* A page that was never touched is no reason to watch: stack-copy.h closes such a gap. */
	if (find_rest(sample, &rest) != ENDS_FOR_GOOD)
		return NULL;
	if (!n->examined) {
		n->examined = true;
		n->forbidden = remote_is_forbidden(n->guest->pid);
		n->main_root = read_main_root(n->guest);
	}
	if (n->forbidden)
		return NULL;
	return measure_rest(n, (pid_t)record_i64(sample, F_TID), &rest) ? keep_watching(n) : NULL;
}

static struct error *native_turn(void *state)
{
	struct native *n = state;

	if (n->watched_until && n->watched_until < clock_now()) {
		watchers_remove(n->guest->context->watchers, n->guest->pid, &n->watch);
		n->watched_until = 0;
	}
	return NULL;
}

static void native_free(void *state)
{
	struct native *n = state;

	watchers_remove(n->guest->context->watchers, n->guest->pid, &n->watch);
	while (n->waiting)
		free(pop(&n->waiting));
	while (n->spare)
		free(pop(&n->spare));
	free(n);
}

static struct error *native_inherit(const void *parent UNUSED, struct guest *guest, void **state)
{
	struct native *n = malloc(sizeof(*n));

	if (!n)
		return error_nomem();
	*n = (struct native){ guest, { look, .ctx = n }, .lock = PTHREAD_MUTEX_INITIALIZER };
	*state = n;
	return NULL;
}

static struct error *native_detect(struct guest *guest, const struct record *map UNUSED,
				   void **state)
{
	return watchers_have_stacks(guest->context->watchers) ? native_inherit(NULL, guest, state) :
								NULL;
}

const struct runtime native_runtime = {
	.detect = native_detect,
	.inherit = native_inherit,
	.turn = native_turn,
	.sample = native_sample,
	.free = native_free,
};
