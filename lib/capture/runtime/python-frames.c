#include "capture/runtime/python-frames.h"

#include "base/clock.h"
#include "capture/proc.h"

/* Twice the default limit on recursion. Reading them costs a sample 100 µs. */
enum { DEPTH_MAX = 2048 };

enum { THREADS_MAX = 1 << 16 };

/* A search reads each thread's state, and should take a hundredth of the time at most. */
#define SEARCH_PAUSE_PER_THREAD (200 * NSEC_PER_USEC)

/* Up to 3.12 the thread points to a _PyCFrame on the native stack, and that to the frame. */
enum { CFRAME_FRAME_3_11 = 8, CFRAME_PREVIOUS_3_11 = 16, CFRAME_FRAME_3_12 = 0 };

/* From 3.12 on, each loop has a frame of its own on the native stack, with this owner or later. */
enum { OWNED_BY_LOOP = 3 };

/* From 3.14 on, the low bits of a reference say how it is counted. */
#define REFERENCE_TAG UINT64_C(3)

static void *as_value(uint64_t number)
{
	return (void *)(uintptr_t)number; /* NOLINT: only ever turned back */
}

static uint64_t word(struct remote_pages *pages, uint64_t object, uint64_t offset)
{
	return remote_pages_uint(pages, object + offset, sizeof(uint64_t));
}

static uint64_t own_id(struct python_threads *t, pid_t tid)
{
	int64_t id = t->nested ? (intptr_t)idmap_get(&t->own_ids, (uint64_t)tid) : tid;

	if (!id && (id = proc_status(tid, "NSpid")) > 0)
		idmap_put(&t->own_ids, (uint64_t)tid, as_value((uint64_t)id));
	return (uint64_t)id;
}

static uint64_t top_frame(const struct python_layout *l, struct remote_pages *pages, uint64_t state)
{
	uint64_t top = word(pages, state, l->offsets.thread_top);

	if (l->minor > 12)
		return top;
	return word(pages, top, l->minor == 11 ? CFRAME_FRAME_3_11 : CFRAME_FRAME_3_12);
}

/* A thread has a state in each interpreter that it has entered. The newest comes first. */
static struct error *search_threads(struct python_threads *t, struct remote_pages *pages)
{
	const struct python_offsets *o = &t->layout->offsets;
	uint64_t interpreter = word(pages, t->layout->runtime, o->runtime_interpreters);
	size_t count = 0;

	idmap_release(&t->states);
	for (; interpreter && count++ < THREADS_MAX;
	     interpreter = word(pages, interpreter, o->interpreter_next)) {
		for (uint64_t state = word(pages, interpreter, o->interpreter_threads);
		     state && count++ < THREADS_MAX; state = word(pages, state, o->thread_next)) {
			uint64_t id = word(pages, state, o->thread_id);
			uint64_t other = (uintptr_t)idmap_get(&t->states, id);

			if ((!other || !top_frame(t->layout, pages, other)) &&
			    !idmap_put(&t->states, id, as_value(state)))
				return error_nomem();
		}
	}
	t->next_search = clock_now() + count * SEARCH_PAUSE_PER_THREAD;
	return NULL;
}

/* The state of the thread @id if that runs Python, or 0. */
static uint64_t known_state(const struct python_threads *t, struct remote_pages *pages, uint64_t id)
{
	uint64_t state = (uintptr_t)idmap_get(&t->states, id);

	if (!state || word(pages, state, t->layout->offsets.thread_id) != id)
		return 0;
	return top_frame(t->layout, pages, state) ? state : 0;
}

static struct python_frame frame_at(const struct python_offsets *o, struct remote_pages *pages,
				    uint64_t frame)
{
	return (struct python_frame){
		.code = word(pages, frame, o->frame_code) & ~REFERENCE_TAG,
		.instruction = word(pages, frame, o->frame_instruction),
	};
}

/* Gives the frames that have none yet their @anchor. */
static void anchor_frames(struct python_stack *s, uint64_t anchor)
{
	for (size_t i = s->frames.len; i && !s->frames.items[i - 1].anchor; i--)
		s->frames.items[i - 1].anchor = anchor;
}

/* In 3.11 a frame says that it is the first of its loop, and the _PyCFrames have to agree. */
static bool leave_loop_3_11(struct remote_pages *pages, uint64_t *cframe, uint64_t caller)
{
	*cframe = word(pages, *cframe, CFRAME_PREVIOUS_3_11);
	return *cframe && word(pages, *cframe, CFRAME_FRAME_3_11) == caller;
}

static struct error *walk(const struct python_layout *l, struct remote_pages *pages, uint64_t state,
			  struct python_stack *out)
{
	const struct python_offsets *o = &l->offsets;
	uint64_t cframe = word(pages, state, o->thread_top), frame = top_frame(l, pages, state);
	bool sound = true;

	for (size_t steps = 0; frame && sound && steps < DEPTH_MAX; steps++) {
		uint64_t entry = remote_pages_uint(pages, frame + o->frame_entry, 1);
		uint64_t caller = word(pages, frame, o->frame_previous);

		if (l->minor > 11 && entry >= OWNED_BY_LOOP)
			anchor_frames(out, frame);
		else if (!vec_push(&out->frames, frame_at(o, pages, frame)))
			return error_nomem();
		if (l->minor == 11 && entry) {
			anchor_frames(out, cframe);
			sound = leave_loop_3_11(pages, &cframe, caller);
		}
		frame = caller;
	}
	out->cut = frame;
	if (!sound || (!out->cut && out->frames.len && !vec_last(&out->frames).anchor))
		out->frames.len = 0;
	return NULL;
}

struct error *python_frames_read(struct python_threads *t, pid_t tid, struct remote_pages *pages,
				 struct python_stack *out)
{
	uint64_t id = own_id(t, tid), state;

	out->frames.len = 0;
	remote_pages_reset(pages, tid);
	state = known_state(t, pages, id);
	if (!state && clock_now() >= t->next_search) {
		TRY(search_threads(t, pages));
		state = known_state(t, pages, id);
	}
	return state ? walk(t->layout, pages, state, out) : NULL;
}

void python_threads_release(struct python_threads *t)
{
	idmap_release(&t->states);
	idmap_release(&t->own_ids);
}
