/*
 * What x86-64 instructions do to the registers and the stack, in terms of the values that the
 * registers had at the start. It follows only the moves and sums that frames are made with.
 */
#pragma once

#include <Zydis/Zydis.h>

#include "base/util.h"

/* As DWARF numbers them. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

#define X86_64_PRESERVED (1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15)

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_SUM,    /* what `reg` was, plus `offset` */
	VALUE_LOADED, /* what was at that address */
};

struct symbolic_value {
	uint8_t kind, reg;
	int32_t offset;
};

enum { STORES_MAX = 24 };

struct symbolic_state {
	struct symbolic_value regs[RIP];
	struct {
		struct symbolic_value addr, value;
	} stores[STORES_MAX];
	size_t nstores;
};

struct x86_insn {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

void symbolic_start(struct symbolic_state *s);

/* A call counts as having returned. */
void symbolic_run(struct symbolic_state *s, const struct x86_insn *insn);

/* The word at @addr. */
struct symbolic_value symbolic_load(const struct symbolic_state *s, struct symbolic_value addr);
