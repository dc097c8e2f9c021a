#include "abi/sample.h"

#include "stream/stack-cut.h"

#include "abi/readout.h"
#include "abi/tracepoint.h"

/* Newer than some of the kernel headers that we build with. */
#define BRANCH_COUNTERS (UINT64_C(1) << 19)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* The fields after the call chain. A plain profile has none of them. */
#define RARE_FIELDS                                                                 \
	(~(uint64_t)(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |    \
		     PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |         \
		     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | \
		     PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN))

struct sample {
	const struct abi_event *event;
	uint64_t type;
	struct sample_arrays *arrays;
	struct cursor *in;
	struct record *rec;
};

static inline void take_word(const struct sample *s, uint64_t bit, enum field f)
{
	if (s->type & bit)
		record_set_u64(s->rec, f, cursor_u64(s->in));
}

static inline void skip_word(const struct sample *s, uint64_t bit)
{
	if (s->type & bit)
		cursor_skip(s->in, WORD);
}

static void set_mode(struct record *rec, uint16_t misc)
{
	static const struct str modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = STR("kernel"),
		[PERF_RECORD_MISC_USER] = STR("user"),
		[PERF_RECORD_MISC_HYPERVISOR] = STR("hypervisor"),
		[PERF_RECORD_MISC_GUEST_KERNEL] = STR("guest-kernel"),
		[PERF_RECORD_MISC_GUEST_USER] = STR("guest-user"),
	};
	struct str mode = modes[misc & PERF_RECORD_MISC_CPUMODE_MASK];

	if (mode.len)
		record_set_str(rec, F_MODE, mode);
}

static inline void take_basics(const struct sample *s)
{
	const struct perf_event_attr *attr = &s->event->attr;

	skip_word(s, PERF_SAMPLE_IDENTIFIER);
	take_word(s, PERF_SAMPLE_IP, F_IP);
	if (s->type & PERF_SAMPLE_TID)
		take_task(s->in, s->rec, F_PID, F_TID);
	take_word(s, PERF_SAMPLE_TIME, F_TIME);
	take_word(s, PERF_SAMPLE_ADDR, F_ADDR);
	skip_word(s, PERF_SAMPLE_ID);
	skip_word(s, PERF_SAMPLE_STREAM_ID);
	if (s->type & PERF_SAMPLE_CPU)
		record_set_i64(s->rec, F_CPU, (int32_t)cursor_u64(s->in));
	if (!attr->freq && attr->sample_period)
		record_set_u64(s->rec, F_PERIOD, attr->sample_period);
	take_word(s, PERF_SAMPLE_PERIOD, F_PERIOD);
}

static uint64_t *stack_end(const struct sample *s)
{
	return s->arrays->stack + ARRAY_SIZE(s->arrays->stack);
}

static bool is_user_context(uint64_t marker)
{
	return marker == PERF_CONTEXT_USER || marker == PERF_CONTEXT_GUEST_USER;
}

/* A stack in the making. The kernel gives the leaf first, so it grows down from stack_end(). */
struct chain {
	uint64_t *root;
	size_t kdepth;
	bool in_user;
};

/* A marker precedes the frames of each context. False if those of the user were deferred. */
static inline bool add_frames(struct chain *chain, struct str frames)
{
	struct cursor c = cursor_on(frames.ptr, frames.len);

	while (cursor_left(&c) >= WORD) {
		uint64_t addr = cursor_u64(&c);

		if (likely(addr < PERF_CONTEXT_MAX)) {
			*--chain->root = addr;
			chain->kdepth += !chain->in_user;
		} else {
			chain->in_user = is_user_context(addr) || addr == CONTEXT_USER_DEFERRED;
			if (addr == CONTEXT_USER_DEFERRED)
				return false;
		}
	}
	return true;
}

