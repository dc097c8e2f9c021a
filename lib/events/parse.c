#include "events/parse.h"

#include "events/resolve.h"
#include "stream/event-name.h"

/* Of a group's modifiers, the kernel takes these from the leader alone. */
#define LEADER_ONLY "De"

enum { QUOTED_MAX = 200 };

/* Adds to @own those of the group's @letters that are for the @leader alone, or else the others. */
static struct error *add_modifiers(struct catalog *c, struct str *own, struct str letters,
				   bool leader)
{
	char *all = arena_calloc(&c->scratch, own->len + letters.len + 1, 1);
	size_t len = own->len;

	if (!all)
		return error_nomem();
	memcpy(all, own->ptr, len);
	for (size_t i = 0; i < letters.len; i++) {
		char letter = letters.ptr[i];

		if (leader == !!strchr(LEADER_ONLY, letter) &&
		    (letter == 'p' || !strchr(all, letter)))
			all[len++] = letter;
	}
	*own = (struct str){ all, len };
	return NULL;
}

/* The PMU that @event cannot share a group beyond, or NULL if it goes with any. */
static const char *domain_of(const struct event *event)
{
	return event->whole_cpus || pmu_is_core_type(str_from(event->pmu)) ||
			       event->attr.type == EVENT_TYPE_UNKNOWN ?
		       event->pmu :
		       NULL;
}

static struct error *make_leader(struct catalog *c, struct event *event, struct str letters)
{
	struct str all = str_from(event->modifiers);

	TRY(add_modifiers(c, &all, letters, true));
	event->modifiers = all.len ? all.ptr : NULL;
	return event_apply_modifiers(event, all);
}

/* Moves to @list, as one group, the first member that is left and all that can go with it. */
static struct error *add_group(struct catalog *c, event_vec *members, struct str letters,
			       struct event_list *list)
{
	unsigned group = list->groups + 1;
	const char *domain = NULL;
	size_t left = 0;

	TRY(make_leader(c, &members->items[0], letters));
	vec_for_each(event, members) {
		const char *its = domain_of(event);

		domain = domain ?: its;
		if (its && strcmp(its, domain)) {
			members->items[left++] = *event;
			continue;
		}
		event->group = group;
		TRY(event_list_add(list, event));
	}
	members->len = left;
	return NULL;
}

static bool spans_core_types(const event_vec *members)
{
	const char *first = NULL;

	vec_for_each(event, members) {
		if (!pmu_is_core_type(str_from(event->pmu)))
			continue;
		if (first && strcmp(first, event->pmu))
			return true;
		first = event->pmu;
	}
	return false;
}

/* A software event in the group of one core type would miss what happens on the others. */
static struct error *add_groups(struct catalog *c, event_vec *members, struct str letters,
				struct event_list *list)
{
	bool split = spans_core_types(members);
	event_vec apart = { 0 };
	struct error *err = NULL;
	size_t left = 0;

	if (!vec_reserve(&apart, members->len))
		return error_nomem();
	vec_for_each(event, members) {
		if (split && !domain_of(event))
			apart.items[apart.len++] = *event;
		else
			members->items[left++] = *event;
	}
	for (members->len = left; !err && members->len;)
		err = add_group(c, members, letters, list);
	for (size_t i = 0; !err && i < apart.len; i++)
		err = event_list_add(list, &apart.items[i]);
	vec_release(&apart);
	return err;
}

static struct error *add_clause(struct catalog *c, const struct clause *clause, event_vec *events,
				struct event_list *list)
{
	events->len = 0;
	vec_for_each(member, &clause->members) {
		struct error *err;

		TRY(add_modifiers(c, &member->modifiers, clause->modifiers, false));
		err = resolve(c, member, events);
		if (err && err->kind != ERROR_NEGATIVE)
			return error_at(err, "%.*s", STR_ARG(member->body));
		TRY(err);
		if (events->len > EVENTS_MAX)
			return error_new("more than %d events", EVENTS_MAX);
	}
	if (clause->is_group)
		return add_groups(c, events, clause->modifiers, list);
	vec_for_each(event, events)
		TRY(event_list_add(list, event));
	return NULL;
}

struct error *catalog_parse(struct catalog *c, const char *text, struct event_list *list)
{
	struct str rest = str_from(text);
	struct clause clause = { 0 };
	event_vec events = { 0 };
	struct error *err;

	do {
		arena_clear(&c->scratch);
		err = error_at(syntax_clause(&rest, &clause), "'%.*s'", QUOTED_MAX, text);
		if (!err)
			err = add_clause(c, &clause, &events, list);
	} while (!err && rest.len);
	vec_release(&clause.members);
	vec_release(&events);
	return err;
}

/* Gives @event the type and the CPUs that its PMU has here, on each box if there are several. */
static struct error *add_on_pmus(const pmu_vec *pmus, struct event *event, struct event_list *list)
{
	if (!pmus->len || pmus->items[0]->type == EVENT_TYPE_UNKNOWN)
		return error_new("this machine cannot count it, as it has no PMU '%s'", event->pmu);
	if (pmus->len > 1 && event->group)
		return error_new("its group spans several PMUs; resolve it on this machine");
	vec_for_each(pmu, pmus) {
		event->pmu = (*pmu)->name;
		event->attr.type = (*pmu)->type;
		event->cpus = (*pmu)->cpus;
		event->whole_cpus = event->cpus && !pmu_is_core(event->pmu);
		TRY(event_list_add(list, event));
	}
	return NULL;
}

static struct error *adopt(struct catalog *c, struct event *event, struct event_list *list)
{
	pmu_vec pmus = { 0 };
	struct error *err;

	if (event->cpuid && !cpuid_is_host(event->cpuid))
		return error_new("this machine cannot count it: the code is for %s, and this is %s",
				 event->cpuid, c->pmus.cpuid);
	if (event->attr.type != EVENT_TYPE_UNKNOWN)
		return event_list_add(list, event);
	err = pmu_set_match(&c->pmus, event->pmu, &pmus) ?: add_on_pmus(&pmus, event, list);
	vec_release(&pmus);
	return err;
}

struct error *catalog_adopt(struct catalog *c, const struct record *rec, struct event_list *list)
{
	struct event event;

	TRY(event_from_record(rec, &event));
	if (!record_has(rec, F_TYPE) && !record_has(rec, F_CONFIG))
		return catalog_parse(c, event.name, list);
	return error_at(adopt(c, &event, list), "%s", event.name);
}
