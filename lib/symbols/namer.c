#include "symbols/namer.h"

#include "symbols/kernel.h"
#include "symbols/stacks.h"
#include "symbols/unwinder.h"
#include "symbols/wait-names.h"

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
	struct subject subject;
	struct stack_namer stacks;
	struct wait_namer waits;
	struct unwinder unwinder;
	struct module *lacking; /* a name for the record in hand */
	bool kernel_hidden;	/* some sample is in a kernel that has no map */
};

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
	n->opts = *opts;
	n->next = next;
	n->stacks.inlined = !opts->no_inline;
	n->stacks.lines = opts->lines;
	unwinder_init(&n->unwinder);
	*out = n;
	return NULL;
}

void namer_free(struct namer *n)
{
	if (!n)
		return;
	stack_namer_release(&n->stacks);
	wait_namer_release(&n->waits);
	unwinder_release(&n->unwinder);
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
				const struct arch *walked, uint64_t ip)
{
	struct str old = record_str(rec, F_FRAMES);
	size_t old_unnamed = old.len ? count_unnamed(old) : 0;
	const struct stack_names *names;

	if (old.len && !old_unnamed && (!n->opts.lines || record_has(rec, F_SRCS))) {
		scrub_strays(rec, stack_count_strays(&n->subject.view, stack));
		return NULL;
	}
	TRY(stack_name(&n->stacks, &n->subject.view, stack, walked, &names));
	scrub_strays(rec, names->strays);
	if (old.len && !str_eq(old, names->frames) &&
	    (names->strays || names->unnamed >= old_unnamed || !loses_nothing(names->frames, old)))
		return NULL;
	if (names->broken_chain || (names->strays && !walked))
		record_set_cut(rec, walked ? CUT_FRAME_POINTER : CUT_NO_CODE);
	record_set_str(rec, F_FRAMES, names->frames);
	record_set_str(rec, F_DSOS, names->dsos);
	if (names->srcs.len)
		record_set_str(rec, F_SRCS, names->srcs);
	else if (!str_eq(old, names->frames))
		record_unset(rec, F_SRCS);
	n->lacking = names->lacking;
	if (ip == callchain_leaf(stack) && !record_has(rec, F_SYM)) {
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

static struct error *name_sample(struct namer *n, struct record *rec)
{
	struct process_view *view = &n->subject.view;
	bool had_sym = record_has(rec, F_SYM);
	const struct arch *walked;
	struct callchain stack;
	uint64_t ip;

	TRY(unwinder_apply(&n->unwinder, view, rec, &walked));
	TRY(name_wait(&n->waits, view, rec));
	stack = callchain_of(rec);
	if (!stack.addrs.len)
		return NULL;
	if (str_starts(record_str(rec, F_MODE), "guest")) {
		scrub_strays(rec, stack_count_strays(view, stack));
		name_guest_sample(rec);
		return NULL;
	}
	ip = record_has(rec, F_IP) ? record_u64(rec, F_IP) : callchain_leaf(stack);
	if (!had_sym && str_is(record_str(rec, F_MODE), "kernel") &&
	    !machine_space(symbolizer_machine(n->symbolizer), KERNEL_PID))
		n->kernel_hidden = true;
	TRY(name_stack(n, rec, stack, walked, ip));
	if (n->opts.lines && is_wait(rec) && !record_has(rec, F_SRC))
		TRY(name_waiting_line(view, callchain_of(rec), rec));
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
		TRY(unwinder_apply(&n->unwinder, &n->subject.view, rec,
				   &(const struct arch *){ NULL }));
		return name_waker(&n->waits, &n->subject.view, !n->opts.no_inline, rec);
	} else if (rec->type == REC_SCHEDSTAT) {
		return name_wait(&n->waits, &n->subject.view, rec);
	} else {
		TRY(name_field(n, rec, &ip_fields));
		TRY(name_field(n, rec, &target_fields));
	}
	symbolizer_tally(n->symbolizer, n->lacking, sample_count(rec));
	return NULL;
}

static struct error *follow(struct namer *n, const struct record *rec)
{
	unwinder_follow(&n->unwinder, rec);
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
	scrub_fields(rec, n->opts.keep);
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
	if (n->unwinder.foreign)
		diag_say(diag,
			 "%" PRIu64 " stacks were not unwound, since that works for x86 and arm64 "
			 "alone; capture with -g fp",
			 n->unwinder.foreign);
}
