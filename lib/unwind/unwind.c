#include "unwind/unwind.h"

#include "unwind/expression.h"

enum { PAGE = 4096 };

/* A frame pointer that says more is none. */
#define GUESSED_FRAME_MAX MIB

static void load_frame(const struct unwind_input *in, struct frame *f)
{
	size_t next = 0;

	f->known = 0;
	f->sp_guessed = false;
	f->word = in->arch->word;
	for (uint64_t mask = in->regmask; mask && next < in->regs.len; mask &= mask - 1, next++) {
		size_t bit = (size_t)__builtin_ctzll(mask);

		if (bit < in->arch->nperf && in->arch->from_perf[bit] >= 0)
			frame_set(f, (unsigned)in->arch->from_perf[bit], in->regs.at[next]);
	}
	f->top.addr = 0;
	f->top.bytes = frame_get(f, in->arch->sp, &f->top.addr) ? in->stack : STR("");
	f->outer = in->outer;
}

/* @cfa is NULL while that is what we are after. */
static ALWAYS_INLINE bool recover(const struct frame *f, const struct rule *rule,
				  const uint64_t *cfa, uint64_t *value)
{
	uint64_t addr = (cfa ? *cfa : 0) + (uint64_t)rule->offset;

	switch (rule->kind) {
	case RULE_AT_OFFSET:
		/* Compilers leave the rule standing after the epilogue has popped the register. */
		return frame_read_word(f, addr, value) ||
		       (addr < f->floor && frame_get(f, rule->reg, value));
	case RULE_OFFSET:
		*value = addr;
		return true;
	case RULE_REGISTER:
		if (!frame_get(f, rule->from, value))
			return false;
		*value += (uint64_t)rule->offset;
		return true;
	case RULE_EXPRESSION:
		return expression_evaluate(rule->expression, f, cfa, value);
	case RULE_AT_EXPRESSION:
		return expression_evaluate(rule->expression, f, cfa, &addr) &&
		       frame_read_word(f, addr, value);
	default:
		return false;
	}
}

/* The usual case: all is on the stack and in the copy, so one check does for every register. */
static inline bool pop_registers(const struct frame_rules *rules, uint64_t cfa, struct frame *f,
				 uint64_t *known)
{
	uint64_t top = cfa - f->top.addr;

	if (!rules->pushed || top < rules->pushed || top > f->top.bytes.len)
		return false;
	for (const struct rule *rule = rules->saved; rule < rules->saved + rules->nsaved; rule++) {
		memcpy(&f->regs[rule->reg], f->top.bytes.ptr + top + rule->offset,
		       sizeof(uint64_t));
		*known |= UINT64_C(1) << rule->reg;
	}
	return true;
}

static bool recover_registers(const struct frame_rules *rules, uint64_t cfa, struct frame *f,
			      uint64_t *known)
{
	uint64_t values[REGS_MAX];
	uint64_t recovered = 0;

	for (size_t i = 0; i < rules->nsaved; i++) {
		const struct rule *rule = &rules->saved[i];

		*known &= ~(UINT64_C(1) << rule->reg);
		if (recover(f, rule, &cfa, &values[rule->reg]))
			recovered |= UINT64_C(1) << rule->reg;
	}
	if (!((*known | recovered) >> rules->return_reg & 1))
		return false;
	for (*known |= recovered; recovered; recovered &= recovered - 1)
		f->regs[__builtin_ctzll(recovered)] = values[__builtin_ctzll(recovered)];
	return true;
}

/* With a link register: where a function keeps its caller's frame pointer, before the link. */
static const struct rule *frame_record_of(const struct arch *arch, const struct frame_rules *rules)
{
	const struct rule *fp = rules_find(rules, arch->fp);
	const struct rule *link = rules_find(rules, rules->return_reg);

	if (!fp || !link || fp->kind != RULE_AT_OFFSET || link->kind != RULE_AT_OFFSET)
		return NULL;
	return (uint64_t)link->offset - (uint64_t)fp->offset == arch->word ? fp : NULL;
}

static inline bool find_cfa(const struct arch *arch, const struct frame_rules *rules,
			    const struct frame *f, uint64_t *cfa)
{
	const struct rule *record;

	if (likely(!f->sp_guessed) || rules->cfa.from != arch->sp)
		return recover(f, &rules->cfa, NULL, cfa);
	record = frame_record_of(arch, rules);
	if (!record || !frame_get(f, arch->fp, cfa))
		return false;
	*cfa -= (uint64_t)record->offset;
	return true;
}

