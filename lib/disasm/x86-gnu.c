#include "disasm/x86-gnu.h"

static const char *renamed(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_CBW:
		return "cbtw";
	case ZYDIS_MNEMONIC_CWDE:
		return "cwtl";
	case ZYDIS_MNEMONIC_CDQE:
		return "cltq";
	case ZYDIS_MNEMONIC_CWD:
		return "cwtd";
	case ZYDIS_MNEMONIC_CDQ:
		return "cltd";
	case ZYDIS_MNEMONIC_CQO:
		return "cqto";
	default:
		return ZydisMnemonicGetString(mnemonic);
	}
}

/* jz is je, setnbe is seta, and so on. False if @name is not of that kind. */
static bool put_conditional(struct buf *out, struct str name)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const char *const conditions[][2] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
		{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" },
	};

	for (size_t s = 0; s < ARRAY_SIZE(stems); s++) {
		if (!str_eat(&name, stems[s]))
			continue;
		for (size_t c = 0; c < ARRAY_SIZE(conditions); c++)
			if (str_is(name, conditions[c][0]))
				name = str_from(conditions[c][1]);
		buf_puts(out, stems[s]);
		buf_put_str(out, name);
		return true;
	}
	return false;
}

static const char *integer_suffix(unsigned bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

static const char *x87_suffix(const ZydisDecodedOperand *memory, const char *name)
{
	if (memory->element_type == ZYDIS_ELEMENT_TYPE_INT && name[1] == 'i')
		return memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
	switch (memory->element_type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
		return "s";
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
		return "l";
	case ZYDIS_ELEMENT_TYPE_FLOAT80:
		return "t";
	default:
		return "";
	}
}

static bool comes_in_sizes(const ZydisDecodedInstruction *insn)
{
	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_ROTATE:
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_WIDENOP:
		return true;
	default:
		return false;
	}
}

/* Needed where no register tells the size of a memory operand. The count of a shift does not. */
static const char *size_suffix(const ZydisDecodedInstruction *insn,
			       const ZydisDecodedOperand *operands, const char *name)
{
	bool counted = insn->meta.category == ZYDIS_CATEGORY_SHIFT ||
		       insn->meta.category == ZYDIS_CATEGORY_ROTATE;
	size_t count = insn->operand_count_visible;

	if (count && insn->meta.category == ZYDIS_CATEGORY_X87_ALU)
		return operands[count - 1].type == ZYDIS_OPERAND_TYPE_MEMORY ?
			       x87_suffix(&operands[count - 1], name) :
			       "";
	if (!count || operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY || !comes_in_sizes(insn))
		return "";
	for (size_t i = 1; i < count - counted; i++)
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			return "";
	return integer_suffix(operands[0].size);
}

void put_gnu_mnemonic(struct buf *out, const ZydisDecodedInstruction *insn,
		      const ZydisDecodedOperand *operands)
{
	const char *name = renamed(insn->mnemonic);

	if (insn->mnemonic == ZYDIS_MNEMONIC_MOVZX || insn->mnemonic == ZYDIS_MNEMONIC_MOVSX ||
	    insn->mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
		buf_add(out, name, strlen("movz"));
		buf_puts(out, integer_suffix(operands[1].size));
		buf_puts(out, integer_suffix(operands[0].size));
	} else if (insn->mnemonic == ZYDIS_MNEMONIC_MOV &&
		   (insn->raw.imm[0].size == 64 || insn->raw.disp.size == 64)) {
		buf_puts(out, "movabs");
	} else if (!put_conditional(out, str_from(name))) {
		buf_puts(out, name);
		buf_puts(out, size_suffix(insn, operands, name));
	}
}
