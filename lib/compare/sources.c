#include "compare/sources.h"

#include <pthread.h>

#include "compare/compare.h"
#include "compare/revisions.h"
#include "compare/shards.h"

static void *read_source(void *side)
{
	struct compared_source *s = side;

	s->err = roles_drain(&s->roles, &s->source, s->opts) ?: roles_finish(&s->roles);
	return NULL;
}

static struct error *compare_roles(struct comparison *c, struct compared_source *both)
{
	struct measured *of = both->roles.of;

	read_source(both);
	TRY(both->err);
	if (!of[SIDE_BASE].runs.all.len && !c->gate->ceilings.len)
		return error_new("no baseline: no run has role=base; give BASE and TARGET, or "
				 "capture with pcapture --base");
	if (!of[SIDE_TARGET].runs.all.len)
		return error_new("every run has role=base, so there is nothing to compare");
	return compare(c, &of[SIDE_BASE], &of[SIDE_TARGET]);
}

static struct error *compare_two(struct comparison *c, struct compared_source *base,
				 struct compared_source *target)
{
	pthread_t thread;
	bool apart = !pthread_create(&thread, NULL, read_source, base);

	read_source(target);
	if (apart)
		pthread_join(thread, NULL);
	else
		read_source(base);
	TRY(error_worst(base->err, target->err));
	if (!base->opts.run_id)
		TRY(complete_baseline(roles_whole(&base->roles), &base->source,
				      roles_whole(&target->roles), base->opts.diag));
	return compare(c, roles_whole(&base->roles), roles_whole(&target->roles));
}

struct error *compare_sources(struct comparison *c, struct compared_source sides[SIDES],
			      const struct selection *selection)
{
	struct compared_source *base = &sides[SIDE_BASE], *target = &sides[SIDE_TARGET];
	struct stored_revisions stored = { &base->source, selection };
	struct error *err;

	for (enum side s = 0; s < SIDES; s++)
		roles_init(&sides[s].roles, selection);
	c->earlier = (struct earlier_revisions){ revisions_before, &stored };
	err = target->source.name ? compare_two(c, base, target) : compare_roles(c, base);
	c->earlier = (struct earlier_revisions){ 0 };
	return err;
}

void compared_sources_release(struct compared_source sides[SIDES])
{
	for (enum side s = 0; s < SIDES; s++) {
		roles_release(&sides[s].roles);
		source_close(&sides[s].source);
	}
}
