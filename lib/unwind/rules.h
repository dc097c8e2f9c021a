/*
 * How to get from a frame to its caller's, at one address. The CFA (canonical
 * frame address) is the stack pointer that the caller had.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "unwind/arch.h"

enum rule_kind {
	RULE_UNCHANGED,
	RULE_UNDEFINED,
	RULE_REGISTER,	    /* the register `from`, plus `offset` */
	RULE_OFFSET,	    /* the CFA plus `offset` */
	RULE_AT_OFFSET,	    /* the word at that address */
	RULE_EXPRESSION,    /* the value of `expression` */
	RULE_AT_EXPRESSION, /* the word at that address */
};

struct rule {
	enum rule_kind kind;
	uint8_t reg, from;
	int64_t offset;
	struct str expression;
};

/* Whose frame the frame pointer is at, where a runtime's tables tell that and the CFA does not. */
enum frame_pointer { FP_UNTOLD, FP_OWN, FP_CALLERS };

struct frame_rules {
	struct rule cfa;
	const struct rule *saved; /* one for each register that has changed */
	uint8_t nsaved, return_reg;
	uint16_t pushed; /* if not 0, `saved` is all within so many bytes below the CFA */
	bool outermost;	 /* there is no caller */
	bool signal;	 /* the caller was interrupted, and made no call */
	bool guessed;	 /* nothing says that this code keeps a frame pointer */
	bool inferred;	 /* from the machine code, so a caller needs checking */
	bool planted;	 /* no call returns here: a fiber was started with this address */
	enum frame_pointer fp;
	int32_t callee; /* if a direct call ends here: its target, less its end; or 0 */
};

/* NULL if @reg is unchanged. */
static inline const struct rule *rules_find(const struct frame_rules *rules, unsigned reg)
{
	for (size_t i = 0; i < rules->nsaved; i++)
		if (rules->saved[i].reg == reg)
			return &rules->saved[i];
	return NULL;
}

struct fde;

/* Runs the instructions of @fde up to @addr. *@out is in @arena, or NULL if they are faulty. */
struct error *rules_at(const struct fde *fde, uint64_t addr, struct arena *arena,
		       const struct frame_rules **out);
