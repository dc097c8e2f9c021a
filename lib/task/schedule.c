#include "task/schedule.h"

#include <stdio.h>

#include "base/idmap.h"
#include "base/vec.h"

enum { IDLE_TID = 0, REAPED_TID = -1 };

struct thread {
	struct thread_life life;
	int64_t cpu;	    /* where it runs, or last ran */
	bool switched;	    /* has been in a switch */
	bool exiting;	    /* its last switch is yet to come */
	bool found_waiting; /* we did not see its wait begin */
	bool exact_start;   /* of the open slice */
	uint64_t start;
};

struct cpu {
	struct thread *current;
	uint64_t last_switch;
	bool seen, wide;
};

struct schedule {
	struct schedule_hooks hooks;
	struct idmap threads, cpus;
	struct idmap headless; /* the processes whose first thread has exited */
	uint64_t serial;
	uint64_t now, last_loss;
	bool has_switches, has_activity, only_listed, stopped;
};

const char *thread_state_name(enum thread_state state)
{
	static const char *const names[] = {
		[THREAD_RUNNING] = "running",	  [THREAD_BLOCKED] = "blocked",
		[THREAD_PREEMPTED] = "preempted", [THREAD_RUNNABLE] = "runnable",
		[THREAD_WAITING] = "waiting",	  [THREAD_EXITED] = "exited",
	};

	return names[state];
}

struct schedule *schedule_new(const struct schedule_hooks *hooks)
{
	struct schedule *s = calloc(1, sizeof(*s));

	if (s)
		s->hooks = *hooks;
	return s;
}

static struct thread *find_thread(const struct schedule *s, int64_t tid)
{
	return idmap_get(&s->threads, (uint64_t)tid);
}

static struct cpu *find_cpu(const struct schedule *s, int64_t id)
{
	return idmap_get(&s->cpus, (uint64_t)id);
}

/* Gives NULL for NO_CPU: without CPUs, each thread's own switches still tell its story. */
static struct error *get_cpu(struct schedule *s, int64_t id, struct cpu **cpu)
{
	*cpu = find_cpu(s, id);
	if (*cpu || id < 0)
		return NULL;
	*cpu = calloc(1, sizeof(**cpu));
	if (*cpu && idmap_put(&s->cpus, (uint64_t)id, *cpu))
		return NULL;
	free(*cpu);
	return error_nomem();
}

static bool is_waiting(const struct thread *t)
{
	return t->life.state == THREAD_BLOCKED || t->life.state == THREAD_PREEMPTED;
}

/* Books the time since the last change to the state it was in, or if not @sure as unknown. */
static struct error *change_state(struct schedule *s, struct thread *t, enum thread_state state,
				  uint64_t time, bool sure)
{
	struct thread_life *life = &t->life;

	/* Behind lost records, a waiting thread may have run any number of times. */
	if (!s->has_switches || (is_waiting(t) && life->since < s->last_loss))
		sure = false;
	if ((life->since || t->switched) && time > life->since) {
		life->spent[sure ? life->state : THREAD_UNKNOWN] += time - life->since;
		if (sure && is_waiting(t) && s->hooks.wait)
			TRY(s->hooks.wait(s->hooks.ctx, life, time));
	}
	life->state = state;
	life->since = MAX(life->since, time);
	t->found_waiting = false;
	return NULL;
}

static struct slice open_slice(const struct thread *t)
{
	return (struct slice){ .thread = &t->life,
			       .cpu = t->cpu,
			       .start = t->start,
			       .end = UINT64_MAX,
			       .has_start = t->exact_start };
}

/* Takes @t off its CPU. Unless it is @exact, @time is only an upper bound. */
static struct error *end_slice(struct schedule *s, struct thread *t, enum thread_state after,
			       uint64_t time, bool exact)
{
	struct cpu *cpu = find_cpu(s, t->cpu);
	struct slice slice = open_slice(t);

	if (cpu && cpu->current == t)
		cpu->current = NULL;
	slice.end = MAX(time, slice.start);
	slice.has_end = exact;
	slice.after = after;
	return s->hooks.slice && s->has_switches ? s->hooks.slice(s->hooks.ctx, &slice) : NULL;
}

