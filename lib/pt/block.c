#include "pt/block.h"

#include <Zydis/Zydis.h>

enum { X86_PAGE_SIZE = 4096 };

static enum step_kind kind_of_branch(const ZydisDecodedInstruction *insn)
{
	bool far = insn->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
	bool direct = insn->raw.imm[0].is_relative;

	if (insn->mnemonic == ZYDIS_MNEMONIC_RET)
		return far ? STEP_FAR_RETURN : STEP_RETURN;
	if (insn->mnemonic == ZYDIS_MNEMONIC_JMP)
		return far ? STEP_FAR_JUMP : direct ? STEP_JUMP : STEP_INDIRECT_JUMP;
	if (far || !direct)
		return far ? STEP_FAR_CALL : STEP_INDIRECT_CALL;

	/* A call of the next instruction only reads the address; the CPU expects no return. */
	return insn->raw.imm[0].value.s ? STEP_CALL : STEP_JUMP;
}

static enum step_kind kind_of(const ZydisDecodedInstruction *insn)
{
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_JMP:
	case ZYDIS_MNEMONIC_RET:
		return kind_of_branch(insn);
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_VMCALL:
		return STEP_FAR_CALL;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_UIRET:
		return STEP_FAR_RETURN;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return STEP_VM_ENTRY;
	case ZYDIS_MNEMONIC_XBEGIN: /* Zydis calls these two branches; the trace does not */
	case ZYDIS_MNEMONIC_XEND:
		return STEP_PLAIN;
	default:
		return insn->meta.category == ZYDIS_CATEGORY_COND_BR ? STEP_CONDITIONAL :
								       STEP_PLAIN;
	}
}

static void init_decoder(ZydisDecoder *decoder, unsigned bits)
{
	if (bits == 64)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (bits == 32)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
}

void block_decode(struct block *b, struct str code, uint64_t vaddr, unsigned bits)
{
	uint64_t in_page = X86_PAGE_SIZE - vaddr % X86_PAGE_SIZE;
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	*b = (struct block){ .kind = STEP_PLAIN, .bits = (uint8_t)bits, .bytes = code.ptr };
	init_decoder(&decoder, bits);
	while (b->kind == STEP_PLAIN && b->count < BLOCK_INSNS_MAX && b->size < in_page &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.ptr + b->size,
							  code.len - b->size, &insn))) {
		b->lengths[b->count++] = insn.length;
		b->size += insn.length;
		b->kind = (uint8_t)kind_of(&insn);
		if (b->kind != STEP_PLAIN && insn.raw.imm[0].is_relative)
			b->displacement = (int32_t)insn.raw.imm[0].value.s;
	}
}
