#include "pt/history.h"

#include "base/idmap.h"
#include "task/machine.h"
#include "task/schedule.h"

/* The kernel starts a task's trace a little before it logs the switch, and stops it after. */
#define SWITCH_MARGIN (10 * NSEC_PER_USEC)

/* For the spaces of all eras. */
#define SPACES_MAX (512 * MIB)

struct era {
	uint64_t since;
	struct space *space;
};

typedef VEC(struct era) era_list;

struct turn {
	uint64_t start, end;
	int64_t pid, tid;
};

struct cpu_turns {
	struct spill stored;
	uint64_t first; /* the index before which no turn is needed any more */
};

struct task_history {
	struct spill_file *spill;
	struct machine *machine;
	struct schedule *schedule;
	struct idmap eras; /* by pid, for those whose space has changed since the start */
	struct idmap cpus;
	size_t spaces_size; /* about */
	uint64_t now;
	bool started;
};

/* Finds or adds a zeroed value. */
static void *entry_of(struct idmap *map, int64_t id, size_t size)
{
	void *value = idmap_get(map, (uint64_t)id);

	if (value)
		return value;
	value = calloc(1, size);
	if (value && idmap_put(map, (uint64_t)id, value))
		return value;
	free(value);
	return NULL;
}

static struct error *keep_slice(void *ctx, const struct slice *slice)
{
	struct turn turn = { slice->start, slice->end, slice->thread->pid, slice->thread->tid };
	struct task_history *h = ctx;
	struct cpu_turns *turns = entry_of(&h->cpus, slice->cpu, sizeof(*turns));

	if (!turns)
		return error_nomem();
	return spill_append(h->spill, &turns->stored, (struct str){ (char *)&turn, sizeof(turn) });
}

struct task_history *history_new(struct spill_file *spill)
{
	struct task_history *h = calloc(1, sizeof(*h));

	if (!h)
		return NULL;
	h->spill = spill;
	h->machine = machine_new();
	h->schedule = schedule_new(&(struct schedule_hooks){ .slice = keep_slice, .ctx = h });
	if (h->machine && h->schedule)
		return h;
	history_free(h);
	return NULL;
}

void history_free(struct task_history *h)
{
	if (!h)
		return;
	idmap_for_each(slot, &h->eras) {
		era_list *eras = slot->value;

		vec_for_each(era, eras)
			space_put(era->space);
		vec_release(eras);
		free(eras);
	}
	idmap_for_each(slot, &h->cpus) {
		struct cpu_turns *turns = slot->value;

		spill_release(&turns->stored);
		free(turns);
	}
	idmap_release(&h->eras);
	idmap_release(&h->cpus);
	schedule_free(h->schedule);
	machine_free(h->machine);
	free(h);
}

/* Notes that @pid has had its present space since @time. */
static struct error *note_space(struct task_history *h, int64_t pid, uint64_t time)
{
	era_list *eras = entry_of(&h->eras, pid, sizeof(*eras));
	struct space *space = machine_space(h->machine, pid);

	if (!eras)
		return error_nomem();
	if (eras->len && vec_last(eras).space == space)
		return NULL;
	if (eras->len && vec_last(eras).since == time)
		space_put(eras->items[--eras->len].space);
	if (!vec_push(eras, (struct era){ time, space }))
		return error_nomem();
	space_get(space);
	h->spaces_size += space ? space->height * sizeof(*space) : 0;
	if (h->spaces_size > SPACES_MAX)
		return error_new("the trace's mappings take more than the limit of %zu MiB",
				 SPACES_MAX / MIB);
	return NULL;
}

static bool overlaps(const struct space *space, uint64_t start, uint64_t end)
{
	const struct mapping *next = space_next(space, start);

	return next && next->start < end;
}

static bool maps_code(const struct record *map)
{
	struct str prot = record_str(map, F_PROT);

	return (!prot.len || memchr(prot.ptr, 'x', prot.len)) &&
	       !str_starts(record_str(map, F_PATH), "//anon");
}

/* Data that replaces nothing does not begin an era. */
static struct error *apply_to_spaces(struct task_history *h, const struct record *rec)
{
	int64_t pid = record_i64(rec, F_PID);
	const struct space *space = machine_space(h->machine, pid);
	era_list *eras = idmap_get(&h->eras, (uint64_t)pid);

	if (rec->type == REC_MAP && !maps_code(rec) &&
	    !overlaps(space, record_u64(rec, F_START), record_u64(rec, F_END)))
		return NULL;
	if (h->started && !eras)
		TRY(note_space(h, pid, 0));
	TRY(machine_apply(h->machine, rec));
	return h->started && rec->type != REC_EXIT ? note_space(h, pid, h->now) : NULL;
}