/* Makes @f its caller's frame, or returns false and leaves it alone. */
static inline bool step(const struct arch *arch, const struct frame_rules *rules, struct frame *f,
			uint64_t *end)
{
	uint64_t known = rules->guessed ? 0 : f->known & arch->preserved;
	uint64_t cfa, sp;

	if (!frame_get(f, arch->sp, &sp))
		return false;
	f->floor = sp;
	if (!find_cfa(arch, rules, f, &cfa))
		return false;
	*end = cfa;
	/* A handler may run on a stack of its own, and vfork() keeps nothing on the stack. */
	if (!rules->signal &&
	    (cfa < sp || (cfa == sp && sp != f->top.addr && !(f->known & arch->link))))
		return false;
	if (!pop_registers(rules, cfa, f, &known) && !recover_registers(rules, cfa, f, &known))
		return false;

	/* A call has overwritten the link register, but a signal has not. */
	f->known = rules->signal ? known : known & ~arch->link;
	f->sp_guessed = rules->guessed && arch->link;
	if (!(known >> arch->sp & 1))
		frame_set(f, arch->sp, cfa);
	frame_set(f, arch->pc, arch_return_address(arch, f->regs[rules->return_reg], sp));
	return true;
}

bool keeps_frame_pointer(const struct arch *arch, const struct frame_rules *rules)
{
	const struct rule *usual = &arch->by_frame_pointer->cfa;

	if (rules->fp)
		return rules->fp == FP_OWN;
	if (arch->link)
		return frame_record_of(arch, rules);
	return rules->cfa.kind == usual->kind && rules->cfa.from == usual->from &&
	       rules->cfa.offset == usual->offset;
}

/*
 * Retraces the kernel's walk through the copy. If that leads to the frame
 * pointer @fp, returns how many entries of its chain lie beyond, and else 0.
 */
static size_t chain_beyond(const struct unwind_input *in, const struct backtrace *found,
			   uint64_t fp)
{
	uint64_t at, addr;
	struct frame leaf;

	load_frame(in, &leaf);
	if (!in->chain.len || !frame_get(&leaf, in->arch->fp, &at) ||
	    in->chain.at[in->chain.len - 1] != leaf.regs[in->arch->pc])
		return 0;
	for (size_t left = in->chain.len - 1; left; left--) {
		if (at == fp)
			return left;
		/* A frame pointer points at its caller's, which the return address follows. */
		if (!frame_read_word(&leaf, at + leaf.word, &addr) ||
		    arch_return_address(in->arch, addr, at) != in->chain.at[left - 1])
			break;
		/* Go links some leaves below the stack pointer, where there is no copy. */
		if (at < leaf.top.addr && found->len > 1)
			at = found->cfas[1] - 2 * (uint64_t)leaf.word;
		else if (!frame_read_word(&leaf, at, &at))
			break;
	}
	return 0;
}

static void add_frame(struct backtrace *out, uint64_t addr)
{
	out->cfas[out->len] = 0;
	out->addrs[out->len++] = addr;
}

/*
 * Goes on past the end of the copy with the kernel's chain, for as long as each
 * function keeps a frame pointer. One that does not would hide its caller, unless
 * it surely leaves the register alone: then the call before names that caller.
 */
static struct error *splice_chain(const struct unwind_input *in, const struct frame *f,
				  const struct frame_rules *rules, struct backtrace *out)
{
	uint64_t fp;
	size_t left = frame_get(f, in->arch->fp, &fp) ? chain_beyond(in, out, fp) : 0;

	while (left && out->len + 1 < UNWIND_DEPTH_MAX) {
		bool hides_caller = rules->fp == FP_CALLERS;
		uint64_t addr = in->chain.at[--left];

		if (!hides_caller && !keeps_frame_pointer(in->arch, rules))
			break;
		TRY(in->rules_at(in->ctx, addr - 1, true, &rules));
		if (!rules || (hides_caller && !rules->callee))
			break;
		if (hides_caller)
			add_frame(out, addr + (uint64_t)rules->callee + 1);
		add_frame(out, addr + rules->planted);
		if (rules->outermost) {
			out->cut = CUT_NONE;
			break;
		}
	}
	return NULL;
}

