#include "abi/sideband.h"

#include <sys/mman.h>

#include "abi/readout.h"
#include "base/number.h"

enum { MMAP_BUILD_ID_MAX = 20, BPF_TAG_BYTES = 8 };

/* Samples that a BPF filter of perf's chose to drop. */
#define MISC_LOST_SAMPLES_BPF (1 << 15)

struct sideband {
	struct abi_decoder *d;
	struct raw_record *raw;
	struct cursor *in;
	struct cursor trailer;
	struct sink sink;
	struct record rec;
	char text[2 * NUMBER_MAX]; /* for the one field that has to be spelt */
};

/* Starts the record with the trailer's fields. perf leaves them zero in what it makes up. */
static void begin(struct sideband *s, enum record_type type)
{
	uint64_t fields = s->raw->event->trailer ? s->raw->event->attr.sample_type : 0;
	struct cursor c = s->trailer;
	struct record *rec = &s->rec;

	record_init(rec, type);
	if (fields & PERF_SAMPLE_TID)
		take_task(&c, rec, F_PID, F_TID);
	if (fields & PERF_SAMPLE_TIME)
		record_set_u64(rec, F_TIME, cursor_u64(&c));
	cursor_skip(&c, fields & PERF_SAMPLE_ID ? WORD : 0);
	cursor_skip(&c, fields & PERF_SAMPLE_STREAM_ID ? WORD : 0);
	if (fields & PERF_SAMPLE_CPU)
		record_set_i64(rec, F_CPU, (int32_t)cursor_u32(&c));
	if (record_has(rec, F_TIME) && !record_u64(rec, F_TIME))
		record_init(rec, type);
}

/* For the records that do not tell of a moment on a CPU. */
static void begin_with_time(struct sideband *s, enum record_type type)
{
	begin(s, type);
	record_unset(&s->rec, F_CPU);
	record_unset(&s->rec, F_PID);
	record_unset(&s->rec, F_TID);
}

static struct error *finish(struct sideband *s)
{
	return s->in->overrun ? abi_malformed(s->raw) : sink_put(s->sink, &s->rec);
}

static void take_string(struct sideband *s, enum field f)
{
	record_set_str(&s->rec, f, cursor_cstring(s->in));
}

static void set_hex(struct sideband *s, enum field f, struct str bytes)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.len; i++) {
		s->text[2 * i] = digits[(uint8_t)bytes.ptr[i] >> 4];
		s->text[2 * i + 1] = digits[bytes.ptr[i] & 0xf];
	}
	if (bytes.len)
		record_set_str(&s->rec, f, (struct str){ s->text, 2 * bytes.len });
}

static void set_event(struct sideband *s, uint64_t id)
{
	const struct abi_event *event = idmap_get(&s->d->by_id, id);

	if (event || s->d->events.len == 1)
		record_set_str(&s->rec, F_EVENT, (event ? event : s->raw->event)->name);
}

static void take_build_id(struct sideband *s)
{
	size_t len = (uint8_t)cursor_u32(s->in);
	struct str id = cursor_bytes(s->in, MMAP_BUILD_ID_MAX);

	set_hex(s, F_BUILDID, (struct str){ id.ptr, MIN(len, id.len) });
}

static void take_inode(struct sideband *s)
{
	uint32_t major = cursor_u32(s->in), minor = cursor_u32(s->in);
	uint64_t ino = cursor_u64(s->in);
	char *end = format_u64(s->text, major);

	cursor_skip(s->in, WORD); /* the inode's generation */
	if (!ino)
		return;
	*end++ = ':';
	record_set_str(&s->rec, F_DEV, str_span(s->text, format_u64(end, minor)));
	record_set_u64(&s->rec, F_INO, ino);
}

/* Early kernels with MMAP2, such as that of RHEL 7.0, put the path here. */
static uint32_t take_prot(struct cursor *c)
{
	struct str rest = str_span(c->pos, c->end);

	if (str_starts(rest, "/") || str_starts(rest, "["))
		return 0;
	return (uint32_t)cursor_u64(c) & (PROT_READ | PROT_WRITE | PROT_EXEC);
}

static struct error *decode_map(struct sideband *s)
{
	static const char prots[][4] = { "---", "r--", "-w-", "rw-", "--x", "r-x", "-wx", "rwx" };
	unsigned mode = s->raw->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint32_t prot = 0;
	uint64_t start, len;

