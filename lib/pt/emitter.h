/* Writes the records of one run: those that pass through, and those that steps stand for. */
#pragma once

#include "disasm/disasm.h"
#include "pt/narrow.h"
#include "pt/options.h"
#include "pt/threads.h"
#include "pt/walk.h"

struct emitter {
	/* The caller sets these, and zeroes the rest. */
	const struct decode_options *opts;
	struct sink next;
	struct narrowing narrowing;
	struct functions functions;
	const struct trace_setup *setup; /* NULL until there is a trace */

	struct traced_threads threads;
	struct disassembler *disassembler;
	bool event_name_taken;
	uint64_t gaps[GAP_NO_MEMORY];

	/* For the steps at hand. */
	struct traced_thread *thread;
	bool shows;
	struct record moment; /* time, cpu, pid and tid */
	struct record rec;
	struct buf text;
	VEC(uint64_t) stack;
};

/* The STEP_BITs of the blocks that @mode needs to see. */
unsigned emitter_wants(enum decode_mode mode);

/* Takes the records of the input. */
struct sink emitter_sink(struct emitter *s);

/* Before the first step, and after the last. */
struct error *emitter_begin(struct emitter *s);
struct error *emitter_end(struct emitter *s);

/* Says whose the next steps are, and their @time if it is not 0. @c must last that long. */
struct error *emitter_enter(struct emitter *s, const struct context *c, int64_t cpu, uint64_t time);

/* Takes steps up to a STEP_WHEN or @end, and moves *@step there. */
struct error *emitter_steps(struct emitter *s, const struct step **step, const struct step *end);

void emitter_release(struct emitter *s);
