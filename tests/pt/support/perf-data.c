#include "pt/support/perf-data.h"

#include <linux/perf_event.h>
#include <unistd.h>

#include "base/file.h"

enum { RECORD_AUXTRACE_INFO = 70, RECORD_AUXTRACE = 71, AUXTRACE_INTEL_PT = 1 };
enum { PMU_TYPE = 8, EVENT_ID = 1, HAS_CPU_WIDE_SWITCHES = 3 };

/* The bits of the event's config. */
enum {
	CYC = 1 << 1,
	MTC = 1 << 9,
	TSC = 1 << 10,
	NO_RETURN_COMPRESSION = 1 << 11,
	MTC_PERIOD_SHIFT = 14,
};

#define PUT_WORDS(out, ...) \
	buf_add(out, (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ }))

static uint64_t halves(uint64_t low, uint64_t high)
{
	return (uint32_t)low | high << 32;
}

static uint64_t task_of(const struct record *rec)
{
	return halves(record_u64(rec, F_PID),
		      record_u64(rec, record_has(rec, F_TID) ? F_TID : F_PID));
}

/* Returns where the record starts. */
static size_t begin(struct buf *out, uint32_t type, uint16_t misc)
{
	buf_add(out, &(struct perf_event_header){ type, misc, 0 },
		sizeof(struct perf_event_header));
	return out->len - sizeof(struct perf_event_header);
}

static void end(struct buf *out, size_t start)
{
	if (!out->failed)
		((struct perf_event_header *)(void *)(out->data + start))->size =
			(uint16_t)(out->len - start);
}

static void put_padded(struct buf *out, struct str bytes, size_t size)
{
	buf_put_str(out, bytes);
	buf_repeat(out, '\0', align_up(size, sizeof(uint64_t)) - bytes.len);
}

static void put_info(struct perf_data *p, const struct record *rec)
{
	size_t start = begin(&p->info, RECORD_AUXTRACE_INFO, 0);

	p->config = TSC | (p->mtc ? MTC : 0) | (p->cyc ? CYC : 0) |
		    record_u64(rec, F_MTCFREQ) << MTC_PERIOD_SHIFT;
	PUT_WORDS(&p->info, AUXTRACE_INTEL_PT, PMU_TYPE);
	PUT_WORDS(&p->info, 0, record_u64(rec, F_TIMEMULT), 0,
		  true); /* shift, factor, zero, valid */
	PUT_WORDS(&p->info, TSC, NO_RETURN_COMPRESSION, HAS_CPU_WIDE_SWITCHES);
	PUT_WORDS(&p->info, false, true); /* no snapshot, and a buffer for each CPU */
	PUT_WORDS(&p->info, MTC, 0xf << MTC_PERIOD_SHIFT, record_u64(rec, F_TSCNUM),
		  record_u64(rec, F_TSCDEN), CYC, record_u64(rec, F_NOMFREQ));
	PUT_WORDS(&p->info, 0); /* the length of the filter */
	end(&p->info, start);
}

static void put_trace(struct buf *out, const struct record *aux, uint64_t tsc)
{
	struct str data = record_str(aux, F_DATA);
	uint64_t cpu = record_u64(aux, F_CPU);
	size_t start = begin(out, RECORD_AUXTRACE, 0);

	PUT_WORDS(out, align_up(data.len, sizeof(uint64_t)), 0,
		  tsc);				      /* size, offset, a TSC nearby */
	PUT_WORDS(out, halves(cpu, UINT32_MAX), cpu); /* buffer and thread; CPU */
	end(out, start);
	put_padded(out, data, data.len);
}

static void put_side_band(struct buf *out, const struct record *rec)
{
	struct str name = record_str(rec, rec->type == REC_MAP ? F_PATH : F_NAME);
	bool leaves = str_is(record_str(rec, F_DIR), "out");
	size_t start;

	if (rec->type == REC_SWITCH) {
		start = begin(out, PERF_RECORD_SWITCH_CPU_WIDE,
			      leaves ? PERF_RECORD_MISC_SWITCH_OUT : 0);
		PUT_WORDS(out, 0); /* the idle task is on the other side */
	} else {
		start = begin(out, rec->type == REC_MAP ? PERF_RECORD_MMAP : PERF_RECORD_COMM,
			      PERF_RECORD_MISC_USER);
		PUT_WORDS(out, task_of(rec));
		if (rec->type == REC_MAP)
			PUT_WORDS(out, record_u64(rec, F_START),
				  record_u64(rec, F_END) - record_u64(rec, F_START),
				  record_u64(rec, F_OFFSET));
		put_padded(out, name, name.len + 1);
	}
	PUT_WORDS(out, task_of(rec), record_u64(rec, F_TIME), record_u64(rec, F_CPU), EVENT_ID);
	end(out, start);
}

/* Perf records a switch as that of the task that leaves, too. */
static void put_idle_leaving(struct buf *out, const struct record *in)
{
	size_t start = begin(out, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT);

	PUT_WORDS(out, task_of(in), 0, record_u64(in, F_TIME), record_u64(in, F_CPU), EVENT_ID);
	end(out, start);
}

static struct error *write_file(struct perf_data *p)
{
	enum {
		HEADER_SIZE = 104,
		ATTR_SIZE = sizeof(struct perf_event_attr) + 2 * sizeof(uint64_t)
	};
	enum { IDS_AT = HEADER_SIZE + ATTR_SIZE, DATA_AT = IDS_AT + sizeof(uint64_t) };
	const struct perf_event_attr attr = {
		.type = PMU_TYPE,
		.size = sizeof(attr),
		.config = p->config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
		.exclude_kernel = 1,
		.sample_id_all = 1,
		.context_switch = 1,
	};
	struct buf head = { 0 }, *parts[] = { &head, &p->info, &p->traces, &p->side_band };

	buf_puts(&head, "PERFILE2");
	PUT_WORDS(&head, HEADER_SIZE, ATTR_SIZE, HEADER_SIZE, ATTR_SIZE);
	PUT_WORDS(&head, DATA_AT, p->info.len + p->traces.len + p->side_band.len);
	buf_repeat(&head, '\0', HEADER_SIZE - head.len); /* no event types, and no features */
	buf_add(&head, &attr, sizeof(attr));
	PUT_WORDS(&head, IDS_AT, sizeof(uint64_t), EVENT_ID);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		TRY(buf_error(parts[i]));
		TRY(fd_write_all(STDOUT_FILENO, "standard output", buf_str(parts[i])));
		buf_release(parts[i]);
	}
	return NULL;
}

static struct error *put(void *ctx, struct record *rec)
{
	struct perf_data *p = ctx;

	p->now = MAX(p->now, record_u64(rec, F_TIME));
	if (rec->type == REC_SWITCH && str_is(record_str(rec, F_DIR), "in"))
		put_idle_leaving(&p->side_band, rec);
	if (rec->type == REC_AUXINFO)
		put_info(p, rec);
	else if (rec->type == REC_AUX)
		put_trace(&p->traces, rec, p->now);
	else if (rec->type == REC_COMM || rec->type == REC_MAP || rec->type == REC_SWITCH)
		put_side_band(&p->side_band, rec);
	return rec->type == REC_END ? write_file(p) : NULL;
}

struct sink perf_data_sink(struct perf_data *p)
{
	return (struct sink){ put, p };
}