	/* A guest's addresses would be taken for the host's. */
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	begin_with_time(s, REC_MAP);
	record_set_i64(&s->rec, F_PID, (int32_t)cursor_u64(s->in));
	if (mode == PERF_RECORD_MISC_KERNEL)
		record_set_i64(&s->rec, F_PID, -1);
	start = cursor_u64(s->in);
	len = cursor_u64(s->in);
	record_set_u64(&s->rec, F_START, start);
	record_set_u64(&s->rec, F_END, start + MIN(len, UINT64_MAX - start));
	record_set_u64(&s->rec, F_OFFSET, cursor_u64(s->in));

	if (s->raw->type == PERF_RECORD_MMAP2) {
		if (s->raw->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			take_build_id(s);
		else
			take_inode(s);
		prot = take_prot(s->in);
	}
	if (!prot && !(s->raw->misc & PERF_RECORD_MISC_MMAP_DATA))
		prot = PROT_READ | PROT_EXEC;
	else if (s->raw->type == PERF_RECORD_MMAP)
		prot = PROT_READ;
	record_set_text(&s->rec, F_PROT, prots[prot]);
	take_string(s, F_PATH);
	return finish(s);
}

static struct error *decode_comm(struct sideband *s)
{
	begin_with_time(s, REC_COMM);
	take_task(s->in, &s->rec, F_PID, F_TID);
	take_string(s, F_NAME);
	if (s->raw->misc & PERF_RECORD_MISC_COMM_EXEC)
		record_set_u64(&s->rec, F_EXEC, 1);
	return finish(s);
}

static struct error *decode_task(struct sideband *s, enum record_type type)
{
	struct record *rec = &s->rec;

	begin_with_time(s, type);
	take_task(s->in, rec, F_PID, F_PPID);
	take_task(s->in, rec, F_TID, F_PTID);

	/* perf makes up forks for tasks that ran before it, which inherit nothing. */
	if (type == REC_FORK && s->raw->misc & PERF_RECORD_MISC_FORK_EXEC &&
	    record_i64(rec, F_PID) == record_i64(rec, F_TID)) {
		record_unset(rec, F_PPID);
		record_unset(rec, F_PTID);
	}
	return finish(s);
}

static struct error *put_lost(struct sideband *s, const char *reason)
{
	uint64_t count = cursor_u64(s->in);

	s->d->totals.lost += count;
	record_set_u64(&s->rec, F_COUNT, count);
	record_set_text(&s->rec, F_REASON, reason);
	return finish(s);
}

static struct error *decode_lost(struct sideband *s)
{
	begin(s, REC_LOST);
	set_event(s, cursor_u64(s->in));
	return put_lost(s, "ring");
}

static struct error *decode_lost_samples(struct sideband *s)
{
	if (s->raw->misc & MISC_LOST_SAMPLES_BPF)
		return NULL;
	begin(s, REC_LOST);
	record_set_str(&s->rec, F_EVENT, s->raw->event->name);
	return put_lost(s, "pmu");
}

static struct error *decode_throttle(struct sideband *s)
{
	bool start = s->raw->type == PERF_RECORD_THROTTLE;

	begin(s, REC_THROTTLE);
	cursor_skip(s->in, WORD); /* the time again */
	set_event(s, cursor_u64(s->in));
	record_set_text(&s->rec, F_OP, start ? "start" : "stop");
	s->d->totals.throttled += start;
	return finish(s);
}

static struct error *decode_switch(struct sideband *s)
{
	begin(s, REC_SWITCH);
	record_set_str(&s->rec, F_DIR,
		       s->raw->misc & PERF_RECORD_MISC_SWITCH_OUT ? STR("out") : STR("in"));
	if (s->raw->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		record_set_u64(&s->rec, F_PREEMPT, 1);
	if (s->raw->type == PERF_RECORD_SWITCH_CPU_WIDE)
		take_task(s->in, &s->rec, F_OTHERPID, F_OTHERTID);
	return finish(s);
}

/* The only word of who is running when a hardware trace begins. */
static struct error *decode_trace_start(struct sideband *s)
{
	begin(s, REC_SWITCH);
	take_task(s->in, &s->rec, F_PID, F_TID);
	record_set_text(&s->rec, F_DIR, "in");
	record_set_text(&s->rec, F_REASON, "trace-start");
	return finish(s);
}

static struct error *decode_read(struct sideband *s)
{
	uint64_t task = cursor_u64(s->in), format = s->raw->event->attr.read_format;
	struct readout counters = readout_take(s->in, format);