/* We learn at @time that @t has left its CPU at some point before. */
static struct error *lose_track(struct schedule *s, struct thread *t, uint64_t time)
{
	if (!t || t->life.state != THREAD_RUNNING)
		return NULL;
	TRY(end_slice(s, t, THREAD_UNKNOWN, time, false));
	return change_state(s, t, THREAD_UNKNOWN, time, false);
}

static struct error *release_thread(struct schedule *s, struct thread *t)
{
	struct error *err = s->hooks.done ? s->hooks.done(s->hooks.ctx, &t->life) : NULL;

	free(t);
	return err;
}

static struct error *retire(struct schedule *s, struct thread *t, uint64_t time)
{
	TRY(lose_track(s, t, time));
	return release_thread(s, idmap_remove(&s->threads, (uint64_t)t->life.tid));
}

static void set_comm(struct thread *t, struct str comm)
{
	if (comm.len)
		snprintf(t->life.comm, sizeof(t->life.comm), "%.*s", STR_ARG(comm));
}

static bool is_listing(const struct record *rec)
{
	return rec->type == REC_THREAD || rec->type == REC_COMM || rec->type == REC_FORK ||
	       rec->type == REC_SCHEDSTAT;
}

static struct error *add_thread(struct schedule *s, int64_t pid, int64_t tid,
				const struct record *by, struct thread **out)
{
	const struct thread *parent =
		by->type == REC_FORK ? find_thread(s, record_i64(by, F_PTID)) : NULL;
	struct thread *t = calloc(1, sizeof(*t));

	if (!t || !idmap_put(&s->threads, (uint64_t)tid, t)) {
		free(t);
		return error_nomem();
	}
	t->cpu = NO_CPU;
	t->life = (struct thread_life){ .pid = pid, .tid = tid, .serial = s->serial++ };
	t->life.listed = is_listing(by);
	set_comm(t, parent ? str_from(parent->life.comm) :
			     record_str(by, by->type == REC_COMM ? F_NAME : F_COMM));
	*out = t;
	return s->hooks.born ? s->hooks.born(s->hooks.ctx, &t->life, by) : NULL;
}

/*
 * A thread that calls exec ends all the others, and takes the id of the first. Only
 * CPU-wide events go on to report on a thread that has exited.
 */
static struct error *follow_exec(struct schedule *s, int64_t pid, const struct record *by)
{
	struct thread *leader = find_thread(s, pid), *heir = NULL;
	bool is_news = by->type == REC_SWITCH && !record_has(by, F_OTHERTID);

	if (by->type == REC_FORK)
		idmap_remove(&s->headless, (uint64_t)pid);
	if (!(is_news || record_u64(by, F_EXEC)) || !idmap_remove(&s->headless, (uint64_t)pid))
		return NULL;
	idmap_for_each(slot, &s->threads) {
		struct thread *t = slot->value;

		if (t->life.pid == pid && t != leader && !t->exiting)
			heir = t;
	}
	if (!heir)
		return NULL;
	if (leader)
		TRY(retire(s, leader, s->now));
	if (!idmap_put(&s->threads, (uint64_t)pid, heir))
		return error_nomem();
	idmap_remove(&s->threads, (uint64_t)heir->life.tid);
	heir->life.tid = pid;
	return NULL;
}

/* Gives NULL for the idle task, and for a thread that we are not to create. */
static struct error *get_thread(struct schedule *s, int64_t pid, int64_t tid,
				const struct record *by, struct thread **out)
{
	struct thread *t;
	bool reused;

	if (pid == tid)
		TRY(follow_exec(s, pid, by));
	t = find_thread(s, tid);
	reused = t && (by->type == REC_FORK ? t->switched || t->exiting :
					      pid > 0 && t->life.pid > 0 && t->life.pid != pid);
	*out = reused ? NULL : t;
	if (reused)
		TRY(retire(s, t, s->now));
	if (*out || tid <= IDLE_TID || (s->only_listed && !is_listing(by)))
		return NULL;
	return add_thread(s, pid, tid, by, out);
}

