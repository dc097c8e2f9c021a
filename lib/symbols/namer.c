#include "symbols/namer.h"

#include <inttypes.h>

#include "symbols/kernel.h"
#include "symbols/link-register.h"
#include "symbols/splice.h"
#include "symbols/stacks.h"
#include "symbols/wait-names.h"
#include "unwind/unwind.h"

/* The fields for one address of a record. */
struct name_fields {
	enum field addr, sym, dso, src;
};

static const struct name_fields ip_fields = { F_IP, F_SYM, F_DSO, F_SRC };
static const struct name_fields target_fields = { F_TARGET, F_TSYM, F_TDSO, F_TSRC };

/* Whom the last record was about. It holds until one comes that has no address. */
struct subject {
	bool valid;
	int64_t pid, tid;
	struct process_view view;
	struct str comm;
};

struct namer {
	struct namer_options opts;
	struct sink next;
	struct symbolizer *symbolizer;
	const struct arch *wide, *narrow; /* for the run's threads; NULL if we cannot unwind them */
	const struct arch *arch;	  /* of the sample in hand */
	struct subject subject;
	struct stack_namer stacks;
	struct wait_namer waits;
	struct splice splice;
	VEC(uint64_t) stack;
	struct module *lacking; /* a name for the record in hand */

	uint64_t foreign;   /* samples that we know no way to unwind */
	bool kernel_hidden; /* some sample is in a kernel that has no map */
	struct backtrace backtrace;
};

static void set_processor(struct namer *n, struct str name)
{
	n->wide = arch_named(name, 64);
	n->narrow = arch_named(name, 32);
}

struct error *namer_new(const struct locator *locator, const struct namer_options *opts,
			struct sink next, struct namer **out)
{
	struct namer *n = calloc(1, sizeof(*n));

	if (n)
		n->symbolizer = symbolizer_new(locator);
	if (!n || !n->symbolizer) {
		free(n);
		return error_nomem();
	}
	if (opts->group_unnamed)
		symbolizer_group_unnamed(n->symbolizer);
	n->opts = *opts;
	n->next = next;
	set_processor(n, STR(""));
	*out = n;
	return NULL;
}

void namer_free(struct namer *n)
{
	if (!n)
		return;
	vec_release(&n->stack);
	stack_namer_release(&n->stacks);
	wait_namer_release(&n->waits);
	splice_release(&n->splice);
	symbolizer_free(n->symbolizer);
	free(n);
}

static void find_subject(struct namer *n, struct record *rec)
{
	const struct machine *machine = symbolizer_machine(n->symbolizer);
	int64_t tid = record_i64(rec, record_has(rec, F_TID) ? F_TID : F_PID);
	int64_t pid = record_has(rec, F_PID) || !record_has(rec, F_TID) ?
			      record_i64(rec, F_PID) :
			      machine_pid_of(machine, tid);
	struct subject *who = &n->subject;

	if (!who->valid || who->pid != pid || who->tid != tid)
		*who = (struct subject){ true, pid, tid, symbolizer_view(n->symbolizer, pid),
					 machine_comm(machine, pid, tid) };
	if (who->comm.len && !record_has(rec, F_COMM))
		record_set_str(rec, F_COMM, who->comm);
}

/* A name that is there gives way only to a real one, and gets only a line that goes with it. */
static struct error *name_address(struct namer *n, struct record *rec,
				  const struct name_fields *fields, uint64_t addr)
{
	bool had_sym = record_has(rec, fields->sym);
	bool had_name = had_sym && !frame_is_unnamed(record_str(rec, fields->sym));
	bool wants_src = n->opts.lines && !record_has(rec, fields->src);
	/* Calls and returns happen between real functions. */
	bool real = rec->type == REC_CALL || rec->type == REC_RETURN;
	struct addr_location *loc;

	if (had_name && !wants_src)
		return NULL;
	TRY(view_locate(&n->subject.view, addr, &loc));
	TRY(real ? location_need_function(loc) : location_need_frames(loc, !n->opts.no_inline));
	if (!had_sym || (!had_name && !loc->unnamed)) {
		record_set_str(rec, fields->sym, real ? loc->function : loc->innermost);
		record_set_str(rec, fields->dso, location_dso(loc));
		if (!n->lacking)
			n->lacking = location_lacking(loc);
	}
	if (!wants_src)
		return NULL;
	TRY(location_need_src(loc));
	if (loc->src.len)
		record_set_str(rec, fields->src, loc->src);
	return NULL;
}

