/* Writes the records of one run: those that pass through, and those that steps stand for. */
#pragma once

#include "code/disasm.h"
#include "code/pt/decoder.h"
#include "code/pt/narrow.h"
#include "code/pt/roster.h"
#include "code/pt/walk.h"

struct scribe {
	/* The caller sets these, and zeroes the rest. */
	const struct decode_options *opts;
	struct sink next;
	struct narrowing narrowing;
	struct functions functions;
	const struct trace_setup *setup; /* NULL until there is a trace */

	struct roster roster;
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
unsigned scribe_wants(enum decode_mode mode);

/* Takes the records of the input. */
struct sink scribe_sink(struct scribe *s);

/* Before the first step, and after the last. */
struct error *scribe_begin(struct scribe *s);
struct error *scribe_end(struct scribe *s);

/* Says whose the next steps are, and their @time if it is not 0. @c must last that long. */
struct error *scribe_enter(struct scribe *s, const struct context *c, int64_t cpu, uint64_t time);

/* Takes steps up to a STEP_WHEN or @end, and moves *@step there. */
struct error *scribe_steps(struct scribe *s, const struct step **step, const struct step *end);

void scribe_release(struct scribe *s);
