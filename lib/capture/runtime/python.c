/*
 * CPython. Its frames are read by a watcher as each sample is taken, and wait here
 * for the capture to reach that sample.
 *
 * They are joined with the sample's native frames only if the native stack is still
 * as the kernel copied it: then both were on the stack together. If the thread has gone
 * on, they take the place of its stack, which is then that of a moment later.
 */
#include <pthread.h>
#include <stdio.h>

#include "base/clock.h"
#include "capture/proc.h"
#include "capture/runtime/python-code.h"
#include "capture/runtime/watchers.h"

/* After this, the present says little about the moment of a sample. */
#define LATE_MAX (20 * NSEC_PER_MSEC)

/* A system call may fill in a structure of up to this size on the stack. */
enum { RESULT_MAX = 256 };

enum { WORD = sizeof(uint64_t), READINGS_MAX = 4 };

/* The frames of one sample. */
struct python_sample {
	uint64_t time, codes; /* the latter is their `count` */
	int64_t tid;
	bool joined, inexact, cut;
	size_t depth;
	uint64_t words[]; /* so many addresses, root first, and as many anchors */
};

struct python {
	struct guest *guest;
	struct python_layout layout;
	struct watch watch;
	struct python_sample *lent;

	pthread_mutex_t lock; /* for the rest */
	struct python_threads threads;
	struct python_codes codes;
	struct python_stack stack, again;
	VEC(struct python_sample *) waiting;
	struct buf text;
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

static bool may_be_result(const struct record *sample, uint64_t addr, uint64_t sp)
{
	struct addrs regs = record_addrs(sample, F_REGS);

	if (!str_is(record_str(sample, F_MODE), "kernel"))
		return false;
	for (size_t i = 0; i < regs.len; i++)
		if (regs.at[i] != sp && addr - regs.at[i] < RESULT_MAX)
			return true;
	return false;
}

/* Is the native stack as it was in the sample, up to the outermost loop? */
static bool is_unchanged(const struct python *p, const struct sighting *s)
{
	struct str copy = record_str(s->sample, F_USTACK), now;
	uint64_t sp = record_stack_pointer(s->sample), root = vec_last(&p->stack.frames).anchor;

	copy.len = MIN(copy.len, root - sp) / WORD * WORD;
	for (uint64_t at = sp; copy.len; at += now.len, copy = str_skip(copy, now.len)) {
		now = remote_pages_at(s->pages, at);
		now.len = MIN(now.len, copy.len);
		if (!now.len)
			return false;
		if (!memcmp(now.ptr, copy.ptr, now.len))
			continue;
		for (size_t i = 0; i < now.len; i++)
			if (now.ptr[i] != copy.ptr[i] && !may_be_result(s->sample, at + i, sp))
				return false;
	}
	return true;
}

static bool is_running(struct python *p, pid_t tid)
{
	char name[64];
	const char *name_end;

	snprintf(name, sizeof(name), "task/%d/stat", tid);
	if (!proc_read(p->guest->pid, name, &p->text))
		return false;
	name_end = strrchr(buf_cstr(&p->text), ')');
	return name_end && str_starts(str_from(name_end), ") R");
}

static struct error *keep(struct python *p, const struct record *sample, bool joined, bool inexact)
{
	size_t depth = p->stack.frames.len;
	struct python_sample *kept = malloc(sizeof(*kept) + 2 * depth * WORD);

	if (!kept || !vec_push(&p->waiting, kept)) {
		free(kept);
		return error_nomem();
	}
	*kept = (struct python_sample){
		.time = record_u64(sample, F_TIME),
		.codes = p->codes.count,
		.tid = record_i64(sample, F_TID),
		.joined = joined,
		.inexact = inexact,
		.cut = p->stack.cut,
		.depth = depth,
	};
	for (size_t i = 0; i < depth; i++) {
		kept->words[i] = p->stack.frames.items[depth - 1 - i].instruction;
		kept->words[depth + i] = p->stack.frames.items[depth - 1 - i].anchor;
	}
	if (kept->cut)
		kept->words[depth] = 0;
	return NULL;
}

/* A thread that has gone to sleep since would have its sample's time put down to the wait. */
static struct error *look_locked(struct python *p, const struct sighting *s)
{
	pid_t tid = (pid_t)record_i64(s->sample, F_TID);
	bool joined, inexact;

