/* How far HotSpot's code for x86-64 has got in building its frame, or in taking it down. */
#pragma once

#include "base/str.h"

/* As a `jit` record has them. */
struct frame_shape {
	const char *kind; /* NULL: by the frame pointer */
	uint64_t size;
};

/* After the instructions @done, which start at the entry of a method. */
struct frame_shape x86_shape_in_prologue(struct str done);

/* At offset @at in @code, of a blob that has the shape @whole for most of the time. */
struct frame_shape x86_shape_at(struct str code, size_t at, struct frame_shape whole);

/* So much of the code on either side is enough for that. */
enum { X86_CONTEXT = 24 };
