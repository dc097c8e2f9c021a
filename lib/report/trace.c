/*
 * The format "trace": Chrome's trace JSON, which Perfetto opens, written as the
 * records come. A thread has a track for its slices, samples and marks, and
 * another for its calls and waits, which need not nest within the slices. A
 * wake-up is a flow from one thread to the other.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "base/idmap.h"
#include "report/report.h"
#include "stream/event-name.h"
#include "task/machine.h"

#define OPENING "{\"displayTimeUnit\":\"ns\",\"traceEvents\":["

/* Above any that the kernel gives out. */
enum { FIRST_SPARE_ID = 1 << 22 };

enum track { TRACK_MAIN, TRACK_CALLS, TRACKS };

struct thread {
	int64_t pid, tid;	/* as in the stream; a `fiber` is negative */
	int64_t process;	/* as in the trace */
	int64_t tracks[TRACKS]; /* likewise; -1 until it is used */
	struct str comm;	/* or empty */
	uint64_t now;		/* of its last call or return */
	VEC(int64_t) open_depths;
};

struct chrome_trace {
	struct output *output;
	struct buf *out;
	const struct measured *measured;
	bool begun;
	int64_t last_spare;
	uint64_t flows;
	struct idmap owners; /* for each of the kernel's IDs, the run that keeps it */
	struct buf text;

	/* Of the current run. */
	const struct run *run;
	struct machine *machine;
	struct strmap threads, processes;
	struct idmap by_tid; /* the last thread to have each */
};

static struct thread *thread_at(const struct chrome_trace *t, size_t index)
{
	return strmap_at(&t->threads, index)->ptr;
}

/* An ID that an earlier run has used, as on another host, gives way to a spare one. */
static int64_t claim_id(struct chrome_trace *t, int64_t id)
{
	const void *owner = idmap_get(&t->owners, (uint64_t)id);

	if (id < 0 || id >= FIRST_SPARE_ID || (owner && owner != t->run))
		return ++t->last_spare;
	t->out->failed |= !idmap_put(&t->owners, (uint64_t)id, (void *)t->run);
	return id;
}

static struct thread *new_thread(struct chrome_trace *t, int64_t pid, int64_t tid)
{
	struct thread *thread = arena_alloc(&t->threads.arena, sizeof(*thread));
	bool added;
	struct strmap_entry *process = strmap_intern(&t->processes, STRMAP_KEY(pid), &added);

	if (!thread || !process)
		return NULL;
	if (added)
		process->number = (uint64_t)claim_id(t, pid);
	*thread =
		(struct thread){ pid, tid, (int64_t)process->number, { -1, -1 }, .comm = STR("") };
	return thread;
}

static struct thread *thread_of(struct chrome_trace *t, const struct record *rec)
{
	int64_t tid = record_i64(rec, record_has(rec, F_TID) ? F_TID : F_PID);
	int64_t pid = record_has(rec, F_PID) ? record_i64(rec, F_PID) : tid;
	uint64_t fiber = record_u64(rec, F_FIBER);
	const int64_t key[] = { pid, fiber ? (int64_t)-fiber : tid };
	struct strmap_entry *entry = strmap_intern(&t->threads, STRMAP_KEY(key), NULL);
	struct str comm = record_has(rec, F_COMM) ? record_str(rec, F_COMM) :
						    machine_comm(t->machine, pid, tid);
	struct thread *thread;

	if (entry && !entry->ptr)
		entry->ptr = new_thread(t, pid, key[1]);
	thread = entry ? entry->ptr : NULL;
	if (thread && !idmap_put(&t->by_tid, (uint64_t)key[1], thread))
		return NULL;
	if (thread && comm.len && !str_eq(comm, thread->comm))
		thread->comm = arena_str(&t->threads.arena, comm);
	return thread && thread->comm.ptr ? thread : NULL;
}

/* The format counts in microseconds. */
static void put_time(struct buf *out, const char *key, uint64_t time)
{
	unsigned part = (unsigned)(time % NSEC_PER_USEC);
	const char decimals[] = { '.', (char)('0' + part / 100), (char)('0' + part / 10 % 10),
				  (char)('0' + part % 10) };

	buf_puts(out, key);
	buf_put_u64(out, time / NSEC_PER_USEC);
	buf_add(out, decimals, sizeof(decimals));
}

