/* Lists of events, and events to and from records. */
#include "events/event.h"

#include <inttypes.h>

#include "events/breakpoint.h"
#include "events/generic.h"
#include "events/pmu.h"

static struct error *claim_name(struct event_list *list, const char **name)
{
	struct strmap_entry *first, *entry;
	bool added;

	first = entry = strmap_intern(&list->names, str_from(*name), &added);
	while (entry && !added) {
		const char *numbered =
			arena_printf(&list->names.arena, "%s#%" PRIu64, *name, ++first->number + 1);

		entry = numbered ? strmap_intern(&list->names, str_from(numbered), &added) : NULL;
	}
	if (!entry)
		return error_nomem();
	*name = entry->key.ptr;
	return NULL;
}

struct error *event_list_add(struct event_list *list, const struct event *event)
{
	struct event copy = *event;
	const char **strings[] = { &copy.pmu,	    &copy.modifiers, &copy.unit,  &copy.cpus,
				   &copy.callgraph, &copy.alias,     &copy.cpuid, &copy.terms,
				   &copy.summary,   &copy.details };

	if (list->events.len == EVENTS_MAX)
		return error_new("more than %d events", EVENTS_MAX);
	TRY(claim_name(list, &copy.name));
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (!*strings[i])
			continue;
		*strings[i] = arena_str(&list->names.arena, str_from(*strings[i])).ptr;
		if (!*strings[i])
			return error_nomem();
	}
	list->groups = MAX(list->groups, copy.group);
	return vec_push(&list->events, copy) ? NULL : error_nomem();
}

void event_list_release(struct event_list *list)
{
	vec_release(&list->events);
	strmap_release(&list->names);
	list->groups = 0;
}

void event_to_record(const struct event *event, struct record *rec)
{
	const struct perf_event_attr *attr = &event->attr;

	record_init(rec, REC_EVENT);
	record_set_text(rec, F_NAME, event->name);
	record_set_text(rec, F_PMU, event->pmu);
	if (attr->type != EVENT_TYPE_UNKNOWN)
		record_set_u64(rec, F_TYPE, attr->type);
	record_set_u64(rec, F_CONFIG, attr->config);
	record_set_u64(rec, F_CONFIG1, attr->config1);
	record_set_u64(rec, F_CONFIG2, attr->config2);
	if (event->config3)
		record_set_u64(rec, F_CONFIG3, event->config3);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		record_set_text(rec, F_ACCESS, breakpoint_access_name(attr->bp_type));
	record_set_text(rec, F_MODIFIERS, event->modifiers);
	if (event->group)
		record_set_u64(rec, F_GROUP, event->group);
	if (event->scale != 0)
		record_set_real(rec, F_SCALE, event->scale);
	record_set_text(rec, F_UNIT, event->unit);
	record_set_text(rec, F_CPUS, event->cpus);
	if (attr->sample_period)
		record_set_u64(rec, attr->freq ? F_FREQ : F_PERIOD, attr->sample_period);
	record_set_text(rec, F_CALLGRAPH, event->callgraph);
	record_set_text(rec, F_ALIAS, event->alias);
	record_set_text(rec, F_CPUID, event->cpuid);
}

static const char *text_or_null(const struct record *rec, enum field f)
{
	struct str text = record_str(rec, f);

	return text.len ? text.ptr : NULL;
}

struct error *event_from_record(const struct record *rec, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	uint64_t type = record_has(rec, F_TYPE) ? record_u64(rec, F_TYPE) : EVENT_TYPE_UNKNOWN;

	if (type > UINT32_MAX || record_u64(rec, F_GROUP) > EVENTS_MAX)
		return error_new("the type or the group is out of range");
	*event = (struct event){
		.name = text_or_null(rec, F_NAME),
		.pmu = text_or_null(rec, F_PMU),
		.attr = { .size = sizeof(*attr),
			  .type = (uint32_t)type,
			  .config = record_u64(rec, F_CONFIG),
			  .config1 = record_u64(rec, F_CONFIG1),
			  .config2 = record_u64(rec, F_CONFIG2),
			  .freq = record_has(rec, F_FREQ) },
		.config3 = record_u64(rec, F_CONFIG3),
		.modifiers = text_or_null(rec, F_MODIFIERS),
		.group = (unsigned)record_u64(rec, F_GROUP),
		.scale = record_real(rec, F_SCALE),
		.unit = text_or_null(rec, F_UNIT),
		.cpus = text_or_null(rec, F_CPUS),
		.callgraph = text_or_null(rec, F_CALLGRAPH),
		.alias = text_or_null(rec, F_ALIAS),
		.cpuid = text_or_null(rec, F_CPUID),
	};
	if (!event->name)
		return error_new("an event has no name");
	if (!event->pmu)
		event->pmu = generic_pmu(attr->type) ?: "unknown";
	event->whole_cpus = event->cpus && !pmu_is_core(event->pmu);
	attr->sample_period = record_u64(rec, attr->freq ? F_FREQ : F_PERIOD);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		TRY(breakpoint_set_access(attr, record_str(rec, F_ACCESS)));
	return event_apply_modifiers(event, record_str(rec, F_MODIFIERS));
}