static void place(struct thread *t, struct cpu *cpu, int64_t id)
{
	t->life.migrations += t->cpu != NO_CPU && id != NO_CPU && t->cpu != id;
	t->cpu = id;
	if (cpu)
		cpu->current = t;
}

/* What a switch record says, about one of its two sides. */
struct change {
	struct thread *thread; /* NULL if it is of no interest */
	struct cpu *cpu;
	int64_t cpu_id;
	uint64_t time;
};

static struct error *switch_in(struct schedule *s, const struct change *c)
{
	struct thread *t = c->thread;

	if (c->cpu)
		TRY(lose_track(s, c->cpu->current, c->time));
	if (!t)
		return NULL;

	/* What a thread was seen doing before its first switch, we cannot vouch for. */
	if (t->switched)
		TRY(lose_track(s, t, c->time));
	TRY(change_state(s, t, THREAD_RUNNING, c->time, t->life.state != THREAD_RUNNING));
	place(t, c->cpu, c->cpu_id);
	t->start = c->time;
	t->switched = t->exact_start = true;
	return NULL;
}

static struct error *switch_out(struct schedule *s, const struct change *c, enum thread_state after)
{
	struct thread *t = c->thread;
	uint64_t earliest = c->cpu ? c->cpu->last_switch : 0;
	bool sure;

	if (c->cpu && c->cpu->current != t)
		TRY(lose_track(s, c->cpu->current, c->time));
	if (!t)
		return NULL;
	if (t->switched && t->cpu != c->cpu_id)
		TRY(lose_track(s, t, c->time));

	/* It went to sleep between the reading of the clock and the look at it. */
	if (t->found_waiting)
		t->life.since = c->time;
	sure = t->life.state == THREAD_RUNNING && (t->switched || t->life.since >= s->last_loss);
	if (!t->switched || t->life.state != THREAD_RUNNING) {
		t->start = MAX(earliest, is_waiting(t) ? t->life.since : 0);
		t->exact_start = false;
		place(t, c->cpu, c->cpu_id);
	}
	if (t->exiting && after == THREAD_BLOCKED)
		after = THREAD_EXITED;
	TRY(end_slice(s, t, after, c->time, true));
	TRY(change_state(s, t, after, c->time, sure));
	t->switched = true;
	if (after == THREAD_EXITED)
		return retire(s, t, c->time);
	t->life.switches++;
	return NULL;
}

/* A CPU-wide switch-in names the task before it, whose own record we may have missed. */
static struct error *infer_switch_out(struct schedule *s, const struct record *rec, struct change c)
{
	int64_t tid = record_i64(rec, F_OTHERTID);

	if (!c.cpu || (c.cpu->seen && !(c.cpu->current && c.cpu->current->life.tid == tid)))
		return NULL;
	TRY(get_thread(s, record_i64(rec, F_OTHERPID), tid, rec, &c.thread));
	return switch_out(s, &c, THREAD_UNKNOWN);
}

static bool is_on_cpu(const struct change *c)
{
	const struct thread *t = c->thread;

	return t && t->switched && t->life.state == THREAD_RUNNING && t->cpu == c->cpu_id;
}

static int64_t cpu_of(const struct record *rec)
{
	return record_has(rec, F_CPU) ? record_i64(rec, F_CPU) : NO_CPU;
}

static struct error *apply_switch(struct schedule *s, const struct record *rec)
{
	struct change c = { .cpu_id = cpu_of(rec), .time = record_u64(rec, F_TIME) };
	bool in = str_is(record_str(rec, F_DIR), "in"), wide = record_has(rec, F_OTHERTID);
	int64_t tid = record_i64(rec, F_TID);

