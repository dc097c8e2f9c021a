#include "capture/runtime/runtimes.h"

#include "capture/runtime/perf-map.h"
#include "capture/runtime/watchers.h"

/* The first to claim a process has it. Where two name the same code, the later prevails. */
static const struct runtime *const table[] = {
	&native_runtime,      &python_runtime, &go_runtime,	  &hotspot_runtime,
	&jvm_listing_runtime, &node_runtime,   &perf_map_runtime, &jitdump_runtime,
};

struct followed {
	struct guest guest;
	int64_t more_threads; /* births less deaths; too low if some were there before us */
	bool leader_ended;
	void *states[ARRAY_SIZE(table)];
};

static bool wants_help(const struct capture_options *opts)
{
	return !opts->no_runtimes && !opts->count_only && !opts->simulate;
}

struct error *runtimes_prepare(const struct capture_options *opts, struct workload_spec *spec,
			       struct arena *arena)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (table[i]->prepare && wants_help(opts) && watches_command(opts))
			TRY(table[i]->prepare(spec, arena));
	return NULL;
}

struct error *runtimes_init(struct runtimes *r, const struct capture_options *opts,
			    struct rings *rings, struct event_fds *fds, struct sink out,
			    const struct diag *diag)
{
	r->passive = !wants_help(opts);
	r->context = (struct runtime_context){
		.out = out,
		.diag = diag,
		.watchers = watchers_new(rings, fds),
		.waits = opts->switches,
		.chosen = !watches_cpus(opts),
		.started = !r->passive && watches_command(opts),
	};
	return r->context.watchers ? NULL : error_nomem();
}

static void free_process(struct followed *p)
{
	for (size_t i = 0; p && i < ARRAY_SIZE(table); i++)
		if (p->states[i])
			table[i]->free(p->states[i]);
	free(p);
}

void runtimes_release(struct runtimes *r)
{
	r->context.over = true;
	idmap_for_each(slot, &r->processes)
		free_process(slot->value);
	idmap_release(&r->processes);
	watchers_free(r->context.watchers);
	strmap_release(&r->context.said);
	strmap_release(&r->context.not_go);
	buf_release(&r->context.scratch);
}

struct error *runtimes_next_turn(struct runtimes *r)
{
	r->context.turn++;
	TRY(watchers_catch_up(r->context.watchers));
	idmap_for_each(slot, &r->processes) {
		const struct followed *p = slot->value;

		for (size_t i = 0; i < ARRAY_SIZE(table); i++)
			if (p->states[i] && table[i]->turn)
				TRY(table[i]->turn(p->states[i]));
	}
	return NULL;
}

static struct followed *add_process(struct runtimes *r, int64_t pid, uint64_t born)
{
	struct followed *p = calloc(1, sizeof(*p));

	free_process(idmap_remove(&r->processes, (uint64_t)pid));
	if (!p || !idmap_put(&r->processes, (uint64_t)pid, p)) {
		free(p);
		return NULL;
	}
	p->guest = (struct guest){ .context = &r->context, .pid = (pid_t)pid, .born = born };
	return p;
}

static struct error *apply_fork(struct runtimes *r, const struct record *rec)
{
	struct followed *child = add_process(r, record_i64(rec, F_PID), record_u64(rec, F_TIME));
	const struct followed *parent = idmap_get(&r->processes, record_u64(rec, F_PPID));

	if (!child)
		return error_nomem();
	for (size_t i = 0; parent && i < ARRAY_SIZE(table); i++)
		if (parent->states[i] && table[i]->inherit)
			TRY(table[i]->inherit(parent->states[i], &child->guest, &child->states[i]));
	return NULL;
}

static struct error *apply_map(struct runtimes *r, struct followed *p, const struct record *map)
{
	if (!p && !(p = add_process(r, record_i64(map, F_PID), 0)))
		return error_nomem();
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (!p->states[i] && (table[i]->passive || !r->passive))
			TRY(table[i]->detect(&p->guest, map, &p->states[i]));
	p->guest.generates_code |= may_hold_generated_code(map);
	return NULL;
}

static struct error *apply_sample(struct followed *p, struct record *sample)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (p->states[i])
			TRY(table[i]->sample(p->states[i], sample));
	return NULL;
}

struct error *runtimes_apply(struct runtimes *r, struct record *rec)
{
	int64_t pid = record_i64(rec, F_PID);
	struct followed *p = idmap_get(&r->processes, (uint64_t)pid);
	bool leader = record_i64(rec, F_TID) == pid;

	if (pid <= 0)
		return NULL;
	if (rec->type == REC_SAMPLE)
		return p ? apply_sample(p, rec) : NULL;
	if (rec->type == REC_MAP)
		return apply_map(r, p, rec);
	if (rec->type == REC_COMM && record_u64(rec, F_EXEC))
		return add_process(r, pid, record_u64(rec, F_TIME)) ? NULL : error_nomem();
	if (rec->type == REC_FORK && leader)
		return apply_fork(r, rec);
	if (!p || (rec->type != REC_FORK && rec->type != REC_EXIT))
		return NULL;

	/* A process goes on after its first thread has ended, for as long as it has another. */
	p->leader_ended |= leader;
	if (!leader)
		p->more_threads += rec->type == REC_FORK ? 1 : -1;
	if (p->leader_ended && p->more_threads <= 0)
		free_process(idmap_remove(&r->processes, (uint64_t)pid));
	return NULL;
}
