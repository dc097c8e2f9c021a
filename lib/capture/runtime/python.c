/*
 * CPython. Its frames are read by a watcher as each sample is taken, and wait here
 * for the capture to reach that sample.
 *
 * They are joined with the sample's native frames only if the native stack is still
 * as the kernel copied it: then both were on the stack together. If the thread has gone
 * on, they take the place of its stack, which is then that of a moment later.
 */
#include <pthread.h>

#include "base/clock.h"
#include "capture/proc.h"
#include "capture/runtime/found-stacks.h"
#include "capture/runtime/python-code.h"
#include "capture/runtime/runtime.h"
#include "capture/runtime/sleepers.h"
#include "capture/runtime/watchers.h"
#include "capture/stack-copy.h"

/* After this, the present says little about the moment of a sample. */
#define LATE_MAX (20 * NSEC_PER_MSEC)

enum { READINGS_MAX = 4 };

struct python {
	struct guest *guest;
	struct python_layout layout;
	struct watch watch;
	uint64_t watched_since;
	struct sleepers sleepers;

	pthread_mutex_t lock; /* for the rest */
	struct python_threads threads;
	struct python_codes codes;
	struct python_stack stack, again;
	struct found_stacks found; /* their `mark` is the `count` of the codes */
};

/* Where the innermost frame is does not matter. */
static bool same_calls(const struct python_stack *a, const struct python_stack *b)
{
	size_t depth = a->frames.len;

	return depth && depth == b->frames.len &&
	       a->frames.items[0].code == b->frames.items[0].code &&
	       !memcmp(a->frames.items + 1, b->frames.items + 1,
		       (depth - 1) * sizeof(*a->frames.items));
}

/* A thread that runs elsewhere changes its frames as we read: two readings have to agree. */
static struct error *read_stack(struct python *p, const struct sighting *s)
{
	pid_t tid = (pid_t)record_i64(s->sample, F_TID);

	TRY(python_frames_read(&p->threads, tid, s->pages, &p->stack));
	if (s->prompt || !p->stack.frames.len)
		return NULL;
	for (int readings = 1; readings < READINGS_MAX; readings++) {
		struct python_stack last = p->stack;

		p->stack = p->again;
		p->again = last;
		TRY(python_frames_read(&p->threads, tid, s->pages, &p->stack));
		if (same_calls(&p->stack, &p->again))
			return NULL;
	}
	p->stack.frames.len = 0;
	return NULL;
}

/* NULL when memory runs out. */
static struct found_stack *copy_frames(const struct python *p)
{
	size_t depth = p->stack.frames.len;
	struct found_stack *copy = found_stack_new(depth);

	if (!copy)
		return NULL;
	copy->mark = p->codes.count;
	copy->cut = p->stack.cut;
	for (size_t i = 0; i < depth; i++) {
		const struct python_frame *frame = &p->stack.frames.items[depth - 1 - i];

		copy->words[i] = frame->instruction;
		copy->words[depth + i] = i || !copy->cut ? frame->anchor : 0;
	}
	return copy;
}

/* Without frames, it says only that the sample lacks them. */
static struct error *keep(struct python *p, const struct record *sample, bool joined, bool inexact)
{
	struct found_stack *found = copy_frames(p);

	if (found) {
		found->apart = !joined;
		found->inexact = inexact || !found->depth;
	}
	return found_stacks_add(&p->found, sample, found);
}

static bool is_too_late(const struct sighting *s)
{
	return !s->prompt && s->timed && clock_now() - record_u64(s->sample, F_TIME) > LATE_MAX;
}

/* A thread that has gone to sleep since would have its sample's time put down to the wait. */
static struct error *look_locked(struct python *p, const struct sighting *s)
{
	pid_t tid = (pid_t)record_i64(s->sample, F_TID);
	bool joined, has_moved;
	uint64_t anchor;

	p->stack.frames.len = 0;
	if (is_too_late(s))
		return keep(p, s->sample, false, true);
	TRY(read_stack(p, s));
	if (!p->stack.frames.len)
		return NULL;
	anchor = vec_last(&p->stack.frames).anchor;
	joined = sighting_is_unchanged(s, anchor);
	has_moved = !(joined && s->prompt) && s->timed && proc_state(tid) == 'R';
	if (joined || has_moved)
		TRY(python_codes_resolve(&p->codes, tid, &p->stack));
	else
		p->stack.frames.len = 0;

	/* Another CPU may have taken the thread meanwhile, and other code those addresses. */
	if (joined && p->codes.read_names) {
		remote_pages_reset(s->pages, tid);
		joined = sighting_is_unchanged(s, anchor);
		has_moved |= !joined;
	}
	return keep(p, s->sample, joined, has_moved);
}

static struct error *look(void *ctx, const struct sighting *sighting)
{
	struct python *p = ctx;
	struct error *err;

	pthread_mutex_lock(&p->lock);
	err = look_locked(p, sighting);
	pthread_mutex_unlock(&p->lock);
	return err;
}