	if (!record_has(rec, F_TIME) || !record_has(rec, F_TID) ||
	    (!in && !str_is(record_str(rec, F_DIR), "out")))
		return error_new("a switch needs a time, a tid, and dir=in or dir=out");
	if (s->stopped)
		return NULL;
	s->has_switches = true;
	TRY(get_cpu(s, c.cpu_id, &c.cpu));
	if (in && wide)
		TRY(infer_switch_out(s, rec, c));
	TRY(get_thread(s, record_i64(rec, F_PID), tid, rec, &c.thread));

	/* By its last switch, a thread may have given up its id. */
	if (!in && tid == REAPED_TID && c.cpu)
		c.thread = c.cpu->current;
	if (in && record_has(rec, F_REASON) && is_on_cpu(&c))
		return NULL; /* the start of a trace, where the switch itself was seen too */
	if (in)
		TRY(switch_in(s, &c));
	else
		TRY(switch_out(s, &c,
			       record_u64(rec, F_PREEMPT) ? THREAD_PREEMPTED : THREAD_BLOCKED));
	if (c.cpu)
		*c.cpu = (struct cpu){ c.cpu->current, c.time, true, wide || c.cpu->wide };
	return NULL;
}

/* A thread that was running when the capture began shows itself before its first switch. */
static void note_activity(const struct schedule *s, struct thread *t, const struct record *rec)
{
	if (!t || t->switched || t->life.state != THREAD_UNKNOWN || s->stopped ||
	    !record_u64(rec, F_TIME))
		return;
	t->life.state = THREAD_RUNNING;
	t->life.since = record_u64(rec, F_TIME);
}

static struct error *apply_listing(struct schedule *s, const struct record *rec)
{
	struct thread *t;

	TRY(get_thread(s, record_i64(rec, F_PID), record_i64(rec, F_TID), rec, &t));
	if (!t)
		return NULL;
	if (rec->type == REC_COMM)
		set_comm(t, record_str(rec, F_NAME));
	if (record_u64(rec, F_EXEC))
		note_activity(s, t, rec);

	/* Forks made up from /proc come before anything runs, and tell nothing of waits. */
	if (rec->type == REC_FORK && record_u64(rec, F_TIME) && !s->stopped &&
	    (s->has_switches || s->has_activity)) {
		t->life.state = THREAD_PREEMPTED;
		t->life.since = record_u64(rec, F_TIME);
	}
	s->has_activity |= t->life.state == THREAD_RUNNING;
	return NULL;
}

static struct error *apply_sample(struct schedule *s, const struct record *rec)
{
	struct thread *t;

	TRY(get_thread(s, record_i64(rec, F_PID), record_i64(rec, F_TID), rec, &t));
	note_activity(s, t, rec);
	s->has_activity = true;
	return NULL;
}

/* A thread that sleeps through the whole capture never switches. */
static struct error *apply_schedstat(struct schedule *s, const struct record *rec)
{
	struct str state = record_str(rec, F_STATE);
	bool asleep = str_is(state, thread_state_name(THREAD_BLOCKED));
	struct thread *t = find_thread(s, record_i64(rec, F_TID));

	if (!t)
		TRY(get_thread(s, record_i64(rec, F_PID), record_i64(rec, F_TID), rec, &t));
	if (!t || t->life.state != THREAD_UNKNOWN || s->stopped ||
	    (!asleep && !str_is(state, thread_state_name(THREAD_PREEMPTED))))
		return NULL;
	TRY(change_state(s, t, asleep ? THREAD_BLOCKED : THREAD_PREEMPTED, s->now, false));
	t->found_waiting = true;
	return NULL;
}

static struct error *apply_exit(struct schedule *s, const struct record *rec)
{
	struct thread *t = find_thread(s, record_i64(rec, F_TID));
	struct change c = { t, NULL, NO_CPU, record_u64(rec, F_TIME) };

	if (!t)
		return NULL;
	c.cpu = find_cpu(s, t->cpu);
	t->exiting = true;
	if (t->life.tid == t->life.pid && !idmap_put(&s->headless, (uint64_t)t->life.pid, s))
		return error_nomem();
	if (t->life.state != THREAD_RUNNING) {
		TRY(change_state(s, t, THREAD_EXITED, c.time, false));
		return retire(s, t, c.time);
	}

