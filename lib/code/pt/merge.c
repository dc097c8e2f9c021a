#include "code/pt/merge.h"

#include "base/heap.h"
#include "code/pt/crew.h"

/* A job whose steps are being given out. */
struct strand {
	struct job *job;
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
	struct scribe *scribe;
	struct crew *crew;
	VEC(struct strand) strands; /* a heap, with the earliest on top */
	uint64_t serial;
	bool all_planned;
};

static bool is_wanted(const struct merge *m, const struct job *job)
{
	if (job->place.start < m->scribe->narrowing.forked)
		return true;
	vec_for_each(c, &job->stretch.contexts)
		if (narrowing_has_thread(&m->scribe->narrowing, c->tid))
			return true;
	return false;
}

static struct error *feed_crew(struct merge *m)
{
	while (!m->all_planned && crew_is_hungry(m->crew)) {
		struct job *job = crew_blank(m->crew);

		if (!job)
			return error_nomem();
		TRY(plan_next(m->plan, &job->stretch, &job->place));
		m->all_planned = !job->place.track;
		if (m->all_planned || !is_wanted(m, job)) {
			crew_recycle(m->crew, job);
			continue;
		}
		TRY(walk_start(&job->walk, m->rules, &job->stretch));
		crew_submit(m->crew, job);
	}
	return NULL;
}

/* However wrong its clock, a stretch comes before the next of its track. */
static uint64_t turn_of(const struct strand *s)
{
	return MIN(s->time, s->job->place.next_start);
}

static bool is_before(const struct strand *a, const struct strand *b)
{
	return turn_of(a) != turn_of(b) ? turn_of(a) < turn_of(b) : a->serial < b->serial;
}

static void take_when(struct strand *s)
{
	s->context = &s->job->stretch.contexts.items[s->step->target];
	s->timed = s->step->ip;
	s->time = MAX(MIN(s->step->ip, s->context->end), s->context->start);
	s->step++;
}

static struct error *add_strand(struct merge *m)
{
	struct job *job = crew_collect(m->crew);
	struct strand s = { .job = job, .step = job->walk.steps.items, .serial = m->serial++ };

	if (job->walk.out_of_memory)
		return error_nomem();
	take_when(&s); /* that of the first PSB */
	if (!vec_push(&m->strands, s))
		return error_nomem();
	heap_sift_last(&m->strands, is_before);
	return NULL;
}

/* Gives out the steps of @s, the earliest, until its time or its context changes. */
static struct error *advance(struct merge *m, struct strand *s)
{
	struct walk *walk = &s->job->walk;
	const struct step *end = walk->steps.items + walk->steps.len;

	TRY(backlog_play(m->backlog, m->plan->reel, s->time, scribe_sink(m->scribe)));
	TRY(scribe_enter(m->scribe, s->context, s->job->place.track->cpu, s->timed ? s->time : 0));
	TRY(scribe_steps(m->scribe, &s->step, end));
	if (s->step < end) {
		take_when(s);
	} else if (walk->done) {
		crew_recycle(m->crew, s->job);
		*s = m->strands.items[--m->strands.len];
	} else {
		crew_walk_on(m->crew, s->job);
		s->step = walk->steps.items;
	}
	heap_sift_top(&m->strands, is_before);
	return walk->out_of_memory ? error_nomem() : NULL;
}

static struct error *merge_all(struct merge *m)
{
	for (;;) {
		struct strand *s = m->strands.len ? m->strands.items : NULL;
		const struct job *next;

		TRY(feed_crew(m));
		next = crew_oldest(m->crew);
		if (next && (!s || next->place.start < turn_of(s)))
			TRY(add_strand(m));
		else if (s && !narrowing_is_over(&m->scribe->narrowing, turn_of(s)))
			TRY(advance(m, s));
		else
			return NULL;
	}
}

struct error *merge_run(struct plan *plan, const struct walk_rules *rules, struct backlog *backlog,
			struct scribe *scribe)
{
	struct merge m = { .plan = plan, .rules = rules, .backlog = backlog, .scribe = scribe };
	struct error *err = crew_new(scribe->opts->threads, &m.crew);

	if (!err)
		err = merge_all(&m);
	crew_free(m.crew);
	vec_release(&m.strands);
	return err;
}