static inline void take_callchain(const struct sample *s, bool in_user, struct str deferred)
{
	struct chain chain = { .root = stack_end(s), .in_user = in_user };
	bool whole = add_frames(&chain, cursor_array(s->in, cursor_u64(s->in), WORD));
	size_t depth;

	if (unlikely(!whole) && deferred.ptr)
		whole = add_frames(&chain, deferred);
	depth = (size_t)(stack_end(s) - chain.root);
	if (depth)
		record_set_addrs(s->rec, F_STACK, chain.root, depth);
	if (chain.kdepth)
		record_set_u64(s->rec, F_KDEPTH, chain.kdepth);
	if (unlikely(depth == s->event->max_stack || !whole))
		record_set_cut(s->rec, whole ? CUT_DEPTH : CUT_UNEXPLAINED);
}

/*
 * PEBS and IBS note the exact instruction, but the chain is walked at the interrupt some
 * instructions later: perhaps in another function, or across a system call.
 */
static void undo_skid(const struct sample *s, bool in_user)
{
	size_t depth = record_addrs(s->rec, F_STACK).len, kdepth = record_u64(s->rec, F_KDEPTH);
	uint64_t *root = stack_end(s) - depth;

	if (!depth || !record_has(s->rec, F_IP))
		return;
	if (in_user) {
		depth = MAX(depth - kdepth, 1);
		record_unset(s->rec, F_KDEPTH);
	} else if (!kdepth) {
		root = memmove(root - 1, root, depth++ * WORD);
		record_set_u64(s->rec, F_KDEPTH, 1);
	}
	root[depth - 1] = record_u64(s->rec, F_IP);
	record_set_addrs(s->rec, F_STACK, root, depth);
}

/*
 * perf record --off-cpu. Since Linux 6.16 the sample is that of the BPF program's output, and
 * the wait is in its raw data. Waits that perf summed up have a time far in the future.
 */
static void take_off_cpu(const struct sample *s)
{
	const uint64_t summed_up = UINT64_C(0xffffffff) << 32;
	struct str data = record_str(s->rec, F_RAW);
	struct cursor c = cursor_on(data.ptr, data.len);
	struct sample wait = *s;

	record_set_text(s->rec, F_STATE, "blocked");
	if (record_u64(s->rec, F_TIME) >= summed_up)
		record_unset(s->rec, F_TIME);
	if (!(s->type & PERF_SAMPLE_RAW))
		return;
	wait.in = &c;
	record_unset(s->rec, F_RAW);
	record_unset(s->rec, F_STACK);
	record_unset(s->rec, F_KDEPTH);
	record_unset(s->rec, F_IP);
	set_mode(s->rec, PERF_RECORD_MISC_USER);
	take_task(&c, s->rec, F_PID, F_TID);
	record_set_u64(s->rec, F_PERIOD, cursor_u64(&c));
	take_callchain(&wait, true, (struct str){ 0 });
	if (record_has(s->rec, F_STACK))
		record_set_u64(s->rec, F_IP, stack_end(s)[-1]);
	take_word(&wait, PERF_SAMPLE_CGROUP, F_CGROUP);
	if (c.overrun)
		cursor_fail(s->in);
}

/*
 * With --call-graph lbr the branches are the user's calls that have not returned. A
 * call's length is unknown here; one byte into it serves as its return address.
 */
static void stack_from_calls(const struct sample *s, const uint64_t *from, const uint64_t *to,
			     size_t count)
{
	size_t depth = record_addrs(s->rec, F_STACK).len, kdepth = record_u64(s->rec, F_KDEPTH);
	uint64_t *end = stack_end(s), *root = end - kdepth - 1;

	if (depth == kdepth) /* there is no user frame to keep as the leaf */
		*root = kdepth ? to[0] : record_u64(s->rec, F_IP);
	for (size_t i = 0; i < count; i++)
		*--root = from[i] + 1;
	record_set_addrs(s->rec, F_STACK, root, (size_t)(end - root));
}

