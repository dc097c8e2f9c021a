/* Instructions as text, much as objdump writes them: for x86 in the AT&T syntax. */
#pragma once

#include <elf.h>

#include "disasm/isa.h"

enum { X86_INSN_MAX = 15 };

struct disassembler;

/* @machine is EM_X86_64 or the like. Threads may share one for x86, which never changes. */
struct error *disassembler_new(unsigned machine, struct disassembler **out);

/* Accepts NULL. */
void disassembler_free(struct disassembler *d);

/*
 * Appends to @text the instruction that starts @code, which is at @ip, and on x86 in a mode of
 * 16, 32 or 64 @bits. What is no instruction reads "(bad)", and has the least length of one.
 */
struct decoded_insn disassemble(const struct disassembler *d, unsigned bits, struct str code,
				uint64_t ip, struct buf *text);
