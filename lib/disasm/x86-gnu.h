/* Zydis writes AT&T operands after Intel's mnemonics. This gives those of the GNU tools. */
#pragma once

#include <Zydis/Zydis.h>

#include "base/buf.h"

/* @operands are as Zydis orders them: the destination first. */
void put_gnu_mnemonic(struct buf *out, const ZydisDecodedInstruction *insn,
		      const ZydisDecodedOperand *operands);
