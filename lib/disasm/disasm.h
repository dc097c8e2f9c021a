/* x86 instructions as text, in the AT&T syntax and with the mnemonics of objdump. */
#pragma once

#include "base/buf.h"

enum { X86_INSN_MAX = 15 };

enum insn_flow { FLOW_NEXT, FLOW_JUMP, FLOW_CALL };

struct decoded_insn {
	size_t len;
	enum insn_flow flow; /* of a direct jump or call; all else is FLOW_NEXT */
	uint64_t target;     /* where that goes */
};

struct disassembler;

/* NULL when memory runs out. It never changes, so threads may share it. */
struct disassembler *disassembler_new(void);
void disassembler_free(struct disassembler *d);

/*
 * Appends to @text the instruction that starts @code, which is at @ip in a mode
 * of 16, 32 or 64 @bits. What is no instruction reads "(bad)" and is one byte long.
 */
struct decoded_insn disassemble(const struct disassembler *d, unsigned bits, struct str code,
				uint64_t ip, struct buf *text);