/* Leaves the object open for more members. */
static void open_event(struct chrome_trace *t, struct thread *thread, enum track track, char phase,
		       uint64_t time)
{
	if (thread->tracks[track] < 0)
		thread->tracks[track] = claim_id(t, track == TRACK_MAIN ? thread->tid : -1);
	buf_puts(t->out, t->begun ? ",\n{\"ph\":\"" : OPENING "\n{\"ph\":\"");
	t->begun = true;
	buf_putc(t->out, phase);
	buf_puts(t->out, "\",\"pid\":");
	buf_put_i64(t->out, thread->process);
	buf_puts(t->out, ",\"tid\":");
	buf_put_i64(t->out, thread->tracks[track]);
	if (phase != 'M')
		put_time(t->out, ",\"ts\":", time);
}

static void put_name(struct chrome_trace *t, const char *category, struct str name)
{
	buf_puts(t->out, ",\"cat\":\"");
	buf_puts(t->out, category);
	buf_puts(t->out, "\",\"name\":");
	escape_json(t->out, name);
}

static struct str name_of(struct chrome_trace *t, const struct record *rec, enum field name,
			  enum field address)
{
	if (record_has(rec, name))
		return record_str(rec, name);
	buf_clear(&t->text);
	buf_put_hex(&t->text, record_u64(rec, address));
	return record_has(rec, address) ? buf_str(&t->text) : STR(UNKNOWN_NAME);
}

static void put_slice(struct chrome_trace *t, struct thread *thread, const struct record *rec)
{
	uint64_t start = record_u64(rec, F_START_TIME), end = record_u64(rec, F_END_TIME);
	bool whole = record_has(rec, F_START_TIME) && record_has(rec, F_END_TIME) && start <= end;

	if (!measured_overlaps(t->measured, whole ? start : MAX(start, end), MAX(start, end)))
		return;
	open_event(t, thread, TRACK_MAIN, whole ? 'X' : 'i', whole ? start : MAX(start, end));
	if (whole)
		put_time(t->out, ",\"dur\":", end - start);
	buf_puts(t->out, ",\"cat\":\"slice\",\"name\":\"running");
	if (record_has(rec, F_CPU)) {
		buf_puts(t->out, " on CPU ");
		buf_put_i64(t->out, record_i64(rec, F_CPU));
	}
	if (!whole)
		buf_puts(t->out, record_has(rec, F_START_TIME) ? " from here" : " until here");
	buf_puts(t->out, "\",\"args\":{\"then\":");
	escape_json(t->out, record_str(rec, F_STATE));
	buf_puts(t->out, "}}");
}

static bool any_matches(const struct pattern *p, const struct record *sample)
{
	struct str frames = record_str(sample, F_FRAMES), name;

	while (p->text && list_next(&frames, &name))
		if (pattern_matches(p, name.ptr))
			return true;
	return pattern_matches(p, record_str(sample, F_SYM).ptr);
}

static bool is_wanted(const struct selection *s, const struct record *sample)
{
	return (!s->event || event_name_is(record_str(sample, F_EVENT), s->event)) &&
	       (!s->focus.text || any_matches(&s->focus, sample)) &&
	       !any_matches(&s->ignore, sample);
}

static void put_argument(struct chrome_trace *t, const struct record *rec, enum field f)
{
	if (!record_has(rec, f))
		return;
	buf_printf(t->out, ",\"%s\":", schema_fields[f].key.ptr);
	if (schema_fields[f].kind == KIND_TEXT)
		escape_json(t->out, record_str(rec, f));
	else
		buf_put_i64(t->out, record_i64(rec, f));
}

