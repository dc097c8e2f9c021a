#include "symbols/unwinder.h"

#include "symbols/link-register.h"
#include "symbols/stacks.h"

static void start_run(struct unwinder *u, struct str processor)
{
	u->wide = arch_named(processor, 64);
	u->narrow = arch_named(processor, 32);
	u->copies = u->walks = false;
}

void unwinder_init(struct unwinder *u)
{
	start_run(u, STR(""));
}

void unwinder_follow(struct unwinder *u, const struct record *rec)
{
	if (rec->type == REC_RUN)
		start_run(u, record_str(rec, F_ARCH));
	u->copies |= str_starts(record_str(rec, F_CALLGRAPH), "dwarf");
	u->walks |= str_is(record_str(rec, F_CALLGRAPH), "fp");
}

void unwinder_release(struct unwinder *u)
{
	splice_release(&u->splice);
	vec_release(&u->stack);
}

struct rules_source {
	struct process_view *view;
	const struct arch *arch;
};

static struct error *rules_for(void *ctx, uint64_t addr, bool returned,
			       const struct frame_rules **out)
{
	struct rules_source *source = ctx;
	struct addr_location *loc;

	TRY(view_locate(source->view, addr, &loc));
	TRY(location_need_rules(loc, source->arch, returned));
	*out = loc->rules[returned];
	return NULL;
}

/* Puts the backtrace in the place of all but the kernel's part of @old. */
static struct error *set_stack(struct unwinder *u, struct record *rec, struct callchain old)
{
	const struct backtrace *user = &u->backtrace;

	u->stack.len = 0;
	if (!vec_reserve(&u->stack, user->len + old.kdepth))
		return error_nomem();
	for (size_t i = user->len; i--;)
		u->stack.items[u->stack.len++] = user->addrs[i];
	for (size_t i = old.addrs.len - old.kdepth; i < old.addrs.len; i++)
		u->stack.items[u->stack.len++] = old.addrs.at[i];
	record_set_addrs(rec, F_STACK, u->stack.items, u->stack.len);
	if (old.kdepth)
		record_set_u64(rec, F_KDEPTH, old.kdepth);
	return NULL;
}

/* The outermost frame had no rules: no loss in start-up code, and perhaps for want of a file. */
static struct error *explain_no_cfi(struct process_view *view, const struct record *rec,
				    enum stack_cut *cut)
{
	struct callchain stack = callchain_of(rec);
	struct addr_location *root;
	bool at_start_up;

	TRY(stack_is_at_start_up(view, stack, &at_start_up));
	TRY(view_locate(view, stack.addrs.at[0] - (stack.nuser > 1), &root));
	if (at_start_up)
		*cut = CUT_NONE;
	else if (root->module && module_why_no_code(root->module).len)
		*cut = CUT_NO_FILE;
	return NULL;
}

static struct error *unwind_copy(struct unwinder *u, struct rules_source *source,
				 struct record *rec)
{
	struct str mode = record_str(rec, F_MODE);
	struct callchain old = callchain_of(rec);
	struct addrs split = record_addrs(rec, F_USPLIT);
	struct backtrace *trace = &u->backtrace;
	struct unwind_input in = {
		.arch = source->arch,
		.regmask = record_u64(rec, F_REGMASK),
		.regs = record_addrs(rec, F_REGS),
		.stack = record_str(rec, F_USTACK),
		.rules_at = rules_for,
		.ctx = source,
		.last = &u->last,
	};

	if (split.len == 2 && split.at[0] < in.stack.len) {
		in.outer = (struct stack_piece){ str_skip(in.stack, split.at[0]), split.at[1] };
		in.stack.len = split.at[0];
	}
	if (str_is(mode, "kernel") && !record_has(rec, F_STACK))
		old.kdepth = old.addrs.len;
	in.chain = (struct addrs){ old.addrs.at, old.addrs.len - old.kdepth };
	if (!same_code(&u->last_code, &source->view->version))
		u->last.len = 0;
	u->last_code = source->view->version;
	TRY(unwind(&in, trace));
	/* A precise sample's registers may be those of the interrupt, some instructions on. */
	if (!old.kdepth && record_has(rec, F_IP) && str_is(mode, "user"))
		trace->addrs[0] = record_u64(rec, F_IP);
	TRY(splice_frames(&u->splice, source->view, rec, trace));
	if (trace->len)
		TRY(set_stack(u, rec, old));
	if (trace->cut == CUT_NO_CFI)
		TRY(explain_no_cfi(source->view, rec, &trace->cut));
	record_set_cut(rec, trace->cut);
	return NULL;
}

/* On arm64, perf and pcapture add the link register to a walk by frame pointer. */
static struct error *add_leaf_caller(struct unwinder *u, struct process_view *view,
				     struct record *rec)
{
	struct addrs old = record_addrs(rec, F_STACK), regs = record_addrs(rec, F_REGS);
	size_t nuser = old.len - MIN(record_u64(rec, F_KDEPTH), old.len);
	size_t index =
		(size_t)__builtin_popcountll(record_u64(rec, F_REGMASK) & (u->wide->link - 1));
	uint64_t link;
	bool missing;

	if (!nuser || index >= regs.len)
		return NULL;
	link = arch_return_address(u->wide, regs.at[index], 0);
	TRY(link_is_missing_caller(view, u->wide, (struct addrs){ old.at, nuser }, link, &missing));
	if (!missing)
		return NULL;
	u->stack.len = 0;
	if (!vec_reserve(&u->stack, old.len + 1))
		return error_nomem();
	for (size_t i = 0; i < old.len; i++)
		u->stack.items[i + (i + 1 >= nuser)] = old.at[i];
	u->stack.items[nuser - 1] = link;
	record_set_addrs(rec, F_STACK, u->stack.items, old.len + 1);
	return NULL;
}

struct error *unwinder_apply(struct unwinder *u, struct process_view *view, struct record *rec,
			     const struct arch **walked)
{
	struct rules_source source = { view, record_u64(rec, F_ABI) == 32 ? u->narrow : u->wide };
	bool fresh = !record_has(rec, F_FRAMES);

	*walked = NULL;
	/* There is no copy at all if the very top of the stack was not in memory. */
	if (record_has(rec, F_USTACK) ||
	    (fresh && u->copies && !u->walks && record_has(rec, F_REGS))) {
		if (source.arch)
			return unwind_copy(u, &source, rec);
		u->foreign++;
		record_set_cut(rec, CUT_PROCESSOR);
		return NULL;
	}
	if (!fresh || !source.arch)
		return NULL;
	if (u->walks && record_has(rec, F_STACK))
		*walked = source.arch;
	return record_u64(rec, F_REGMASK) & source.arch->link ? add_leaf_caller(u, view, rec) :
								NULL;
}