static struct error *name_field(struct namer *n, struct record *rec,
				const struct name_fields *fields)
{
	if (!record_has(rec, fields->addr))
		return NULL;
	return name_address(n, rec, fields, record_u64(rec, fields->addr));
}

static struct error *rules_for(void *ctx, uint64_t addr, const struct frame_rules **out)
{
	struct namer *n = ctx;
	struct addr_location *loc;

	TRY(view_locate(&n->subject.view, addr, &loc));
	TRY(location_need_rules(loc, n->arch));
	*out = loc->rules;
	return NULL;
}

static bool is_kernel_sample(const struct record *rec)
{
	return str_is(record_str(rec, F_MODE), "kernel");
}

/* The `stack` of @rec, or else its `ip`; or nothing. */
static ALWAYS_INLINE struct callchain stack_of(const struct record *rec)
{
	struct callchain stack = { .addrs = record_addrs(rec, F_STACK) };
	size_t kdepth = record_u64(rec, F_KDEPTH);

	if (!stack.addrs.len && record_has(rec, F_IP))
		stack.addrs = (struct addrs){ &rec->values[F_IP].u, 1 };
	if (kdepth || str_is(record_str(rec, F_MODE), "user"))
		stack.nuser = stack.addrs.len - MIN(kdepth, stack.addrs.len);
	return stack;
}

/* Puts the backtrace in the place of all but the last @kdepth addresses of @old. */
static struct error *set_stack(struct namer *n, struct record *rec, struct addrs old, size_t kdepth)
{
	const struct backtrace *user = &n->backtrace;

	n->stack.len = 0;
	if (!vec_reserve(&n->stack, user->len + kdepth))
		return error_nomem();
	for (size_t i = user->len; i--;)
		n->stack.items[n->stack.len++] = user->addrs[i];
	for (size_t i = old.len - kdepth; i < old.len; i++)
		n->stack.items[n->stack.len++] = old.at[i];

	record_set_addrs(rec, F_STACK, n->stack.items, n->stack.len);
	if (kdepth)
		record_set_u64(rec, F_KDEPTH, kdepth);
	if (user->complete)
		record_unset(rec, F_TRUNCATED);
	else
		record_set_u64(rec, F_TRUNCATED, 1);
	return NULL;
}

static struct error *unwind_sample(struct namer *n, struct record *rec)
{
	struct addrs old = stack_of(rec).addrs;
	size_t kdepth = MIN(record_u64(rec, F_KDEPTH), old.len);
	struct unwind_input in = {
		.arch = record_u64(rec, F_ABI) == 32 ? n->narrow : n->wide,
		.regmask = record_u64(rec, F_REGMASK),
		.regs = record_addrs(rec, F_REGS),
		.stack = record_str(rec, F_USTACK),
		.rules_at = rules_for,
		.ctx = n,
	};

	n->arch = in.arch;
	if (!n->arch) {
		n->foreign++;
		record_set_u64(rec, F_TRUNCATED, 1);
		return NULL;
	}
	if (!kdepth && is_kernel_sample(rec) && !record_has(rec, F_STACK))
		kdepth = old.len;
	in.chain = (struct addrs){ old.at, old.len - kdepth };
	TRY(unwind(&in, &n->backtrace));
	/* A precise sample's registers may be those of the interrupt, some instructions on. */
	if (!kdepth && record_has(rec, F_IP) && str_is(record_str(rec, F_MODE), "user"))
		n->backtrace.addrs[0] = record_u64(rec, F_IP);
	TRY(splice_frames(&n->splice, &n->subject.view, rec, &n->backtrace));
	if (n->backtrace.len)
		return set_stack(n, rec, old, kdepth);
	record_set_u64(rec, F_TRUNCATED, 1);
	return NULL;
}