struct error *history_apply(struct task_history *h, const struct record *rec)
{
	h->now = MAX(h->now, record_u64(rec, F_TIME));
	if (rec->type == REC_MAP || rec->type == REC_COMM || rec->type == REC_FORK ||
	    rec->type == REC_EXIT)
		TRY(apply_to_spaces(h, rec));

	/* Threads that are not to be shown must still have their turns, or others get them. */
	return h->started && rec->type != REC_AUXINFO ? schedule_apply(h->schedule, rec) : NULL;
}

void history_start(struct task_history *h)
{
	h->started = true;
}

struct error *history_finish(struct task_history *h)
{
	return schedule_finish(h->schedule);
}

/* Also lowers *@change to the time at which the answer is next different. */
static const struct space *space_at(const struct task_history *h, int64_t pid, uint64_t time,
				    uint64_t *change)
{
	const era_list *eras = idmap_get(&h->eras, (uint64_t)pid);
	size_t low = 0, high;

	if (!eras)
		return machine_space(h->machine, pid);
	for (high = eras->len; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (eras->items[middle].since <= time)
			low = middle;
		else
			high = middle;
	}
	if (high < eras->len)
		*change = MIN(*change, eras->items[high].since);
	return eras->items[low].space;
}

/* A request for contexts, and its answer so far. */
struct query {
	const struct task_history *history;
	uint64_t from, until;
	context_list *out;
};

/* Adds a context from @from on, and another for each change of code during @turn. */
static struct error *add_turn(const struct query *q, struct turn turn, uint64_t from)
{
	struct context c = { from, turn.start, turn.end, turn.pid, turn.tid, NULL, NULL };

	for (;;) {
		uint64_t time = MAX(c.start, MIN(q->from, c.end)), change = UINT64_MAX;

		c.user = c.pid == NO_ID ? NULL : space_at(q->history, c.pid, time, &change);
		c.kernel = space_at(q->history, KERNEL_PID, time, &change);
		if (!vec_push(q->out, c))
			return error_nomem();
		if (change >= c.end || change > q->until)
			return NULL;
		c.from = c.start = change;
	}
}

static struct error *add_vacancy(const struct query *q, uint64_t start, uint64_t end)
{
	return add_turn(q, (struct turn){ start, end, NO_ID, NO_ID }, start);
}

/* Adds @turn, and the time between the end of the one @before and its start. */
static struct error *add_next_turn(const struct query *q, uint64_t before, struct turn turn)
{
	uint64_t between = turn.start > before ? turn.start - before : 0;

	if (between <= 2 * SWITCH_MARGIN)
		return add_turn(q, turn, turn.start - between / 2);
	TRY(add_vacancy(q, before + SWITCH_MARGIN, turn.start - SWITCH_MARGIN));
	return add_turn(q, turn, turn.start - SWITCH_MARGIN);
}

static struct error *add_turns(const struct query *q, struct cpu_turns *turns)
{
	uint64_t count = spill_len(&turns->stored) / sizeof(struct turn), before = 0;

	for (uint64_t i = turns->first; i < count && before <= q->until; i++) {
		struct turn turn;

		TRY(spill_read(q->history->spill, &turns->stored, i * sizeof(turn), &turn,
			       sizeof(turn)));
		if (turn.start <= q->from) {
			turns->first = i;
			q->out->len = 0;
			before = turn.start;
		}
		TRY(add_next_turn(q, before, turn));
		before = turn.end;
	}
	if (before > q->until || before > UINT64_MAX - SWITCH_MARGIN)
		return NULL;
	return add_vacancy(q, before + SWITCH_MARGIN, UINT64_MAX);
}

struct error *history_contexts(struct task_history *h, const struct track *track, uint64_t from,
			       uint64_t until, context_list *out)
{
	struct query q = { h, from, until, out };
	struct turn whole = { 0, UINT64_MAX, track->pid, track->tid };
	struct cpu_turns *turns = idmap_get(&h->cpus, (uint64_t)track->cpu);

	out->len = 0;
	if (track->cpu != NO_ID && turns)
		return from ? add_turns(&q, turns) : add_vacancy(&q, 0, UINT64_MAX);
	if (whole.pid == NO_ID && whole.tid != NO_ID)
		whole.pid = machine_pid_of(h->machine, whole.tid);
	return add_turn(&q, whole, 0);
}