/* A chain of frame pointers ends in zero. Elsewhere that is just a register's value. */
static bool ends_chain(const struct arch *arch, const struct frame_rules *callee,
		       const struct frame_rules *rules, const struct frame *f)
{
	uint64_t fp;

	return rules->guessed && keeps_frame_pointer(arch, callee) && frame_get(f, arch->fp, &fp) &&
	       !fp;
}

/* Why @rules do not lead on from @f, whose frame they say ends at @cfa. */
static enum stack_cut why_stuck(const struct frame_rules *rules, const struct frame *f,
				uint64_t cfa)
{
	uint64_t copy_end = f->top.addr + f->top.bytes.len;

	if (!cfa && rules->cfa.kind != RULE_UNDEFINED && !rules->guessed)
		return CUT_UNEXPLAINED; /* it takes a register that the sample lacks */
	if (cfa <= copy_end || piece_holds(&f->outer, cfa - 1, 1) ||
	    (rules->guessed && cfa - copy_end > GUESSED_FRAME_MAX))
		return CUT_NO_CFI;
	if (f->top.bytes.len >= FULL_COPY_MIN)
		return CUT_COPY_LIMIT;
	return copy_end % PAGE && f->top.bytes.len ? CUT_STACK_SIZE : CUT_UNREADABLE;
}

/* Completes @out from the last walk, if it would go on from @here as that did. */
static bool rejoin(struct last_walk *last, const struct frame *f, const struct walked_frame *here,
		   struct backtrace *out)
{
	size_t count = last_walk_find(last, f, here);

	if (!count || out->len + count >= UNWIND_DEPTH_MAX)
		return false;
	for (size_t i = count; i--;) {
		out->cfas[out->len - 1] = last->frames[i].cfa;
		add_frame(out, last->frames[i].caller);
	}
	last_walk_finish(last, count);
	return true;
}

/* Goes on from @f, whose address @out has and whose rules are @rules. */
static struct error *walk(const struct unwind_input *in, struct frame *f,
			  const struct frame_rules *rules, struct backtrace *out)
{
	const struct arch *arch = in->arch;
	bool on_other_stack = false;

	last_walk_begin(in->last);
	while (!rules->outermost && out->len < UNWIND_DEPTH_MAX) {
		const struct frame_rules *callee = rules;
		bool unsure = callee->guessed || callee->inferred;
		uint64_t sp = f->regs[arch->sp], addr, *cfa = &out->cfas[out->len - 1];
		struct walked_frame here = { rules, .sp = sp };

		frame_get(f, arch->fp, &here.fp);
		if (rejoin(in->last, f, &here, out))
			break;
		if (!step(arch, rules, f, cfa)) {
			out->cut = on_other_stack ? CUT_SIGNAL_STACK : why_stuck(rules, f, *cfa);
			return splice_chain(in, f, rules, out);
		}
		addr = f->regs[arch->pc] + callee->signal;
		if (unlikely(callee->signal))
			on_other_stack = f->regs[arch->sp] - sp > SIGNAL_FRAME_MAX &&
					 !piece_holds(&f->outer, f->regs[arch->sp], f->word);
		TRY(in->rules_at(in->ctx, addr - 1, !callee->signal, &rules));
		if (!rules || (unsure && rules->planted)) {
			/* An address of 0 marks a root, unless a jump there raised a signal. */
			out->cut = unsure ? CUT_NO_CFI : addr ? CUT_NO_CODE : CUT_NONE;
			return NULL;
		}
		here.cfa = *cfa;
		here.caller = addr + rules->planted;
		add_frame(out, here.caller);
		last_walk_add(in->last, arch, f, &here);
		if (ends_chain(arch, callee, rules, f))
			break;
	}
	if (rules->outermost)
		last_walk_finish(in->last, 0);
	out->cut = out->len < UNWIND_DEPTH_MAX ? CUT_NONE : CUT_DEPTH;
	return NULL;
}

struct error *unwind(const struct unwind_input *in, struct backtrace *out)
{
	const struct frame_rules *rules;
	struct frame f;
	uint64_t addr;

	out->len = 0;
	out->cut = CUT_UNEXPLAINED;
	load_frame(in, &f);
	if (!frame_get(&f, in->arch->pc, &addr))
		return NULL;
	add_frame(out, addr);
	out->cut = CUT_NO_CODE;
	TRY(in->rules_at(in->ctx, addr, false, &rules));
	return rules ? walk(in, &f, rules, out) : NULL;
}