/* On arm64, perf and pcapture add the link register to a walk by frame pointer. */
static struct error *add_leaf_caller(struct namer *n, struct record *rec)
{
	struct addrs old = record_addrs(rec, F_STACK), regs = record_addrs(rec, F_REGS);
	size_t nuser = old.len - MIN(record_u64(rec, F_KDEPTH), old.len);
	uint64_t mask = record_u64(rec, F_REGMASK), link;
	size_t index = (size_t)__builtin_popcountll(mask & (n->wide->link - 1));
	bool missing;

	if (mask == n->wide->link) {
		record_unset(rec, F_REGMASK);
		record_unset(rec, F_REGS);
	}
	if (!nuser || index >= regs.len || record_has(rec, F_ABI) || record_has(rec, F_FRAMES))
		return NULL;
	link = arch_return_address(n->wide, regs.at[index], 0);
	TRY(link_is_missing_caller(&n->subject.view, n->wide, (struct addrs){ old.at, nuser }, link,
				   &missing));
	if (!missing)
		return NULL;
	n->stack.len = 0;
	if (!vec_reserve(&n->stack, old.len + 1))
		return error_nomem();
	for (size_t i = 0; i < old.len; i++)
		n->stack.items[i + (i + 1 >= nuser)] = old.at[i];
	n->stack.items[nuser - 1] = link;
	record_set_addrs(rec, F_STACK, n->stack.items, old.len + 1);
	return NULL;
}

static size_t count_unnamed(struct str frames)
{
	struct str frame;
	size_t count = 0;

	while (list_next(&frames, &frame))
		count += frame_is_unnamed(frame);
	return count;
}

/* Does @fresh lack only such names as @old lacks too? */
static bool loses_nothing(struct str fresh, struct str old)
{
	struct str frame, other;

	while (list_next(&fresh, &frame)) {
		bool found = !frame_is_unnamed(frame);

		while (!found && list_next(&old, &other))
			found = str_eq(frame, other);
		if (!found)
			return false;
	}
	return true;
}

static struct error *name_stack(struct namer *n, struct record *rec, struct callchain stack,
				uint64_t ip)
{
	struct str old = record_str(rec, F_FRAMES);
	size_t old_unnamed = old.len ? count_unnamed(old) : 0;
	const struct stack_names *names;

	if (old.len && !old_unnamed)
		return NULL;
	TRY(stack_name(&n->stacks, &n->subject.view, &stack, !n->opts.no_inline, &names));
	if (old.len && (names->unnamed >= old_unnamed || !loses_nothing(names->frames, old)))
		return NULL;
	record_set_str(rec, F_FRAMES, names->frames);
	record_set_str(rec, F_DSOS, names->dsos);
	n->lacking = names->lacking;
	if (ip == names->leaf && !record_has(rec, F_SYM)) {
		record_set_str(rec, F_SYM, names->sym);
		record_set_str(rec, F_DSO, names->dso);
	}
	return NULL;
}

/* The addresses of a virtual machine mean nothing in the maps of its host. */
static void name_guest_sample(struct record *rec)
{
	static const char unknown[] = UNKNOWN_NAME;

	if (record_has(rec, F_SYM) || record_has(rec, F_FRAMES))
		return;
	record_set_text(rec, F_SYM, unknown);
	record_set_text(rec, F_DSO, unknown);
	record_set_str(rec, F_FRAMES, (struct str){ unknown, sizeof(unknown) });
	record_set_str(rec, F_DSOS, (struct str){ unknown, sizeof(unknown) });
}

