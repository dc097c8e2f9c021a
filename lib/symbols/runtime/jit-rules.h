/* How to unwind generated code, by the `kind` and `frame` of its `jit` record. */
#pragma once

#include "stream/record.h"
#include "unwind/rules.h"

enum jit_kind {
	JIT_FRAME_POINTER,
	JIT_FIXED,
	JIT_BARE,
	JIT_INTERPRETER,
	JIT_OPAQUE,
	JIT_TRAMPOLINE
};

/* It has no padding. */
struct jit_frame {
	enum jit_kind kind;
	uint32_t size;
};

struct jit_frame jit_frame_of(const struct record *jit);

/* The frame at @offset in the code, which differs from place to place in a trampoline. */
struct jit_frame jit_frame_at(struct jit_frame frame, uint64_t offset);

/* For x86-64. False if the frame pointer is all there is to go by. */
bool jit_rules(struct jit_frame frame, struct frame_rules *out);

/* CPython under -X perf calls each function through a copy of one small piece of code. */
static inline bool is_python_trampoline(struct str name)
{
	return str_starts(name, "py::");
}