/* One that stands for many short waits has no place in time but its own moment. */
static void put_sample(struct chrome_trace *t, struct thread *thread, const struct record *rec)
{
	struct str frames = record_str(rec, F_FRAMES), frame, leaf = name_of(t, rec, F_SYM, F_IP);
	struct str state = record_str(rec, F_STATE);
	bool is_wait = sample_activity(rec) != ACTIVITY_RUNNING;
	bool is_span = sample_is_span(rec);
	uint64_t time = record_u64(rec, F_TIME), length = record_u64(rec, F_PERIOD);

	if (!is_wanted(t->measured->selection, rec) ||
	    (is_span && !time_range_clip(&t->measured->selection->time, t->measured->origin.time,
					 &time, &length)))
		return;
	open_event(t, thread, is_wait ? TRACK_CALLS : TRACK_MAIN, is_span ? 'X' : 'i', time);
	if (is_span)
		put_time(t->out, ",\"dur\":", length);
	buf_puts(t->out, ",\"args\":{\"event\":");
	escape_json(t->out, record_str(rec, F_EVENT));
	put_argument(t, rec, F_COUNT);
	put_argument(t, rec, F_FUTEX);
	put_argument(t, rec, F_WAKER);
	put_argument(t, rec, F_WAKERTID);
	buf_puts(t->out, ",\"stack\":[");
	while (list_next(&frames, &frame)) {
		escape_json(t->out, leaf = frame);
		buf_puts(t->out, frames.len ? "," : "");
	}
	buf_puts(t->out, "]}");
	put_name(t, is_wait ? "wait" : "sample", is_wait ? state : leaf);
	buf_putc(t->out, '}');
}

static void put_flow(struct chrome_trace *t, struct thread *thread, char phase, uint64_t time)
{
	open_event(t, thread, TRACK_MAIN, phase, time);
	put_name(t, "wakeup", STR("wakeup"));
	buf_printf(t->out, ",\"id\":%" PRIu64 "}", t->flows);
}

/* A flow starts in a slice, so the waker gets one of no length, and leads to the next slice. */
static void put_wakeup(struct chrome_trace *t, const struct record *rec)
{
	struct thread *waker = idmap_get(&t->by_tid, (uint64_t)record_i64(rec, F_WAKERTID));
	struct thread *woken = idmap_get(&t->by_tid, (uint64_t)record_i64(rec, F_WOKEN));
	uint64_t time = record_u64(rec, F_TIME);

	if (!record_has(rec, F_WAKERTID) || !waker || !woken)
		return;
	open_event(t, waker, TRACK_MAIN, 'X', time);
	put_name(t, "waker", record_has(rec, F_WAKER) ? record_str(rec, F_WAKER) : STR("waker"));
	buf_printf(t->out, ",\"dur\":0,\"args\":{\"woken\":%" PRId64 "}}", woken->tid);
	t->flows++;
	put_flow(t, waker, 's', time);
	put_flow(t, woken, 'f', time);
}

static void end_calls(struct chrome_trace *t, struct thread *thread, int64_t depth)
{
	for (; thread->open_depths.len && vec_last(&thread->open_depths) >= depth;
	     thread->open_depths.len--) {
		open_event(t, thread, TRACK_CALLS, 'E', thread->now);
		buf_putc(t->out, '}');
	}
}

/* A call, a return or a gap. Without times, each takes a nanosecond. */
static void put_step(struct chrome_trace *t, struct thread *thread, const struct record *rec)
{
	int64_t depth = record_has(rec, F_DEPTH) ?
				record_i64(rec, F_DEPTH) :
				(int64_t)thread->open_depths.len - (rec->type == REC_RETURN);

	thread->now = record_has(rec, F_TIME) ? MAX(thread->now, record_u64(rec, F_TIME)) :
						thread->now + 1;
	end_calls(t, thread, rec->type == REC_GAP ? INT64_MIN : depth);
	if (rec->type == REC_RETURN)
		return;
	open_event(t, thread, TRACK_CALLS, rec->type == REC_CALL ? 'B' : 'i', thread->now);
	if (rec->type == REC_CALL) {
		put_name(t, "call", name_of(t, rec, F_TSYM, F_TARGET));
		t->out->failed |= !vec_push(&thread->open_depths, depth);
	} else {
		put_name(t, "gap", record_str(rec, F_REASON));
	}
	buf_putc(t->out, '}');
}

static void put_mark(struct chrome_trace *t, struct thread *thread, const struct record *rec)
{
	open_event(t, thread, TRACK_MAIN, 'i', record_u64(rec, F_TIME));
	put_name(t, "mark", record_str(rec, F_NAME));
	buf_puts(t->out, ",\"s\":\"g\"}");
}

static void name_track(struct chrome_trace *t, struct thread *thread, enum track track,
		       const char *key)
{
	open_event(t, thread, track, 'M', 0);
	buf_printf(t->out, ",\"name\":\"%s\",\"args\":{\"name\":", key);
	escape_json(t->out, str_trim(buf_str(&t->text)));
	buf_puts(t->out, "}}");
}

