/*
 * One thread's calls that have not returned. The trace has no stack pointer, so
 * frames are known by their return addresses: control that arrives in the
 * function of an outer frame, as after longjmp or a throw, has left the inner.
 *
 * A gap ends what is known: any of the calls may have returned in it and been
 * made anew, from elsewhere. A switch of stacks, or a gap that lies wholly in the
 * kernel, only hides the frames. They come back when control arrives in one of
 * their functions that has only ever been reached by that one chain of calls.
 */
#pragma once

#include "pt/functions.h"

/* Of deeper stacks the outer half is forgotten; depths stay right. */
enum { FRAMES_MAX = 4096 };

struct call_frame {
	uint64_t resume; /* the return address */
	uint64_t callee;
	uint64_t chain;	 /* a hash of the return addresses up to here */
	uint32_t visits; /* where the callee's begin */
	bool far;	 /* entered by a system call, an interrupt or a signal */
};

/* All zeroes is that of a thread of which nothing is known. */
struct callstack {
	VEC(struct call_frame) frames;
	VEC(uint64_t) visits; /* for each frame, the places that it has been returned to */
	struct idmap chains;  /* from a callee to its one chain, or to a mark for several */
	size_t hidden;	      /* how many frames */
	bool adrift;	      /* since they were hidden */
	bool rooted;	      /* the first frame is the outermost */
	int64_t base, drift;  /* the depth of the first frame; a guess to add while adrift */
	uint64_t paused_at;
};

/* The depth that a call would have now, and its return. */
static inline int64_t callstack_depth(const struct callstack *s)
{
	return s->base + s->drift + (int64_t)s->frames.len;
}

static inline bool callstack_is_whole(const struct callstack *s)
{
	return s->rooted && !s->adrift;
}

struct error *callstack_call(struct callstack *s, uint64_t resume, uint64_t callee, bool far);

/* Control has gone to @to. Each returns the number of frames that it has left. */
size_t callstack_return(struct callstack *s, struct functions *f, uint64_t to);
size_t callstack_far_return(struct callstack *s, struct functions *f, uint64_t to);
size_t callstack_jump(struct callstack *s, struct functions *f, uint64_t from, uint64_t to);

/* Tracing has been off. Sets *@signal, and changes nothing, if a handler seems to start at @to. */
size_t callstack_resume(struct callstack *s, struct functions *f, uint64_t to, bool *signal);

/* Code has run unseen: of any kind, or the kernel's alone. Depths go on from where they are. */
void callstack_forget(struct callstack *s);
void callstack_forget_kernel(struct callstack *s, const struct context *c);

/* Empties @s, for a thread that starts from scratch. */
void callstack_restart(struct callstack *s);

/* Gives the empty @child the frames of the thread that forked it. */
struct error *callstack_inherit(struct callstack *child, const struct callstack *parent);

/* Leaves @s all zeroes. */
void callstack_release(struct callstack *s);