static struct error *unwind_copy(struct namer *n, struct record *rec)
{
	static const enum field raw[] = { F_ABI,     F_REGMASK, F_REGS,	    F_USTACK,
					  F_RUNTIME, F_RTSTACK, F_RTANCHORS };

	/* Registers without a stack were asked for by someone who wants to see them. */
	if (!record_has(rec, F_USTACK))
		return NULL;
	TRY(unwind_sample(n, rec));
	for (size_t i = 0; i < ARRAY_SIZE(raw); i++)
		record_unset(rec, raw[i]);
	return NULL;
}

static struct error *name_sample(struct namer *n, struct record *rec)
{
	struct callchain stack;
	bool had_sym;
	uint64_t ip;

	if (!record_has(rec, F_USTACK) && n->wide && record_u64(rec, F_REGMASK) & n->wide->link)
		TRY(add_leaf_caller(n, rec));
	TRY(unwind_copy(n, rec));
	TRY(name_wait(&n->waits, &n->subject.view, rec));
	stack = stack_of(rec);
	if (!stack.addrs.len)
		return NULL;
	if (str_starts(record_str(rec, F_MODE), "guest")) {
		name_guest_sample(rec);
		return NULL;
	}
	ip = record_has(rec, F_IP) ? record_u64(rec, F_IP) : stack_leaf(stack);
	had_sym = record_has(rec, F_SYM);
	if (!had_sym && is_kernel_sample(rec) &&
	    !machine_space(symbolizer_machine(n->symbolizer), KERNEL_PID))
		n->kernel_hidden = true;
	TRY(name_stack(n, rec, stack, ip));
	if (n->opts.lines && is_wait(rec) && !record_has(rec, F_SRC))
		TRY(name_waiting_line(&n->subject.view, stack, rec));
	if (!had_sym && record_has(rec, F_SYM) && !n->opts.lines)
		return NULL;
	return name_address(n, rec, &ip_fields, ip);
}

static struct error *name_record(struct namer *n, struct record *rec)
{
	n->lacking = NULL;
	find_subject(n, rec);
	TRY(view_advance(&n->subject.view, record_u64(rec, F_TIME)));
	if (rec->type == REC_SAMPLE) {
		TRY(name_sample(n, rec));
	} else if (rec->type == REC_WAKEUP) {
		TRY(unwind_copy(n, rec));
		return name_waker(&n->waits, &n->subject.view, !n->opts.no_inline, rec);
	} else if (rec->type == REC_SCHEDSTAT) {
		return name_wait(&n->waits, &n->subject.view, rec);
	} else {
		TRY(name_field(n, rec, &ip_fields));
		TRY(name_field(n, rec, &target_fields));
	}
	symbolizer_tally(n->symbolizer, n->lacking);
	return NULL;
}

static struct error *follow(struct namer *n, const struct record *rec)
{
	if (rec->type == REC_RUN)
		set_processor(n, record_str(rec, F_ARCH));
	n->subject.valid = false;
	return symbolizer_apply(n->symbolizer, rec);
}

static bool has_addresses(enum record_type type)
{
	return type == REC_SAMPLE || type == REC_INSN || type == REC_BRANCH || type == REC_CALL ||
	       type == REC_RETURN || type == REC_GAP || type == REC_WAKEUP || type == REC_SCHEDSTAT;
}

static struct error *put(void *ctx, struct record *rec)
{
	struct namer *n = ctx;

	TRY(has_addresses(rec->type) ? name_record(n, rec) : follow(n, rec));
	return sink_put(n->next, rec);
}

struct sink namer_sink(struct namer *n)
{
	return (struct sink){ put, n };
}

void namer_report(struct namer *n, const struct diag *diag)
{
	symbolizer_report(n->symbolizer, diag);
	if (n->kernel_hidden)
		diag_say(diag, "%s", kernel_hidden_message);
	if (n->foreign)
		diag_say(diag,
			 "%" PRIu64
			 " stacks were not unwound, since that works for x86 and arm64 alone; "
			 "capture with -g fp",
			 n->foreign);
}