static void take_branches(const struct sample *s)
{
	static const enum field fields[BRANCH_WORDS] = { F_BRFROM, F_BRTO, F_BRFLAGS };
	uint64_t kind = s->event->attr.branch_sample_type, count = cursor_u64(s->in);
	struct cursor entries;

	if (kind & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_skip(s->in, WORD);
	entries = cursor_split(s->in, MIN(count, RECORD_WORDS) * BRANCH_WORDS * WORD);
	if (kind & BRANCH_COUNTERS)
		cursor_array(s->in, count, WORD);
	if (s->in->overrun || !count)
		return;

	for (size_t i = 0; i < count; i++)
		for (size_t part = 0; part < BRANCH_WORDS; part++)
			s->arrays->branches[part][i] = cursor_u64(&entries);
	for (size_t part = 0; part < BRANCH_WORDS; part++)
		record_set_addrs(s->rec, fields[part], s->arrays->branches[part], count);
	if (kind & PERF_SAMPLE_BRANCH_CALL_STACK)
		stack_from_calls(s, s->arrays->branches[0], s->arrays->branches[1], count);
}

/* A kernel thread has no user registers, and then nothing follows the ABI. */
static void take_regs(const struct sample *s, uint64_t mask, enum field mask_field,
		      enum field regs_field, uint64_t regs[REGS_MAX])
{
	uint64_t abi = cursor_u64(s->in);
	struct str values;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	values = cursor_array(s->in, (uint64_t)__builtin_popcountll(mask), WORD);
	memcpy(regs, values.ptr, values.len);
	record_set_u64(s->rec, mask_field, mask);
	record_set_addrs(s->rec, regs_field, regs, values.len / WORD);
	if (abi == PERF_SAMPLE_REGS_ABI_32 && regs_field == F_REGS)
		record_set_u64(s->rec, F_ABI, 32);
}

/* The copy always takes the room that was asked for; a last word tells how much is real. */
static void take_user_stack(const struct sample *s)
{
	struct str copy = cursor_bytes(s->in, cursor_u64(s->in));
	uint64_t real = copy.len ? cursor_u64(s->in) : 0;

	if (real > copy.len)
		cursor_fail(s->in);
	else if (real)
		record_set_str(s->rec, F_USTACK, (struct str){ copy.ptr, real });
}

static void take_weights(const struct sample *s)
{
	record_set_u64(s->rec, F_WEIGHT, cursor_u32(s->in));
	record_set_u64(s->rec, F_WEIGHT2, cursor_u16(s->in));
	record_set_u64(s->rec, F_WEIGHT3, cursor_u16(s->in));
}

static void take_blob(const struct sample *s, enum field f, uint64_t size)
{
	if (size)
		record_set_str(s->rec, f, cursor_bytes(s->in, size));
}

static void take_rare(const struct sample *s)
{
	const struct perf_event_attr *attr = &s->event->attr;

	if (s->type & PERF_SAMPLE_RAW)
		take_blob(s, F_RAW, cursor_u32(s->in));
	if (s->type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(s);
	if (s->type & PERF_SAMPLE_REGS_USER)
		take_regs(s, attr->sample_regs_user, F_REGMASK, F_REGS, s->arrays->regs);
	if (s->type & PERF_SAMPLE_STACK_USER)
		take_user_stack(s);
	if (s->type & PERF_SAMPLE_WEIGHT_STRUCT)
		take_weights(s);
	else
		take_word(s, PERF_SAMPLE_WEIGHT, F_WEIGHT);
	take_word(s, PERF_SAMPLE_DATA_SRC, F_DATASRC);
	take_word(s, PERF_SAMPLE_TRANSACTION, F_TXN);
	if (s->type & PERF_SAMPLE_REGS_INTR)
		take_regs(s, attr->sample_regs_intr, F_IREGMASK, F_IREGS, s->arrays->iregs);
	take_word(s, PERF_SAMPLE_PHYS_ADDR, F_PHYSADDR);
	take_word(s, PERF_SAMPLE_CGROUP, F_CGROUP);
	take_word(s, PERF_SAMPLE_DATA_PAGE_SIZE, F_DATAPAGE);
	take_word(s, PERF_SAMPLE_CODE_PAGE_SIZE, F_CODEPAGE);
	if (s->type & PERF_SAMPLE_AUX)
		take_blob(s, F_DATA, cursor_u64(s->in));
}

/*
 * A sample that read counters stands for each of them, with what that gained since the
 * last reading as its period. An inherited counter starts from 0 in every thread.
 */
static struct error *put_per_counter(struct abi_decoder *d, const struct sample *s,
				     struct readout *counters, struct sink sink)
{
	int64_t tid = s->event->attr.inherit ? record_i64(s->rec, F_TID) : 0;

	while (readout_next(counters)) {
		const struct abi_event *member = idmap_get(&d->by_id, counters->id);
		uint64_t key[] = { counters->id, (uint64_t)tid }, *last;
		struct record rec = *s->rec; /* the sink may change it */

		if (!member) {
			d->totals.strays++;
			continue;
		}
		last = strmap_value(&d->counters, STRMAP_KEY(key), sizeof(*last));
		if (!last)
			return error_nomem();
		if (counters->value == *last)
			continue;
		record_set_str(&rec, F_EVENT, member->name);
		record_set_u64(&rec, F_PERIOD,
			       counters->value - (counters->value > *last ? *last : 0));
		*last = counters->value;
		d->totals.samples++;
		TRY(sink_put(sink, &rec));
	}
	return NULL;
}

struct error *abi_decode_sample(struct abi_decoder *d, struct raw_record *raw, struct sink sink)
{
	const struct abi_event *event = raw->event;
	unsigned mode = raw->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct record rec;
	const struct sample s = { event, event->attr.sample_type, d->arrays, &raw->body, &rec };
	struct readout counters = { 0 };

	record_init(&rec, REC_SAMPLE);
	record_set_str(&rec, F_EVENT, event->name);
	set_mode(&rec, raw->misc);
	take_basics(&s);
	if (unlikely(s.type & PERF_SAMPLE_READ))
		counters = readout_take(s.in, event->attr.read_format);
	if (s.type & PERF_SAMPLE_CALLCHAIN)
		take_callchain(&s, mode != PERF_RECORD_MISC_KERNEL, raw->user_chain);
	if (s.type & RARE_FIELDS)
		take_rare(&s);
	if (event->attr.precise_ip &&
	    (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_KERNEL))
		undo_skid(&s, mode == PERF_RECORD_MISC_USER);
	if (unlikely(event->off_cpu))
		take_off_cpu(&s);
	if (unlikely(s.in->overrun))
		return abi_malformed(raw);

	if (event->tracepoint)
		TRY(tracepoint_add_args(event->tracepoint, &rec));
	if (unlikely(counters.format & PERF_FORMAT_ID) && d->by_id.len)
		return put_per_counter(d, &s, &counters, sink);
	d->totals.samples++;
	return sink_put(sink, &rec);
}

uint64_t abi_sample_cookie(struct raw_record *raw)
{
	struct record rec;
	const struct sample s = { raw->event, raw->event->attr.sample_type, NULL, &raw->body,
				  &rec };
	struct cursor chain;
	struct str frames;

	if (!(s.type & PERF_SAMPLE_CALLCHAIN))
		return 0;
	record_init(&rec, REC_SAMPLE);
	take_basics(&s);
	if (s.type & PERF_SAMPLE_READ)
		readout_take(s.in, raw->event->attr.read_format);
	frames = cursor_array(s.in, cursor_u64(s.in), WORD);
	chain = cursor_on(frames.ptr, frames.len);
	cursor_skip(&chain, frames.len - 2 * sizeof(uint64_t));
	return cursor_u64(&chain) == CONTEXT_USER_DEFERRED ? cursor_u64(&chain) : 0;
}
