/*
 * A frame is whatever the function's way out takes off the stack. So we follow the code to a
 * `ret`, which needs no symbol, and works as well in a prologue as in a body.
 */
#include "unwind/x86-64-code.h"

#include "unwind/x86-64-effects.h"

enum { STEPS_MAX = 8192, PENDING_MAX = 64, SEEN_BITS = 1 << 16 };
enum { WORD = 8, CALL_ALIGNMENT = 16, SHORT_JUMP_LENGTH = 2 };

static bool decode(struct str code, size_t at, struct x86_insn *out)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return at < code.len &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.ptr + at, code.len - at,
						   &out->decoded, out->operands));
}

/* The encodings of a call are the same in 32-bit code. */
bool x86_ends_in_call(struct str code)
{
	enum { CALL_MAX = 8 };
	struct x86_insn insn;

	for (size_t len = 2; len <= MIN(code.len, CALL_MAX); len++)
		if (decode(code, code.len - len, &insn) && insn.decoded.length == len &&
		    insn.decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
			return true;
	return false;
}

static bool is_trap(const struct x86_insn *insn)
{
	return insn->decoded.mnemonic == ZYDIS_MNEMONIC_HLT ||
	       insn->decoded.mnemonic == ZYDIS_MNEMONIC_UD2 ||
	       insn->decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
}

static bool is_direct(const struct x86_insn *jump)
{
	return jump->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

/* One through the GOT calls another function, which returns for this one. */
static bool is_tail_call(const struct x86_insn *insn)
{
	return insn->decoded.mnemonic == ZYDIS_MNEMONIC_JMP &&
	       insn->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       insn->operands[0].mem.base == ZYDIS_REGISTER_RIP;
}

size_t x86_64_function_size(struct str code)
{
	size_t at = 0, reach = 0;
	struct x86_insn insn;

	for (unsigned steps = 0; steps < STEPS_MAX && decode(code, at, &insn); steps++) {
		ZydisInstructionCategory kind = insn.decoded.meta.category;
		bool jumps = kind == ZYDIS_CATEGORY_UNCOND_BR;

		at += insn.decoded.length;
		/* A long jump may well be to another function. */
		if ((kind == ZYDIS_CATEGORY_COND_BR ||
		     (jumps && insn.decoded.length == SHORT_JUMP_LENGTH)) &&
		    is_direct(&insn) && insn.operands[0].imm.value.s >= 0)
			reach = MAX(reach, at + insn.operands[0].imm.value.u);
		if ((jumps || kind == ZYDIS_CATEGORY_RET || is_trap(&insn)) && at > reach)
			break;
	}
	return at;
}

struct code_path {
	size_t at;
	struct symbolic_state state;
	struct symbolic_value sp_at_call; /* at the first one, if any */
};

struct path_search {
	const struct bare_code *code;
	bool crosses_calls;

	struct code_path pending[PENDING_MAX];
	size_t npending;
	unsigned steps;
	uint8_t seen[SEEN_BITS / 8];
	bool halted,
		lost; /* some path ended in a trap, but no breakpoint; where we cannot follow */
};

static bool first_visit(struct path_search *s, size_t at)
{
	uint8_t *byte = &s->seen[at % SEEN_BITS / 8], bit = (uint8_t)(1 << at % 8);

	return !(*byte & bit) && (*byte |= bit);
}

/*
 * After a call that does not return comes another function, whose `ret` finds the stack as it was
 * at that call. The ABI has it aligned there, and a word off where a function really returns.
 */
static bool is_own_return(const struct bare_code *code, const struct code_path *p)
{
	struct symbolic_value sp = p->state.regs[RSP], at_call = p->sp_at_call;

	if (sp.kind != VALUE_SUM || (sp.reg == RSP && sp.offset < 0) ||
	    symbolic_load(&p->state, sp).offset != sp.offset)
		return false;
	if (at_call.kind != VALUE_SUM || at_call.reg != sp.reg ||
	    (p->at > code->start && p->at <= code->end))
		return true;
	return ((int64_t)sp.offset - at_call.offset) % CALL_ALIGNMENT == WORD;
}

/* Takes @p past the instruction @insn. False if the path ends there. */
static bool advance(struct path_search *s, struct code_path *p, const struct x86_insn *insn)
{
	size_t target = p->at + insn->operands[0].imm.value.u;

	switch (insn->decoded.meta.category) {
	case ZYDIS_CATEGORY_UNCOND_BR:
		s->lost |= !is_direct(insn);
		p->at = target;
		return is_direct(insn);
	case ZYDIS_CATEGORY_COND_BR:
		s->lost |= s->npending == PENDING_MAX;
		if (is_direct(insn) && s->npending < PENDING_MAX) {
			s->pending[s->npending] = *p;
			s->pending[s->npending++].at = target;
		}
		break;
	case ZYDIS_CATEGORY_CALL:
		if (p->sp_at_call.kind != VALUE_SUM)
			p->sp_at_call = p->state.regs[RSP];
		s->lost |= !s->crosses_calls;
		if (!s->crosses_calls || p->at == s->code->end)
			return false;
		break;
	default:
		s->halted |= is_trap(insn) && insn->decoded.mnemonic != ZYDIS_MNEMONIC_INT3;
	}
	symbolic_run(&p->state, insn);
	return !is_trap(insn);
}

/* True if @p has come to the function's return. */
static bool follow(struct path_search *s, struct code_path *p)
{
	struct x86_insn insn;

	while (first_visit(s, p->at)) {
		if (++s->steps > STEPS_MAX || !decode(s->code->bytes, p->at, &insn)) {
			s->lost = true;
			break;
		}
		p->at += insn.decoded.length;
		if (insn.decoded.meta.category == ZYDIS_CATEGORY_RET || is_tail_call(&insn)) {
			s->lost |= p->sp_at_call.kind != VALUE_SUM;
			return is_own_return(s->code, p);
		}
		if (!advance(s, p, &insn))
			break;
	}
	return false;
}

static bool find_return(struct path_search *s, bool crosses_calls, struct code_path *p)
{
	s->crosses_calls = crosses_calls;
	s->halted = s->lost = false;
	s->steps = 0;
	memset(s->seen, 0, sizeof(s->seen));
	*p = (struct code_path){ .at = s->code->at };
	symbolic_start(&p->state);
	if (s->code->returned)
		p->sp_at_call = p->state.regs[RSP];
	while (!follow(s, p)) {
		if (!s->npending)
			return false;
		*p = s->pending[--s->npending];
	}
	return true;
}

static struct rule rule_for(struct symbolic_value value, const struct rule *cfa)
{
	if (value.kind == VALUE_SUM)
		return (struct rule){ RULE_REGISTER, .from = value.reg, .offset = value.offset };
	if (value.kind == VALUE_LOADED && value.reg == cfa->from)
		return (struct rule){ RULE_AT_OFFSET, .offset = value.offset - cfa->offset };
	return (struct rule){ .kind = RULE_UNDEFINED };
}

static void make_rules(const struct symbolic_state *at_return, struct frame_rules *rules,
		       struct rule *saved)
{
	struct symbolic_value sp = at_return->regs[RSP];

	*rules = (struct frame_rules){
		.cfa = { RULE_REGISTER, .from = sp.reg, .offset = (int64_t)sp.offset + WORD },
		.saved = saved,
		.return_reg = RIP,
		.inferred = true,
	};
	saved[rules->nsaved++] = (struct rule){ RULE_AT_OFFSET, RIP, .offset = -WORD };
	for (unsigned reg = 0; reg < RIP; reg++) {
		struct rule rule = rule_for(at_return->regs[reg], &rules->cfa);

		rule.reg = (uint8_t)reg;
		if (X86_64_PRESERVED >> reg & 1 &&
		    (rule.kind != RULE_REGISTER || rule.from != reg || rule.offset))
			saved[rules->nsaved++] = rule;
	}
}

/* What a function does anywhere, which is all there is to go by where its paths are lost. */
struct function_survey {
	bool known, moves_stack, sets_frame_pointer, returns;
};

static struct function_survey survey(const struct bare_code *code)
{
	struct function_survey found = { 0 };
	size_t at = code->start;
	struct symbolic_state s;
	struct x86_insn insn;

	for (unsigned steps = 0; at < code->end; steps++, at += insn.decoded.length) {
		if (steps == STEPS_MAX || !decode(code->bytes, at, &insn))
			return found;
		found.returns |= insn.decoded.meta.category == ZYDIS_CATEGORY_RET;
		if (insn.decoded.meta.category == ZYDIS_CATEGORY_RET)
			continue;
		symbolic_start(&s);
		symbolic_run(&s, &insn);
		found.sets_frame_pointer |= s.regs[RBP].kind == VALUE_SUM && s.regs[RBP].reg == RSP;
		found.moves_stack |= s.regs[RSP].kind != VALUE_SUM || s.regs[RSP].reg != RSP ||
				     s.regs[RSP].offset;
	}
	found.known = code->start < code->end;
	return found;
}

/* @s has found no return. */
static enum inference infer_without_path(const struct path_search *s, bool stops,
					 struct frame_rules *rules, struct rule *saved)
{
	struct function_survey function = survey(s->code);
	struct symbolic_state untouched;

	if (function.sets_frame_pointer)
		return INFERRED_NOTHING;
	if (stops)
		return INFERRED_ROOT;
	/* One that only ever jumps on may be part of an interpreter, and share its frame. */
	if (function.known && !function.moves_stack && !s->code->returned &&
	    (function.returns || !s->lost)) {
		symbolic_start(&untouched);
		make_rules(&untouched, rules, saved);
		return INFERRED_FRAME;
	}
	if (function.known && (function.returns || !s->lost))
		return INFERRED_NO_FRAME_POINTER;
	return s->lost ? INFERRED_NOTHING : INFERRED_NO_RETURN;
}

enum inference x86_64_infer_rules(const struct bare_code *code, struct frame_rules *rules,
				  struct rule *saved)
{
	struct path_search s = { .code = code };
	bool found = false, stops = false;
	struct code_path path;

	/* Only a call can fail to return, so a way out without one is the surer. */
	if (!code->returned || code->at != code->end) {
		found = find_return(&s, false, &path);
		stops = code->returned && s.halted && !s.lost;
		found = found || find_return(&s, true, &path);
	}
	if (!found)
		return infer_without_path(&s, stops, rules, saved);
	make_rules(&path.state, rules, saved);
	return INFERRED_FRAME;
}
