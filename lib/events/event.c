#include "events/event.h"

#include <inttypes.h>

#include "events/breakpoint.h"
#include "events/generic.h"
#include "events/pmu.h"

#define LETTERS "ukhGHIpPDeSW"

enum { PRECISE_MAX = 3 };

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

bool event_is_modifiers(struct str text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!str_count(STR(LETTERS), text.ptr[i]))
			return false;
	return text.len;
}

struct error *event_apply_modifiers(struct event *event, struct str letters)
{
	struct perf_event_attr *attr = &event->attr;
	bool user = str_count(letters, 'u'), kernel = str_count(letters, 'k'),
	     hv = str_count(letters, 'h');
	bool guest = str_count(letters, 'G'), host = str_count(letters, 'H');
	size_t precise = str_count(letters, 'p');

	if (letters.len && !event_is_modifiers(letters))
		return error_new("unknown modifier in '%.*s'; the modifiers are " LETTERS,
				 STR_ARG(letters));
	if (precise > PRECISE_MAX)
		return error_new("at most three 'p' may be given; 'P' is the highest precision");

	if (user || kernel || hv) {
		attr->exclude_user = !user;
		attr->exclude_kernel = !kernel;
		attr->exclude_hv = !hv;
	}
	if (guest || host) {
		attr->exclude_guest = !guest;
		attr->exclude_host = !host;
	}
	attr->exclude_idle = !!str_count(letters, 'I');
	attr->pinned = !!str_count(letters, 'D');
	attr->exclusive = !!str_count(letters, 'e');
	event->max_precise = str_count(letters, 'P');
	attr->precise_ip = (event->max_precise ? PRECISE_MAX : precise) & PRECISE_MAX;
	event->sample_read = str_count(letters, 'S');
	event->weak_group = str_count(letters, 'W');
	return NULL;
}

void event_describe_modifiers(const struct perf_event_attr *attr, struct buf *out)
{
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv) {
		buf_repeat(out, 'u', !attr->exclude_user);
		buf_repeat(out, 'k', !attr->exclude_kernel);
		buf_repeat(out, 'h', !attr->exclude_hv);
	}
	/* perf excludes guests unasked, so an H would mark nearly every event that it records. */
	buf_repeat(out, 'G', attr->exclude_host && !attr->exclude_guest);
	buf_repeat(out, 'I', attr->exclude_idle);
	buf_repeat(out, 'p', attr->precise_ip);
	buf_repeat(out, 'D', attr->pinned);
	buf_repeat(out, 'e', attr->exclusive);
}
