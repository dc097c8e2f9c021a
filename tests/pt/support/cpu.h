/* A model of how a CPU traces user code: what it compresses, defers and tells of time. */
#pragma once

#include "pt/support/encoder.h"
#include "pt/support/stepper.h"

/* Time is the TSC itself. */
enum { MTC_SHIFT = 3, CRYSTAL_RATIO = 50, NOMINAL_RATIO = 20, CORE_RATIO = 40 };

struct cpu_features {
	bool mtc, cyc; /* without MTC, there is a TSC wherever tracing resumes */
	bool noise;    /* padding, paging and power packets */
	bool long_tnt, deferred_tips, plain_returns;
	uint64_t psb_period; /* in bytes, about */
};

struct model_cpu {
	const struct cpu_features *features; /* the caller sets this, and zeroes the rest */
	struct encoder out;
	bool enabled;
	uint64_t tsc, last_cyc;
	size_t last_psb;
	uint64_t tnt;
	unsigned tnt_count;
	VEC(uint64_t) tips, returns;
};

/* Time passes, up to @tsc. The first call starts the trace. */
void cpu_tick(struct model_cpu *c, uint64_t tsc);

/* Executes @step, which leads to @next. If it is a call, it pushes @resume. */
void cpu_execute(struct model_cpu *c, const struct true_step *step, uint64_t next, uint64_t resume);

/* An interrupt enters the kernel before @ip. */
void cpu_interrupt(struct model_cpu *c, uint64_t ip);

/* All from the last branch is lost, up to @ip. */
void cpu_overflow(struct model_cpu *c, uint64_t ip);

void cpu_release(struct model_cpu *c);