/* Names come last, since a thread may change its own. */
static void finish_thread(struct chrome_trace *t, struct thread *thread)
{
	end_calls(t, thread, INT64_MIN);
	for (enum track track = 0; track < TRACKS; track++) {
		if (thread->tracks[track] < 0)
			continue;
		buf_clear(&t->text);
		buf_put_str(&t->text, thread->comm);
		if (thread->tid < 0 && track == TRACK_CALLS)
			buf_printf(&t->text, " fiber %" PRIu64, -(uint64_t)thread->tid);
		else if (thread->tracks[track] != thread->tid)
			buf_printf(&t->text, " %" PRId64, thread->tid);
		buf_puts(&t->text, track == TRACK_CALLS ? " calls and waits" : "");
		name_track(t, thread, track, "thread_name");
		if (thread->pid != thread->tid)
			continue;
		buf_clear(&t->text);
		buf_printf(&t->text, "%.*s%s%.*s", STR_ARG(thread->comm),
			   t->run->host.len ? " on " : "", STR_ARG(t->run->host));
		name_track(t, thread, track, "process_name");
	}
}

static void forget_threads(struct chrome_trace *t)
{
	for (size_t i = 0; i < strmap_len(&t->threads); i++)
		if (thread_at(t, i))
			vec_release(&thread_at(t, i)->open_depths);
	strmap_release(&t->threads);
	strmap_release(&t->processes);
	idmap_release(&t->by_tid);
}

static void finish_run(struct chrome_trace *t)
{
	for (size_t i = 0; i < strmap_len(&t->threads); i++)
		finish_thread(t, thread_at(t, i));
	forget_threads(t);
	t->run = t->measured->run;
}

static struct error *put_record(void *trace, struct record *rec)
{
	static void (*const writers[REC_UNKNOWN + 1])(struct chrome_trace *, struct thread *,
						      const struct record *) = {
		[REC_SLICE] = put_slice, [REC_SAMPLE] = put_sample, [REC_MARK] = put_mark,
		[REC_CALL] = put_step,	 [REC_RETURN] = put_step,   [REC_GAP] = put_step,
	};
	struct chrome_trace *t = trace;
	struct thread *thread;

	if (t->run != t->measured->run)
		finish_run(t);
	if (rec->type == REC_WAKEUP && measured_in_range(t->measured, record_u64(rec, F_TIME)))
		put_wakeup(t, rec);
	if (!writers[rec->type] && rec->type != REC_THREAD)
		return rec->type == REC_MAP ? NULL : machine_apply(t->machine, rec);
	if (record_has(rec, F_TIME) && !sample_is_span(rec) &&
	    !measured_in_range(t->measured, record_u64(rec, F_TIME)))
		return NULL;
	thread = thread_of(t, rec);
	if (!thread)
		return error_nomem();
	if (writers[rec->type])
		writers[rec->type](t, thread, rec);
	return output_commit(t->output);
}

static struct error *start_trace(struct report *r)
{
	struct chrome_trace *t = malloc(sizeof(*t));

	if (!t)
		return error_nomem();
	*t = (struct chrome_trace){
		.output = r->to->out,
		.out = output_buf(r->to->out),
		.measured = &r->measured,
		.last_spare = FIRST_SPARE_ID,
		.machine = machine_new(),
	};
	r->listener = (struct sink){ put_record, t };
	return t->machine ? NULL : error_nomem();
}

static struct error *finish_trace(const struct report *r)
{
	struct chrome_trace *t = r->listener.ctx;

	finish_run(t);
	buf_puts(t->out, t->begun ? "\n]}\n" : OPENING "]}\n");
	return buf_error(&t->text);
}

static void free_trace(void *trace)
{
	struct chrome_trace *t = trace;

	forget_threads(t);
	machine_free(t->machine);
	idmap_release(&t->owners);
	buf_release(&t->text);
	free(t);
}

const struct report_format trace_format = {
	.name = "trace",
	.suffixes = ".trace.json .trace",
	.shows_all = true,
	.listen = start_trace,
	.free_listener = free_trace,
	.write_report = finish_trace,
};
