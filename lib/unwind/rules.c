/* The call frame instructions of DWARF 5, section 6.4.2. */
#include "unwind/rules.h"

#include <dwarf.h>

#include "unwind/cfi.h"

/* Compilers remember one row at a time. */
enum { REMEMBERED_MAX = 8 };

/* Three instructions keep their operand in the low bits. */
enum { OPERAND_MASK = 0x3f };

enum { NEGATE_RA_STATE_WITH_PC = 0x2c }; /* newer than some of the headers that we build with */

struct row {
	struct rule cfa;
	struct rule regs[REGS_MAX];
};

struct interpreter {
	const struct fde *fde;
	struct cursor code;
	uint64_t addr; /* from which `row` holds */
	struct row row, initial;
	size_t nremembered;
	struct row remembered[REMEMBERED_MAX];
};

static int64_t factored(const struct interpreter *in, uint64_t number)
{
	return (int64_t)(number * (uint64_t)in->fde->data_factor);
}

static int64_t unsigned_offset(struct interpreter *in)
{
	return factored(in, cursor_varint(&in->code));
}

static int64_t signed_offset(struct interpreter *in)
{
	return factored(in, (uint64_t)cursor_sleb128(&in->code));
}

static struct str block(struct interpreter *in)
{
	return cursor_bytes(&in->code, cursor_varint(&in->code));
}

/* One that we do not follow becomes REGS_MAX, whose value is never known. */
static uint8_t source_register(struct interpreter *in)
{
	uint64_t reg = cursor_varint(&in->code);

	return (uint8_t)MIN(reg, REGS_MAX);
}

/* The instructions that give @reg a rule. False if @op is none of them. */
static bool set_register(struct interpreter *in, uint8_t op, uint64_t reg)
{
	struct rule rule = { .kind = RULE_AT_OFFSET };

	switch (op) {
	case DW_CFA_offset_extended:
		rule.offset = unsigned_offset(in);
		break;
	case DW_CFA_offset_extended_sf:
		rule.offset = signed_offset(in);
		break;
	case DW_CFA_val_offset:
		rule = (struct rule){ RULE_OFFSET, .offset = unsigned_offset(in) };
		break;
	case DW_CFA_val_offset_sf:
		rule = (struct rule){ RULE_OFFSET, .offset = signed_offset(in) };
		break;
	case DW_CFA_register:
		rule = (struct rule){ RULE_REGISTER, .from = source_register(in) };
		break;
	case DW_CFA_expression:
		rule = (struct rule){ RULE_AT_EXPRESSION, .expression = block(in) };
		break;
	case DW_CFA_val_expression:
		rule = (struct rule){ RULE_EXPRESSION, .expression = block(in) };
		break;
	case DW_CFA_undefined:
		rule.kind = RULE_UNDEFINED;
		break;
	case DW_CFA_same_value:
		rule.kind = RULE_UNCHANGED;
		break;
	case DW_CFA_restore_extended:
		if (reg < REGS_MAX)
			rule = in->initial.regs[reg];
		break;
	default:
		return false;
	}
	if (reg < REGS_MAX)
		in->row.regs[reg] = rule;
	return true;
}

/* The instructions that define the CFA. False if @op is none of them. */
static bool set_cfa(struct interpreter *in, uint8_t op)
{
	struct rule *cfa = &in->row.cfa;

	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register) {
		cfa->kind = RULE_REGISTER;
		cfa->from = source_register(in);
	}
	switch (op) {
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_offset:
		cfa->offset = (int64_t)cursor_varint(&in->code);
		return true;
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_offset_sf:
		cfa->offset = signed_offset(in);
		return true;
	case DW_CFA_def_cfa_expression:
		cfa->kind = RULE_EXPRESSION;
		cfa->expression = block(in);
		return true;
	default:
		return op == DW_CFA_def_cfa_register;
	}
}

static bool advance(struct interpreter *in, uint64_t distance)
{
	in->addr += distance * in->fde->code_factor;
	return true;
}