	if (!s->prompt && clock_now() - record_u64(s->sample, F_TIME) > LATE_MAX && s->timed)
		return NULL;
	TRY(read_stack(p, s));
	if (!p->stack.frames.len)
		return NULL;
	joined = is_unchanged(p, s);
	inexact = !(joined && s->prompt) && s->timed && is_running(p, tid);
	if (!joined && !inexact)
		return NULL;
	TRY(python_codes_resolve(&p->codes, tid, &p->stack));
	return p->stack.frames.len ? keep(p, s->sample, joined, inexact) : NULL;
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

/* Takes out the one for @sample, and drops those whose samples never came. */
static struct python_sample *take_waiting(struct python *p, const struct record *sample)
{
	uint64_t time = record_u64(sample, F_TIME);
	struct python_sample *found = NULL;
	size_t left = 0;

	vec_for_each(each, &p->waiting) {
		if (!found && (*each)->time == time && (*each)->tid == record_i64(sample, F_TID))
			found = *each;
		else if ((*each)->time < time)
			free(*each);
		else
			p->waiting.items[left++] = *each;
	}
	p->waiting.len = left;
	return found;
}

static void replace_stack(struct record *sample, const struct python_sample *frames)
{
	static const enum field native[] = { F_KDEPTH, F_TRUNCATED, F_REGMASK, F_REGS, F_USTACK };

	for (size_t i = 0; i < ARRAY_SIZE(native); i++)
		record_unset(sample, native[i]);
	record_set_text(sample, F_MODE, "user");
	record_set_u64(sample, F_IP, frames->words[frames->depth - 1]);
	record_set_addrs(sample, F_STACK, frames->words, frames->depth);
	if (frames->cut)
		record_set_u64(sample, F_TRUNCATED, 1);
}

static void add_frames(struct record *sample, const struct python_sample *frames)
{
	record_set_text(sample, F_RUNTIME, "python");
	record_set_addrs(sample, F_RTSTACK, frames->words, frames->depth);
	record_set_addrs(sample, F_RTANCHORS, frames->words + frames->depth, frames->depth);
}

static struct error *python_sample(void *state, struct record *sample)
{
	struct python *p = state;
	struct python_backlog due = { 0 };
	struct error *err = NULL;

	free(p->lent);
	pthread_mutex_lock(&p->lock);
	p->lent = take_waiting(p, sample);
	if (p->lent)
		err = python_codes_take(&p->codes, p->lent->codes, &due);
	pthread_mutex_unlock(&p->lock);
	if (!p->lent || err)
		return err;

	if (p->lent->joined)
		add_frames(sample, p->lent);
	else
		replace_stack(sample, p->lent);
	if (p->lent->inexact)
		record_set_u64(sample, F_INEXACT, 1);
	return python_backlog_write(&due, sample, p->guest->context->out);
}

static void python_free(void *state)
{
	struct python *p = state;

	watchers_remove(p->guest->context->watchers, p->guest->pid);
	vec_for_each(each, &p->waiting)
		free(*each);
	vec_release(&p->waiting);
	vec_release(&p->stack.frames);
	vec_release(&p->again.frames);
	python_codes_release(&p->codes);
	python_threads_release(&p->threads);
	buf_release(&p->text);
	free(p->lent);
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
	p->layout = *layout;
	p->threads.layout = p->codes.layout = &p->layout;
	p->threads.nested = own_pid > 0 && own_pid != guest->pid;
	p->watch = (struct watch){ look, p };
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
	.sample = python_sample,
	.free = python_free,
};
