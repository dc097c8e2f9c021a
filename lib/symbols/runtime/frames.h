/* The native frames of one sample, and those of a runtime, to be made one stack. */
#pragma once

#include "base/vec.h"
#include "stream/record.h"

struct native_frame {
	uint64_t addr;	    /* exact, or within its call */
	uint64_t low, high; /* its part of the stack; 0 where that is unknown */
	struct str function, dso;
	bool unnamed, generated;
};

/* All zeroes is an empty one. */
struct splice {
	VEC(struct native_frame) native; /* the leaf first */
	struct addrs places, anchors;	 /* as many of each, the root first */
	bool complete;

	VEC(uint64_t) result; /* as `native`; if it is left empty, those stay */
	bool failed;
};

static inline void splice_add(struct splice *s, uint64_t addr)
{
	s->failed |= !vec_push(&s->result, addr);
}

/* Each fills `result`, and may change `complete`. */
void splice_python(struct splice *s);
void splice_java(struct splice *s);
void splice_go(struct splice *s);
