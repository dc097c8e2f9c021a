#include "capture/coverage/coverage.h"

#include "capture/coverage/cmdline.h"
#include "capture/coverage/unsampled.h"

/* Switches tell where all the time went, and whole CPUs are sampled whoever runs. */
static bool accounts_for_time(const struct capture_options *opts)
{
	return !opts->count_only && !opts->simulate && !opts->switches && !watches_cpus(opts);
}

bool coverage_wants_task_times(const struct capture_options *opts)
{
	return accounts_for_time(opts) && watches_command(opts) && !opts->delay && !opts->control;
}

static bool measures_time(void *coverage, struct str event)
{
	return unsampled_measures_time(((struct coverage *)coverage)->probes, event);
}

void coverage_init(struct coverage *c, const struct capture_options *opts, const probevec *probes,
		   struct task_times *times, struct sink next)
{
	*c = (struct coverage){
		.opts = opts,
		.probes = probes,
		.times = times,
		.next = next,
		.census = { measures_time, c, .reports = times->rings.len },
	};
}

void coverage_release(struct coverage *c)
{
	census_release(&c->census);
	buf_release(&c->cmd);
}

/* Each later record of a process is a chance to give it the command line that came too late. */
static struct error *make_up_cmdline(struct coverage *c, const struct record *later)
{
	struct census_task *task = idmap_get(&c->census.tasks, record_u64(later, F_PID));
	struct record comm;

	if (!task || !task->lacks_cmdline)
		return NULL;
	record_init(&comm, REC_COMM);
	record_copy_field(&comm, later, F_TIME);
	record_set_i64(&comm, F_PID, task->pid);
	record_set_i64(&comm, F_TID, task->tid);
	record_set_str(&comm, F_NAME, task->command->name);
	task->lacks_cmdline = !cmdline_add(&comm, &c->cmd);
	return record_has(&comm, F_CMD) ? sink_put(c->next, &comm) : NULL;
}

/* On whole CPUs the processes are other people's, and their command lines not ours to record. */
static struct error *put(void *ctx, struct record *rec)
{
	struct coverage *c = ctx;

	if (watches_cpus(c->opts))
		return sink_put(c->next, rec);
	TRY(census_apply(&c->census, rec));
	if (rec->type == REC_COMM && (record_u64(rec, F_EXEC) || c->opts->pids.len)) {
		struct census_task *task = idmap_get(&c->census.tasks, record_u64(rec, F_TID));

		task->lacks_cmdline = !cmdline_add(rec, &c->cmd);
	} else if (rec->type == REC_MAP || rec->type == REC_SAMPLE) {
		TRY(make_up_cmdline(c, rec));
	}
	return sink_put(c->next, rec);
}

struct sink coverage_sink(struct coverage *c)
{
	return (struct sink){ put, c };
}

/* Each time waits for a turn, so that the records of its thread have passed. */
void coverage_turn(struct coverage *c)
{
	task_times_drain(c->times, census_note_time, &c->census);
	census_watch_hidden(&c->census);
}

struct error *coverage_write(struct coverage *c, uint64_t cpu_time, bool lost_samples,
			     struct sink out)
{
	const struct run_totals totals = {
		.probes = c->probes,
		.census = &c->census,
		.cpu_time = coverage_wants_task_times(c->opts) ? cpu_time : 0,
		.lost_samples = lost_samples,
	};

	coverage_turn(c);
	return accounts_for_time(c->opts) ? unsampled_write(&totals, out) : NULL;
}