	/* Events of a task end with it, so only a CPU-wide event sees its last switch. */
	c.cpu_id = t->cpu;
	return c.cpu && c.cpu->wide ? NULL : switch_out(s, &c, THREAD_EXITED);
}

static struct error *apply_lost(struct schedule *s, const struct record *rec)
{
	int64_t id = cpu_of(rec);

	s->last_loss = s->now;
	idmap_for_each(slot, &s->threads) {
		struct thread *t = slot->value;

		if (t->switched && (id == NO_CPU || t->cpu == id))
			TRY(lose_track(s, t, s->now));
	}
	return NULL;
}

static int compare_serials(const void *a, const void *b)
{
	return COMPARE((*(struct thread *const *)a)->life.serial,
		       (*(struct thread *const *)b)->life.serial);
}

/* No switch has said otherwise, so each thread stays as it is until the last record. */
static struct error *wind_up(struct schedule *s, struct thread *t)
{
	if (t->life.state == THREAD_RUNNING && t->switched)
		TRY(end_slice(s, t, THREAD_UNKNOWN, UINT64_MAX, false));
	TRY(change_state(s, t, THREAD_UNKNOWN, s->now, true));
	t->life.since = 0;
	t->switched = false;
	return NULL;
}

static struct error *wind_up_all(struct schedule *s)
{
	VEC(struct thread *) threads = { 0 };
	struct error *err = NULL;

	idmap_for_each(slot, &s->threads)
		if (!err && !vec_push(&threads, slot->value))
			err = error_nomem();
	vec_sort(&threads, compare_serials);
	for (size_t i = 0; !err && i < threads.len; i++)
		err = wind_up(s, threads.items[i]);
	vec_release(&threads);
	return err;
}

static struct error *apply_sched(struct schedule *s, const struct record *rec)
{
	s->has_switches = true;
	s->stopped = str_is(record_str(rec, F_OP), "stop");
	return s->stopped ? wind_up_all(s) : NULL;
}

struct error *schedule_apply(struct schedule *s, const struct record *rec)
{
	if (rec->type != REC_RUN)
		s->now = MAX(s->now, record_u64(rec, F_TIME));

	switch (rec->type) {
	case REC_RUN:
	case REC_END:
		return schedule_finish(s);
	case REC_SWITCH:
		return apply_switch(s, rec);
	case REC_SCHED:
		return apply_sched(s, rec);
	case REC_SCHEDSTAT:
		return apply_schedstat(s, rec);
	case REC_THREAD:
	case REC_COMM:
	case REC_FORK:
		return apply_listing(s, rec);
	case REC_EXIT:
		return apply_exit(s, rec);
	case REC_LOST:
		return apply_lost(s, rec);
	case REC_SAMPLE:
		return apply_sample(s, rec);
	case REC_AUXINFO:
		s->only_listed |= str_is(record_str(rec, F_THREADS), "given");
		return NULL;
	default:
		return NULL;
	}
}

static struct error *forget_all(struct schedule *s)
{
	struct error *err = NULL;

	idmap_for_each(slot, &s->threads)
		err = error_worst(err, release_thread(s, slot->value));
	idmap_for_each(slot, &s->cpus)
		free(slot->value);
	idmap_release(&s->threads);
	idmap_release(&s->cpus);
	idmap_release(&s->headless);
	*s = (struct schedule){ .hooks = s->hooks, .serial = s->serial };
	return err;
}

struct error *schedule_finish(struct schedule *s)
{
	struct error *err = wind_up_all(s);

	return error_worst(err, forget_all(s));
}

void schedule_free(struct schedule *s)
{
	if (s)
		error_free(forget_all(s));
	free(s);
}

struct thread_life *schedule_thread(const struct schedule *s, int64_t tid)
{
	struct thread *t = find_thread(s, tid);

	return t ? &t->life : NULL;
}

bool schedule_has_switches(const struct schedule *s)
{
	return s->has_switches;
}