/* A process is watched from when we hear of it, which is normally while it is still starting. */
static bool was_missed(const struct python *p, uint64_t time)
{
	return time < p->watched_since && time > p->guest->born + LATE_MAX;
}

static struct error *read_sleeper(void *ctx, pid_t tid, struct found_stack **out)
{
	struct python *p = ctx;
	struct error *err;

	pthread_mutex_lock(&p->lock);
	err = python_frames_read(&p->threads, tid, &p->guest->context->pages, &p->stack);
	if (!err && p->stack.frames.len)
		err = python_codes_resolve(&p->codes, tid, &p->stack);
	if (!err && p->stack.frames.len && !(*out = copy_frames(p)))
		err = error_nomem();
	pthread_mutex_unlock(&p->lock);
	return err;
}

static struct error *python_turn(void *state)
{
	struct python *p = state;

	return p->guest->context->waits ? sleepers_turn(&p->sleepers) : NULL;
}

/* *@out is NULL for a sample without frames. */
static struct error *find_frames(struct python *p, struct record *sample,
				 const struct found_stack **out)
{
	bool is_wait = str_is(record_str(sample, F_EVENT), SWITCH_EVENT);

	pthread_mutex_lock(&p->lock);
	*out = found_stacks_take(&p->found, sample);
	pthread_mutex_unlock(&p->lock);
	if (!*out && !is_wait && was_missed(p, record_u64(sample, F_TIME)))
		record_set_u64(sample, F_INEXACT, 1);
	if (!p->guest->context->waits)
		return NULL;
	if (!*out && is_wait && record_has(sample, F_USTACK))
		return sleepers_find(&p->sleepers, sample, out);
	return *out && (*out)->depth ? sleepers_note_running(&p->sleepers, *out) : NULL;
}

/*
 * Looks come out of order when a thread changes its CPU. The code that a late one has read must
 * not enter the stream before the samples that saw other code at those addresses.
 */
static bool would_rename_others(const struct python *p, const struct found_stack *found)
{
	vec_for_each(later, &p->found.waiting)
		if ((*later)->mark < MIN(found->mark, p->codes.replaced))
			return true;
	return false;
}

static struct error *python_sample(void *state, struct record *sample)
{
	struct python *p = state;
	struct python_backlog due = { 0 };
	const struct found_stack *found;
	struct error *err = NULL;

	TRY(find_frames(p, sample, &found));
	if (!found)
		return NULL;
	pthread_mutex_lock(&p->lock);
	if (would_rename_others(p, found)) {
		record_set_u64(sample, F_INEXACT, 1);
	} else {
		found_stack_apply(found, "python", sample);
		err = python_codes_take(&p->codes, found->mark, &due);
	}
	pthread_mutex_unlock(&p->lock);
	return err ? err : python_backlog_write(&due, sample, p->guest->context->out);
}

static void python_free(void *state)
{
	struct python *p = state;

	watchers_remove(p->guest->context->watchers, p->guest->pid, &p->watch);
	sleepers_release(&p->sleepers);
	found_stacks_release(&p->found);
	vec_release(&p->stack.frames);
	vec_release(&p->again.frames);
	python_codes_release(&p->codes);
	python_threads_release(&p->threads);
	free(p);
}

static struct error *follow(struct guest *guest, const struct python_layout *layout, void **state)
{
	struct python *p = calloc(1, sizeof(*p));
	int64_t own_pid = proc_status(guest->pid, "NSpid");

	if (!p)
		return error_nomem();
	*state = p;
	p->guest = guest;
	p->watched_since = clock_now();
	p->layout = *layout;
	p->threads.layout = p->codes.layout = &p->layout;
	p->threads.nested = own_pid > 0 && own_pid != guest->pid;
	p->sleepers = (struct sleepers){ guest->pid, read_sleeper, .ctx = p };
	p->watch = (struct watch){ look, .ctx = p };
	pthread_mutex_init(&p->lock, NULL);
	return watchers_add(guest->context->watchers, guest->pid, &p->watch);
}

static struct error *python_inherit(const void *parent, struct guest *child, void **state)
{
	return follow(child, &((const struct python *)parent)->layout, state);
}

static struct error *python_detect(struct guest *guest, const struct record *map, void **state)
{
	struct str name = mapped_name(map);
	struct python_layout layout;
	enum python_support support;
	struct remote_file file;

	str_eat(&name, "lib");
	if (!str_starts(name, "python") || !watchers_have_stacks(guest->context->watchers) ||
	    !remote_file_open(&file, map))
		return NULL;
	support = python_layout_find(&file, &layout);
	elf_file_free(file.elf);
	if (support == NOT_PYTHON)
		return NULL;
	if (support == PYTHON_UNSUPPORTED)
		return runtime_say(guest, "only CPython 3.11 to 3.14 show their functions");
	if (remote_is_forbidden(guest->pid))
		return runtime_say(guest, "Python's functions stay unseen: " REMOTE_FORBIDDEN);
	return follow(guest, &layout, state);
}

const struct runtime python_runtime = {
	.detect = python_detect,
	.inherit = python_inherit,
	.turn = python_turn,
	.sample = python_sample,
	.free = python_free,
};