static bool execute(struct interpreter *in, uint8_t op)
{
	switch (op & ~OPERAND_MASK) {
	case DW_CFA_advance_loc:
		return advance(in, op & OPERAND_MASK);
	case DW_CFA_offset:
		return set_register(in, DW_CFA_offset_extended, op & OPERAND_MASK);
	case DW_CFA_restore:
		return set_register(in, DW_CFA_restore_extended, op & OPERAND_MASK);
	default:
		break;
	}
	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* any return address may be signed, for all we care */
	case NEGATE_RA_STATE_WITH_PC:
		return true;
	case DW_CFA_GNU_args_size:
		cursor_varint(&in->code);
		return true;
	case DW_CFA_set_loc:
		in->addr = fde_read_address(in->fde, &in->code);
		return true;
	case DW_CFA_advance_loc1:
		return advance(in, cursor_u8(&in->code));
	case DW_CFA_advance_loc2:
		return advance(in, cursor_u16(&in->code));
	case DW_CFA_advance_loc4:
		return advance(in, cursor_u32(&in->code));
	case DW_CFA_remember_state:
		if (in->nremembered == REMEMBERED_MAX)
			return false;
		in->remembered[in->nremembered++] = in->row;
		return true;
	case DW_CFA_restore_state:
		if (!in->nremembered)
			return false;
		in->row = in->remembered[--in->nremembered];
		return true;
	default:
		return set_cfa(in, op) || set_register(in, op, cursor_varint(&in->code));
	}
}

static bool run(struct interpreter *in, struct str code, uint64_t until)
{
	in->code = cursor_on(code.ptr, code.len);
	while (cursor_left(&in->code) && in->addr <= until) {
		if (!execute(in, cursor_u8(&in->code)))
			return false;
	}
	return !in->code.overrun;
}

/* Compilers save registers in no other way than by pushing them. Only 64-bit ones count here. */
static uint16_t bytes_pushed(const struct frame_rules *rules)
{
	bool returns = false;
	int64_t lowest = 0;

	for (const struct rule *rule = rules->saved; rule < rules->saved + rules->nsaved; rule++) {
		if (rule->kind != RULE_AT_OFFSET || rule->offset > -(int64_t)sizeof(uint64_t) ||
		    rule->offset < -UINT16_MAX)
			return 0;
		lowest = MIN(lowest, rule->offset);
		returns |= rule->reg == rules->return_reg;
	}
	return returns ? (uint16_t)-lowest : 0;
}

static const struct frame_rules *keep_row(const struct row *row, const struct fde *fde,
					  struct arena *arena)
{
	struct rule saved[REGS_MAX];
	struct frame_rules rules = {
		.cfa = row->cfa,
		.return_reg = (uint8_t)fde->return_reg,
		.outermost = row->regs[fde->return_reg].kind == RULE_UNDEFINED,
		.signal = fde->signal,
	};

	for (unsigned reg = 0; reg < REGS_MAX; reg++) {
		if (row->regs[reg].kind == RULE_UNCHANGED)
			continue;
		saved[rules.nsaved] = row->regs[reg];
		saved[rules.nsaved++].reg = (uint8_t)reg;
	}
	rules.saved = arena_copy(arena, saved, rules.nsaved * sizeof(*saved));
	if (!rules.saved)
		return NULL;
	rules.pushed = bytes_pushed(&rules);
	return arena_copy(arena, &rules, sizeof(rules));
}

struct error *rules_at(const struct fde *fde, uint64_t addr, struct arena *arena,
		       const struct frame_rules **out)
{
	struct interpreter in;

	memset(&in, 0, offsetof(struct interpreter, remembered));
	in.fde = fde;
	in.addr = fde->start;

	*out = NULL;
	if (fde->return_reg >= REGS_MAX || !run(&in, fde->initial, addr))
		return NULL;
	in.initial = in.row;
	if (!run(&in, fde->instructions, addr) || in.row.cfa.kind == RULE_UNCHANGED)
		return NULL;
	*out = keep_row(&in.row, fde, arena);
	return *out ? NULL : error_nomem();
}