	if (s->in->overrun)
		return abi_malformed(s->raw);
	while (readout_next(&counters)) {
		begin_with_time(s, REC_COUNT);
		record_set_i64(&s->rec, F_PID, (int32_t)task);
		record_set_i64(&s->rec, F_TID, (int32_t)(task >> 32));
		record_set_str(&s->rec, F_EVENT, s->raw->event->name);
		set_event(s, counters.id);
		if (counters.running || !(format & PERF_FORMAT_TOTAL_TIME_RUNNING))
			record_set_u64(&s->rec, F_VALUE, counters.value);
		if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
			record_set_u64(&s->rec, F_ENABLED, counters.enabled);
		if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
			record_set_u64(&s->rec, F_RUNNING, counters.running);
		TRY(finish(s));
	}
	return NULL;
}

static struct error *decode_aux(struct sideband *s)
{
	const uint64_t gaps =
		PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION;
	uint64_t offset = cursor_u64(s->in), size = cursor_u64(s->in), flags = cursor_u64(s->in);

	if (!(flags & gaps))
		return NULL;
	begin(s, REC_AUX);
	record_set_u64(&s->rec, F_OFFSET, offset + size);
	record_set_u64(&s->rec, F_FLAGS, flags);
	return finish(s);
}

static struct error *decode_ksymbol(struct sideband *s)
{
	uint16_t kind, flags;

	begin_with_time(s, REC_KSYM);
	record_set_u64(&s->rec, F_ADDR, cursor_u64(s->in));
	record_set_u64(&s->rec, F_LEN, cursor_u32(s->in));
	kind = cursor_u16(s->in);
	flags = cursor_u16(s->in);
	take_string(s, F_NAME);
	record_set_text(&s->rec, F_OP,
			flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ? "unload" : "load");
	if (kind == PERF_RECORD_KSYMBOL_TYPE_BPF || kind == PERF_RECORD_KSYMBOL_TYPE_OOL)
		record_set_text(&s->rec, F_KIND,
				kind == PERF_RECORD_KSYMBOL_TYPE_BPF ? "bpf" : "ool");
	return finish(s);
}

static struct error *decode_bpf_event(struct sideband *s)
{
	uint16_t op = (uint16_t)cursor_u32(s->in);

	if (op != PERF_BPF_EVENT_PROG_LOAD && op != PERF_BPF_EVENT_PROG_UNLOAD)
		return NULL;
	begin_with_time(s, REC_BPFPROG);
	record_set_text(&s->rec, F_OP, op == PERF_BPF_EVENT_PROG_LOAD ? "load" : "unload");
	record_set_u64(&s->rec, F_ID, cursor_u32(s->in));
	set_hex(s, F_TAG, cursor_bytes(s->in, BPF_TAG_BYTES));
	return finish(s);
}

static struct error *dispatch(struct sideband *s)
{
	switch (s->raw->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return decode_map(s);
	case PERF_RECORD_COMM:
		return decode_comm(s);
	case PERF_RECORD_FORK:
		return decode_task(s, REC_FORK);
	case PERF_RECORD_EXIT:
		return decode_task(s, REC_EXIT);
	case PERF_RECORD_LOST:
		return decode_lost(s);
	case PERF_RECORD_LOST_SAMPLES:
		return decode_lost_samples(s);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return decode_throttle(s);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return decode_switch(s);
	case PERF_RECORD_ITRACE_START:
		return decode_trace_start(s);
	case PERF_RECORD_READ:
		return decode_read(s);
	case PERF_RECORD_AUX:
		return decode_aux(s);
	case PERF_RECORD_KSYMBOL:
		return decode_ksymbol(s);
	case PERF_RECORD_BPF_EVENT:
		return decode_bpf_event(s);
	default:
		return NULL;
	}
}

struct error *abi_decode_sideband(struct abi_decoder *d, struct raw_record *raw, struct sink sink)
{
	size_t left = cursor_left(&raw->body);
	struct cursor body = cursor_split(&raw->body, left - MIN(left, raw->event->trailer));
	struct sideband s;

	if (left < raw->event->trailer)
		cursor_fail(&body);
	s.d = d;
	s.raw = raw;
	s.in = &body;
	s.trailer = raw->body;
	s.sink = sink;
	return dispatch(&s);
}
