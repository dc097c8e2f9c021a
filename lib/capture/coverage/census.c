#include "capture/coverage/census.h"

#include <unistd.h>

enum { STAT_USER = 14, STAT_CHILDREN_SYSTEM = 17 };

static struct error *name_task(struct census *c, struct census_task *task, struct str name)
{
	task->command = strmap_value(&c->commands, name, sizeof(*task->command));
	if (!task->command)
		return error_nomem();
	task->command->name = strmap_find(&c->commands, name)->key;
	return NULL;
}

/* With @fresh, whichever thread had the ID before is forgotten. */
static struct error *find_task(struct census *c, const struct record *rec, bool fresh,
			       struct census_task **out)
{
	pid_t tid = (pid_t)record_i64(rec, F_TID);
	struct census_task *task = idmap_value(&c->tasks, (uint64_t)tid, sizeof(*task));

	if (!task)
		return error_nomem();
	*out = task;
	if (task->command && !fresh)
		return NULL;
	c->threads++;
	*task = (struct census_task){ .pid = (pid_t)record_i64(rec, F_PID), .tid = tid };
	return name_task(c, task, STR(""));
}

static struct error *apply_fork(struct census *c, const struct record *rec)
{
	const struct census_task *parent = idmap_get(&c->tasks, record_u64(rec, F_PTID));
	struct census_task *task;

	TRY(find_task(c, rec, true, &task));
	if (parent)
		task->command = parent->command;
	return NULL;
}

static struct error *apply_comm(struct census *c, const struct record *rec)
{
	struct census_task *task;

	TRY(find_task(c, rec, false, &task));
	task->is_loading = record_u64(rec, F_EXEC);
	task->has_ended = false;
	return name_task(c, task, record_str(rec, F_NAME));
}

/* When exec raises privileges, the kernel drops the events, and tells of that as of an exit. */
static struct error *apply_exit(struct census *c, const struct record *rec)
{
	struct census_task *task = idmap_get(&c->tasks, record_u64(rec, F_TID));

	if (!task)
		return NULL;
	task->has_ended = true;
	task->command->hidden += task->is_loading;
	if (task->is_loading && !vec_push(&c->hidden, *task))
		return error_nomem();
	if (!c->reports)
		free(idmap_remove(&c->tasks, (uint64_t)task->tid));
	return NULL;
}

static void apply_map(struct census *c, const struct record *rec)
{
	struct census_task *task = idmap_get(&c->tasks, record_u64(rec, F_PID));

	if (task)
		task->is_loading = false;
}

static void apply_sample(struct census *c, const struct record *rec)
{
	struct census_task *task = idmap_get(&c->tasks, record_u64(rec, F_TID));

	if (!c->measures_time(c->ctx, record_str(rec, F_EVENT)))
		return;
	c->period += record_u64(rec, F_PERIOD);
	if (task)
		task->period += record_u64(rec, F_PERIOD);
}

struct error *census_apply(struct census *c, const struct record *rec)
{
	if (rec->type == REC_SAMPLE)
		apply_sample(c, rec);
	else if (rec->type == REC_MAP)
		apply_map(c, rec);
	else if (rec->type == REC_FORK)
		return apply_fork(c, rec);
	else if (rec->type == REC_COMM)
		return apply_comm(c, rec);
	return rec->type == REC_EXIT ? apply_exit(c, rec) : NULL;
}

void census_note_time(void *census, pid_t tid, uint64_t time)
{
	struct census *c = census;
	struct census_task *task = idmap_get(&c->tasks, (uint64_t)tid);

	if (!task)
		return;
	task->time += time;
	if (++task->reports < c->reports)
		return;
	task->command->threads++;
	task->command->time += task->time;
	task->command->period += task->period;
	free(idmap_remove(&c->tasks, (uint64_t)tid));
}

/* With that of the children that it has waited for, which are hidden too. */
static uint64_t time_in_stat(struct str stat)
{
	uint64_t ticks = 0;

	for (unsigned field = STAT_USER; field <= STAT_CHILDREN_SYSTEM; field++)
		ticks += proc_stat_field(stat, field);
	return ticks * (NSEC_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK));
}

void census_watch_hidden(struct census *c)
{
	struct buf stat = { 0 };

	for (size_t i = c->hidden.len; i--;) {
		struct census_task *task = &c->hidden.items[i];
		uint64_t time;

		if (!proc_read(task->pid, "stat", &stat)) {
			*task = c->hidden.items[--c->hidden.len];
			continue;
		}
		time = MAX(time_in_stat(buf_str(&stat)), task->seen);
		task->command->hidden_time += time - task->seen;
		task->seen = time;
	}
	buf_release(&stat);
}

const struct census_task *census_find_survivor(const struct census *c, pid_t except, bool *busy)
{
	const struct census_task *found = NULL;

	*busy = false;
	idmap_for_each(slot, &c->tasks) {
		const struct census_task *task = slot->value;
		int state =
			task->has_ended || task->pid == except ? 0 : (uint8_t)proc_state(task->tid);

		if (!state || state == 'Z')
			continue;
		found = task;
		*busy = state == 'R' || state == 'D';
		if (*busy)
			break;
	}
	return found;
}

void census_release(struct census *c)
{
	idmap_for_each(slot, &c->tasks)
		free(slot->value);
	idmap_release(&c->tasks);
	vec_release(&c->hidden);
	strmap_release(&c->commands);
}
