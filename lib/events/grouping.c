#include "events/grouping.h"

#include "events/parse.h"
#include "events/probe.h"

struct counter_group {
	event_vec members;
	size_t first; /* in the final list */
};

static bool is_same(const struct event *a, const struct event *b)
{
	return !memcmp(&a->attr, &b->attr, sizeof(a->attr)) && a->config3 == b->config3;
}

/* The length if it is not there. */
static size_t index_of(const event_vec *events, const struct event *event)
{
	size_t i = 0;

	while (i < events->len && !is_same(&events->items[i], event))
		i++;
	return i;
}

/* Generic events name no PMU of their own unless there are several. */
static bool may_share(const struct event *a, const struct event *b)
{
	return pmu_is_core(a->pmu) && pmu_is_core(b->pmu) &&
	       (!strcmp(a->pmu, b->pmu) || !strcmp(a->pmu, "cpu") || !strcmp(b->pmu, "cpu"));
}

/* Intel's topdown-* are shares of the counter `slots`, which has to lead their group. */
static bool is_slots(const struct event *event)
{
	return event->attr.type == PERF_TYPE_RAW && event->attr.config == 0x400;
}

static bool needs_slots(const struct event *event)
{
	return event->attr.type == PERF_TYPE_RAW && (event->attr.config & ~0x700ULL) == 0x8000;
}

static struct error *include(event_vec *set, const struct event *event)
{
	if (index_of(set, event) < set->len)
		return NULL;
	if (!vec_push(set, *event))
		return error_nomem();
	if (is_slots(event)) {
		vec_last(set) = set->items[0];
		set->items[0] = *event;
	}
	return NULL;
}

static struct error *include_with_leader(struct grouping *g, event_vec *set,
					 const struct event *event)
{
	if (needs_slots(event) && !g->leaders.events.len)
		error_free(catalog_parse(g->catalog, "slots", &g->leaders));
	if (needs_slots(event) && g->leaders.events.len)
		TRY(include(set, g->leaders.events.items));
	return include(set, event);
}

static bool has_all(const event_vec *members, const event_vec *set)
{
	vec_for_each(event, set)
		if (index_of(members, event) == members->len)
			return false;
	return true;
}

static struct error *try_to_join(event_vec *members, const event_vec *set, bool *joined)
{
	event_vec both = { 0 };
	struct error *err = NULL;

	vec_for_each(event, members)
		err = err ?: include(&both, event);
	vec_for_each(event, set)
		err = err ?: include(&both, event);
	*joined = !err && (both.len == 1 || events_fit_together(&both));
	if (*joined) {
		vec_release(members);
		*members = both;
	} else {
		vec_release(&both);
	}
	return err;
}

/* *@number is that of the group that has taken @set, from 1; or 0 if none can. */
static struct error *place(struct grouping *g, const event_vec *set, bool must, unsigned *number)
{
	struct counter_group *fresh;
	bool joined = false;

	for (*number = 1; *number <= g->groups.len; ++*number)
		if (has_all(&g->groups.items[*number - 1].members, set))
			return NULL;
	for (*number = 1; *number <= g->groups.len; ++*number) {
		event_vec *members = &g->groups.items[*number - 1].members;

		if (may_share(members->items, set->items))
			TRY(try_to_join(members, set, &joined));
		if (joined)
			return NULL;
	}
	if (!must && set->len > 1 && !events_fit_together(set)) {
		*number = 0;
		return NULL;
	}
	fresh = vec_add(&g->groups);
	if (!fresh)
		return error_nomem();
	vec_for_each(event, set)
		TRY(include(&fresh->members, event));
	return NULL;
}

/* Places @first, with those after it that use the same counters if they all fit. */
static struct error *place_from(struct grouping *g, struct event *first, const struct event *end,
				event_vec *set)
{
	unsigned number;

	set->len = 0;
	for (const struct event *event = first; event < end; event++)
		if (event == first || may_share(first, event))
			TRY(include_with_leader(g, set, event));
	TRY(place(g, set, false, &number));
	for (struct event *event = first; event < end; event++) {
		if (event != first && !may_share(first, event))
			continue;
		event->group = number;
		set->len = 0;
		if (!number)
			TRY(include_with_leader(g, set, event) ?:
								 place(g, set, true, &event->group));
	}
	return NULL;
}

struct error *grouping_add(struct grouping *g, event_vec *events)
{
	struct error *err = NULL;
	event_vec set = { 0 };

	vec_for_each(event, events)
		if (!err && !event->group)
			err = place_from(g, event, events->items + events->len, &set);
	vec_release(&set);
	return err;
}

struct error *grouping_finish(struct grouping *g, struct event_list *list)
{
	vec_for_each(group, &g->groups) {
		unsigned number = group->members.len > 1 ? list->groups + 1 : 0;

		group->first = list->events.len;
		vec_for_each(event, &group->members) {
			event->group = number;
			TRY(event_list_add(list, event));
		}
	}
	return NULL;
}

size_t grouping_index(const struct grouping *g, const struct event *event)
{
	const struct counter_group *group = &g->groups.items[event->group - 1];

	return group->first + index_of(&group->members, event);
}

void grouping_release(struct grouping *g)
{
	vec_for_each(group, &g->groups)
		vec_release(&group->members);
	vec_release(&g->groups);
	event_list_release(&g->leaders);
}
