#include "pt/merge.h"

#include "base/heap.h"
#include "pt/workers.h"

/* A job whose steps are being given out. */
struct job_cursor {
	struct walk_job *job;
	const struct step *step;
	const struct context *context;
	uint64_t time; /* not before the context begins, even if the trace has no time */
	bool timed;
	uint64_t serial; /* the order of the plan, which breaks ties */
};

struct merge {
	struct plan *plan;
	const struct walk_rules *rules;
	struct backlog *backlog;
	struct emitter *emitter;
	struct workers *workers;
	VEC(struct job_cursor) cursors; /* a heap, with the earliest on top */
	uint64_t serial;
	bool all_planned;
};

static bool is_wanted(const struct merge *m, const struct walk_job *job)
{
	if (job->place.start < m->emitter->narrowing.forked)
		return true;
	vec_for_each(c, &job->stretch.contexts)
		if (narrowing_has_thread(&m->emitter->narrowing, c->tid))
			return true;
	return false;
}

static struct error *feed_workers(struct merge *m)
{
	while (!m->all_planned && workers_is_hungry(m->workers)) {
		struct walk_job *job = workers_blank(m->workers);

		if (!job)
			return error_nomem();
		TRY(plan_next(m->plan, &job->stretch, &job->place));
		m->all_planned = !job->place.track;
		if (m->all_planned || !is_wanted(m, job)) {
			workers_recycle(m->workers, job);
			continue;
		}
		TRY(walk_start(&job->walk, m->rules, &job->stretch));
		workers_submit(m->workers, job);
	}
	return NULL;
}

/* However wrong its clock, a stretch comes before the next of its track. */
static uint64_t turn_of(const struct job_cursor *s)
{
	return MIN(s->time, s->job->place.next_start);
}

static bool is_before(const struct job_cursor *a, const struct job_cursor *b)
{
	return turn_of(a) != turn_of(b) ? turn_of(a) < turn_of(b) : a->serial < b->serial;
}

static void take_when(struct job_cursor *s)
{
	s->context = &s->job->stretch.contexts.items[s->step->target];
	s->timed = s->step->ip;
	s->time = MAX(MIN(s->step->ip, s->context->end), s->context->start);
	s->step++;
}

static struct error *add_cursor(struct merge *m)
{
	struct walk_job *job = workers_collect(m->workers);
	struct job_cursor s = { .job = job, .step = job->walk.steps.items, .serial = m->serial++ };

	if (job->walk.out_of_memory)
		return error_nomem();
	take_when(&s); /* that of the first PSB */
	if (!vec_push(&m->cursors, s))
		return error_nomem();
	heap_sift_last(&m->cursors, is_before);
	return NULL;
}

/* Gives out the steps of @s, the earliest, until its time or its context changes. */
static struct error *advance(struct merge *m, struct job_cursor *s)
{
	struct walk *walk = &s->job->walk;
	const struct step *end = walk->steps.items + walk->steps.len;

	TRY(backlog_play(m->backlog, m->plan->spill, s->time, emitter_sink(m->emitter)));
	TRY(emitter_enter(m->emitter, s->context, s->job->place.track->cpu,
			  s->timed ? s->time : 0));
	TRY(emitter_steps(m->emitter, &s->step, end));
	if (s->step < end) {
		take_when(s);
	} else if (walk->done) {
		workers_recycle(m->workers, s->job);
		*s = m->cursors.items[--m->cursors.len];
	} else {
		workers_walk_on(m->workers, s->job);
		s->step = walk->steps.items;
	}
	heap_sift_top(&m->cursors, is_before);
	return walk->out_of_memory ? error_nomem() : NULL;
}

static struct error *merge_all(struct merge *m)
{
	for (;;) {
		struct job_cursor *s = m->cursors.len ? m->cursors.items : NULL;
		const struct walk_job *next;

		TRY(feed_workers(m));
		next = workers_oldest(m->workers);
		if (next && (!s || next->place.start < turn_of(s)))
			TRY(add_cursor(m));
		else if (s && !narrowing_is_over(&m->emitter->narrowing, turn_of(s)))
			TRY(advance(m, s));
		else
			return NULL;
	}
}

struct error *merge_run(struct plan *plan, const struct walk_rules *rules, struct backlog *backlog,
			struct emitter *emitter)
{
	struct merge m = { .plan = plan, .rules = rules, .backlog = backlog, .emitter = emitter };
	struct error *err = workers_new(emitter->opts->threads, &m.workers);

	if (!err)
		err = merge_all(&m);
	workers_free(m.workers);
	vec_release(&m.cursors);
	return err;
}
