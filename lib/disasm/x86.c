/* x86, by Zydis. */
#include "disasm/isa.h"
#include "disasm/x86-gnu.h"

enum { MODE_16, MODE_32, MODE_64, MODES };
enum { TEXT_MAX = 256 };

struct x86 {
	ZydisDecoder decoders[MODES];
	ZydisFormatter formatter;
};

static struct error *x86_open(void *state)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	struct x86 *d = state;

	ZydisDecoderInit(&d->decoders[MODE_16], ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	ZydisDecoderInit(&d->decoders[MODE_32], ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	ZydisDecoderInit(&d->decoders[MODE_64], ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisFormatterInit(&d->formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&d->formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&d->formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL,
				  ZYAN_TRUE);
	ZydisFormatterSetProperty(&d->formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
				  ZYDIS_SIGNEDNESS_UNSIGNED);
	for (size_t i = 0; i < ARRAY_SIZE(unpadded); i++)
		ZydisFormatterSetProperty(&d->formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
	return NULL;
}

static bool is_indirect(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *operands)
{
	return (insn->mnemonic == ZYDIS_MNEMONIC_CALL || insn->mnemonic == ZYDIS_MNEMONIC_JMP) &&
	       (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER ||
		operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY);
}

/* Appends Zydis's @line, with the mnemonic replaced and the operands closed up. */
static void put_line(struct buf *text, const char *line, const ZydisDecodedInstruction *insn,
		     const ZydisDecodedOperand *operands)
{
	const char *mnemonic = strstr(line, ZydisMnemonicGetString(insn->mnemonic));
	const char *rest;

	if (!mnemonic) {
		buf_puts(text, line);
		return;
	}
	buf_put_str(text, str_span(line, mnemonic));
	put_gnu_mnemonic(text, insn, operands);
	rest = strchrnul(mnemonic, ' ');
	if (*rest)
		buf_puts(text, is_indirect(insn, operands) && rest[1] != '*' ? " *" : " ");
	for (; *rest; rest++)
		if (*rest != ' ')
			buf_putc(text, *rest);
}

static bool decode(const struct x86 *d, unsigned bits, struct str code,
		   ZydisDecodedInstruction *insn, ZydisDecodedOperand *operands)
{
	size_t mode = bits == 16 ? MODE_16 : bits == 32 ? MODE_32 : MODE_64;

	if (ZYAN_FAILED(
		    ZydisDecoderDecodeFull(&d->decoders[mode], code.ptr, code.len, insn, operands)))
		return false;

	/* The register in a long nop is a mere part of its encoding. */
	if (insn->mnemonic == ZYDIS_MNEMONIC_NOP && insn->operand_count_visible > 1)
		insn->operand_count_visible = 1;
	return true;
}

/* Compilers put `notrack` on the jump of a switch, which stays in its function. */
static enum insn_exit exit_of(const ZydisDecodedInstruction *insn,
			      const ZydisDecodedOperand *operands)
{
	if (insn->mnemonic == ZYDIS_MNEMONIC_RET)
		return EXIT_RETURN;
	if (insn->mnemonic != ZYDIS_MNEMONIC_JMP || insn->attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		return EXIT_NONE;
	return is_indirect(insn, operands) ? EXIT_INDIRECT : EXIT_NONE;
}

static struct decoded_insn x86_disassemble(const void *state, unsigned bits, struct str code,
					   uint64_t ip, struct buf *text)
{
	const struct x86 *d = state;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct decoded_insn result = { .len = 1 };
	ZydisDecodedInstruction insn;
	char line[TEXT_MAX];

	if (!decode(d, bits, code, &insn, operands) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(&d->formatter, &insn, operands,
							insn.operand_count_visible, line,
							sizeof(line), ip, NULL))) {
		buf_puts(text, "(bad)");
		result.exit = EXIT_UNDECODED;
		return result;
	}
	put_line(text, line, &insn, operands);
	result.len = insn.length;
	result.exit = exit_of(&insn, operands);
	if (insn.operand_count_visible && operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    operands[0].imm.is_relative &&
	    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&insn, &operands[0], ip, &result.target)))
		result.flow = insn.mnemonic == ZYDIS_MNEMONIC_CALL ? FLOW_CALL : FLOW_JUMP;
	return result;
}

const struct isa isa_x86 = { sizeof(struct x86), x86_open, NULL, x86_disassemble };
