#include "unwind/x86-64-effects.h"

enum { WORD = 8, NO_REGISTER = RIP };

static const struct symbolic_value unknown = { .kind = VALUE_UNKNOWN };

void symbolic_start(struct symbolic_state *s)
{
	for (unsigned reg = 0; reg < RIP; reg++)
		s->regs[reg] = (struct symbolic_value){ VALUE_SUM, (uint8_t)reg, 0 };
	s->nstores = 0;
}

/* Of the general register that @reg is part of. */
static unsigned number_of(ZydisRegister reg)
{
	static const uint8_t from_encoding[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
						 R8,  R9,  R10, R11, R12, R13, R14, R15 };

	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return from_encoding[reg - ZYDIS_REGISTER_RAX];
}

static struct symbolic_value plus(struct symbolic_value value, int64_t more)
{
	if (value.kind != VALUE_SUM || __builtin_add_overflow(value.offset, more, &value.offset))
		return unknown;
	return value;
}

static size_t find_store(const struct symbolic_state *s, struct symbolic_value addr)
{
	size_t i = 0;

	while (i < s->nstores &&
	       (s->stores[i].addr.reg != addr.reg || s->stores[i].addr.offset != addr.offset))
		i++;
	return i;
}

struct symbolic_value symbolic_load(const struct symbolic_state *s, struct symbolic_value addr)
{
	size_t i = find_store(s, addr);

	if (addr.kind != VALUE_SUM)
		return unknown;
	if (i < s->nstores)
		return s->stores[i].value;
	return (struct symbolic_value){ VALUE_LOADED, addr.reg, addr.offset };
}

/* Only a saved register or stack pointer is worth a place; the rest is the function's data. */
static void store(struct symbolic_state *s, struct symbolic_value addr, struct symbolic_value value,
		  bool is_push)
{
	bool is_saved =
		value.kind != VALUE_UNKNOWN && (X86_64_PRESERVED | 1 << RSP) >> value.reg & 1;
	size_t i = find_store(s, addr);

	if (addr.kind != VALUE_SUM || (i == s->nstores && !is_saved && !is_push))
		return;
	if (i == STORES_MAX) {
		s->regs[RSP] = s->regs[RBP] = unknown;
		return;
	}
	s->nstores += i == s->nstores;
	s->stores[i].addr = addr;
	s->stores[i].value = value;
}

static struct symbolic_value address_of(const struct symbolic_state *s,
					const ZydisDecodedOperand *op)
{
	if (number_of(op->mem.base) == NO_REGISTER || op->mem.index != ZYDIS_REGISTER_NONE)
		return unknown;
	return plus(s->regs[number_of(op->mem.base)], op->mem.disp.value);
}

static struct symbolic_value get(const struct symbolic_state *s, const ZydisDecodedOperand *op)
{
	if (op->size != 8 * WORD)
		return unknown;
	if (op->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return symbolic_load(s, address_of(s, op));
	if (op->type != ZYDIS_OPERAND_TYPE_REGISTER || number_of(op->reg.value) == NO_REGISTER)
		return unknown;
	return s->regs[number_of(op->reg.value)];
}

static void set(struct symbolic_state *s, const ZydisDecodedOperand *op,
		struct symbolic_value value)
{
	value = op->size == 8 * WORD ? value : unknown;
	if (op->type == ZYDIS_OPERAND_TYPE_MEMORY)
		store(s, address_of(s, op), value, false);
	else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && number_of(op->reg.value) != NO_REGISTER)
		s->regs[number_of(op->reg.value)] = value;
}

static void push(struct symbolic_state *s, struct symbolic_value value)
{
	s->regs[RSP] = plus(s->regs[RSP], -WORD);
	store(s, s->regs[RSP], value, true);
}

static struct symbolic_value pop(struct symbolic_state *s)
{
	struct symbolic_value value = symbolic_load(s, s->regs[RSP]);

	s->regs[RSP] = plus(s->regs[RSP], WORD);
	return value;
}

static void forget_results(struct symbolic_state *s, const struct x86_insn *insn)
{
	for (size_t i = 0; i < insn->decoded.operand_count; i++)
		if (insn->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			set(s, &insn->operands[i], unknown);
}

void symbolic_run(struct symbolic_state *s, const struct x86_insn *insn)
{
	const ZydisDecodedOperand *first = &insn->operands[0], *second = &insn->operands[1];
	int64_t sign = insn->decoded.mnemonic == ZYDIS_MNEMONIC_SUB ? -1 : 1;

	switch (insn->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(s, insn->decoded.operand_count_visible ? get(s, first) : unknown);
		break;
	case ZYDIS_MNEMONIC_POP:
		set(s, first, pop(s));
		break;
	case ZYDIS_MNEMONIC_POPFQ:
		pop(s);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		s->regs[RSP] = s->regs[RBP];
		s->regs[RBP] = pop(s);
		break;
	case ZYDIS_MNEMONIC_MOV:
		set(s, first, get(s, second));
		break;
	case ZYDIS_MNEMONIC_LEA:
		set(s, first, address_of(s, second));
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		set(s, first,
		    second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ?
			    plus(get(s, first), sign * second->imm.value.s) :
			    unknown);
		break;
	case ZYDIS_MNEMONIC_CALL:
		for (unsigned reg = 0; reg < RIP; reg++)
			if (!((X86_64_PRESERVED | 1 << RSP) >> reg & 1))
				s->regs[reg] = unknown;
		break;
	default:
		forget_results(s, insn);
	}
}
