#include "import/perf/attrs.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "events/generic.h"
#include "import/perf/format.h"
#include "stream/event-name.h"

enum update { UPDATE_UNIT, UPDATE_SCALE, UPDATE_NAME };

struct tracepoint_format {
	const char *name;
	struct str text;
};

void attrs_release(struct attrs *a)
{
	vec_release(&a->entries);
	idmap_release(&a->by_id);
	idmap_release(&a->pmus);
	idmap_release(&a->tracepoints);
	event_list_release(&a->announced);
	arena_release(&a->arena);
}

struct error *attrs_add_id(struct attrs *a, struct attr_entry *entry, uint64_t id)
{
	if (++a->ids > ATTR_IDS_MAX)
		return error_new("more event IDs than the limit of %d", ATTR_IDS_MAX);
	if (!idmap_put(&a->by_id, id, entry))
		return error_nomem();
	return abi_add_id(a->decoder, entry->decoded, id);
}

static struct error *add_ids(struct attrs *a, struct attr_entry *entry, struct cursor ids)
{
	while (cursor_left(&ids) >= sizeof(uint64_t))
		TRY(attrs_add_id(a, entry, cursor_u64(&ids)));
	return NULL;
}

static uint64_t core_type_of(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return generic ? attr->config >> PERF_PMU_TYPE_SHIFT : 0;
}

struct error *attrs_add(struct attrs *a, struct str attr, struct str ids)
{
	struct cursor newer = cursor_on(attr.ptr, attr.len);
	struct attr_entry *entry;

	if (a->entries.len == ATTRS_MAX)
		return error_new("more events than the limit of %d", ATTRS_MAX);
	entry = arena_calloc(&a->arena, 1, sizeof(*entry));
	if (!entry)
		return error_nomem();
	copy_extensible(&entry->event.attr, sizeof(entry->event.attr), attr);
	cursor_skip(&newer, PERF_ATTR_SIZE_VER7);
	entry->event.config3 = cursor_u64(&newer);
	entry->index = a->entries.len;
	a->any_deferred |= attr_defers_callchain(&entry->event.attr);
	a->any_x86_hybrid |= core_type_of(&entry->event.attr) == PERF_TYPE_RAW;
	a->any_on_exec |= entry->event.attr.enable_on_exec;

	TRY(abi_add_event(a->decoder, &entry->event.attr, STR(""), &entry->decoded));
	if (!vec_push(&a->entries, entry))
		return error_nomem();
	return add_ids(a, entry, cursor_on(ids.ptr, ids.len));
}

static struct error *keep(struct attrs *a, struct str text, const char **out)
{
	if (!text.len)
		return NULL;
	*out = arena_str(&a->arena, text).ptr;
	return *out ? NULL : error_nomem();
}

struct error *attrs_read_names(struct attrs *a, struct cursor *c)
{
	uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);

	for (size_t i = 0; i < count && !c->overrun; i++) {
		struct attr_entry *entry;
		struct cursor ids;
		struct str name;
		uint64_t nids;

		cursor_skip(c, attr_size);
		nids = cursor_u32(c);
		name = take_string(c);
		ids = cursor_split(c, nids * sizeof(uint64_t));
		entry = count == a->entries.len ? a->entries.items[i] :
						  idmap_get(&a->by_id, cursor_u64(&ids));
		if (entry)
			TRY(keep(a, name, &entry->event.name));
	}
	return NULL;
}

struct error *attrs_read_pmus(struct attrs *a, struct cursor *c)
{
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		uint32_t type = cursor_u32(c);
		const char *name = NULL;

		TRY(keep(a, take_string(c), &name));
		if (name && !idmap_put(&a->pmus, type, (void *)name))
			return error_nomem();
	}
	return NULL;
}

struct error *attrs_read_groups(struct attrs *a, struct cursor *c)
{
	uint32_t count = cursor_u32(c);
	size_t next = 0;

	for (unsigned group = 1; group <= count && !c->overrun; group++) {
		size_t leader, end;

		take_string(c);
		leader = cursor_u32(c);
		end = leader + cursor_u32(c);
		for (next = MAX(next, leader); next < MIN(end, a->entries.len); next++)
			a->entries.items[next]->event.group = group;
	}
	return NULL;
}

/* A format starts "name: NAME\nID: NUMBER\n". */
static struct error *add_format(struct attrs *a, struct str system, struct str text)
{
	struct str rest = text, name, number;
	struct tracepoint_format *format;
	uint64_t id;

	if (!str_line(&rest, &name) || !str_eat(&name, "name: ") || !str_line(&rest, &number) ||
	    !str_eat(&number, "ID: ") || !parse_u64(number, &id))
		return NULL;
	format = arena_alloc(&a->arena, sizeof(*format));
	if (!format)
		return error_nomem();
	system.len = MIN(system.len, NAME_MAX);
	format->name = arena_printf(&a->arena, "%.*s:%.*s", STR_ARG(system), STR_ARG(name));
	format->text = arena_str(&a->arena, text);
	if (!format->name || !format->text.ptr || !idmap_put(&a->tracepoints, id, format))
		return error_nomem();
	return NULL;
}

static struct error *read_system(struct attrs *a, struct cursor *c, struct str system)
{
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--)
		TRY(add_format(a, system, cursor_bytes(c, cursor_u64(c))));
	return NULL;
}

/* The layout is the head of a trace.dat file. */
struct error *attrs_read_formats(struct attrs *a, struct cursor *c)
{
	const struct str magic = STR("\027\010Dtracing");

	if (!str_eq(cursor_bytes(c, magic.len), magic))
		cursor_fail(c);
	cursor_cstring(c);		      /* the version */
	cursor_skip(c, 2 + sizeof(uint32_t)); /* the byte order, the sizes of a long and a page */
	for (int i = 0; i < 2; i++) {	      /* header_page and header_event */
		cursor_cstring(c);
		cursor_skip(c, cursor_u64(c));
	}
	TRY(read_system(a, c, STR("ftrace")));
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--)
		TRY(read_system(a, c, cursor_cstring(c)));
	return NULL;
}

struct error *attrs_read_update(struct attrs *a, struct cursor *c)
{
	uint64_t what = cursor_u64(c);
	struct attr_entry *entry = idmap_get(&a->by_id, cursor_u64(c));
	union value scale;

	if (!entry)
		return NULL;
	if (what == UPDATE_UNIT)
		return keep(a, take_padded(c, cursor_left(c)), &entry->event.unit);
	if (what == UPDATE_NAME)
		return keep(a, take_padded(c, cursor_left(c)), &entry->event.name);
	if (what == UPDATE_SCALE) {
		scale.u = cursor_u64(c);
		if (isfinite(scale.real) && scale.real != 1)
			entry->event.scale = scale.real;
	}
	return NULL;
}

static const char *callgraph_of(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return "dwarf";
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return "lbr";
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN ? "fp" : NULL;
}

/* A killed perf has not listed the PMUs. Those of x86 can be told by their numbers. */
static const char *pmu_of(const struct attrs *a, const struct perf_event_attr *attr)
{
	uint64_t core_type = core_type_of(attr);
	const char *listed = idmap_get(&a->pmus, core_type ?: attr->type);

	if (!listed && core_type && a->any_x86_hybrid)
		return core_type == PERF_TYPE_RAW ? "cpu_core" : "cpu_atom";
	return listed ?: generic_pmu(attr->type);
}

/* Old pipes and killed recordings have no names. */
static const char *make_name(const struct event *event, struct buf *name)
{
	if (core_type_of(&event->attr) && pmu_is_core_type(str_from(event->pmu))) {
		buf_printf(name, "%s/", event->pmu);
		generic_name(&event->attr, name);
		buf_printf(name, "/%s", event->modifiers ?: "");
	} else if (!generic_name(&event->attr, name)) {
		if (event->pmu)
			buf_puts(name, event->pmu);
		else
			buf_printf(name, "pmu%" PRIu32, event->attr.type);
		buf_printf(name, "/config=%#" PRIx64 "/", (uint64_t)event->attr.config);
	} else if (event->modifiers) {
		buf_printf(name, ":%s", event->modifiers);
	}
	return buf_cstr(name);
}

static const struct tracepoint_format *format_of(const struct attrs *a, const struct event *event)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	return idmap_get(&a->tracepoints, event->attr.config);
}

/* Completes @event, and adds it to those announced, which makes its name unique. */
static struct error *complete(struct attrs *a, struct event event)
{
	const struct tracepoint_format *format = format_of(a, &event);
	struct buf modifiers = { 0 }, name = { 0 };
	struct error *err;

	event.pmu = pmu_of(a, &event.attr);
	event_describe_modifiers(&event.attr, &modifiers);
	event.modifiers = modifiers.len ? buf_cstr(&modifiers) : NULL;
	event.callgraph = callgraph_of(&event.attr);
	if (!event.name)
		event.name = format ? format->name : make_name(&event, &name);

	err = modifiers.failed || name.failed ? error_nomem() :
						event_list_add(&a->announced, &event);
	buf_release(&modifiers);
	buf_release(&name);
	return err;
}

struct error *attrs_announce(struct attrs *a, const struct diag *diag, struct sink sink)
{
	while (a->announced.events.len < a->entries.len) {
		struct attr_entry *entry = a->entries.items[a->announced.events.len];
		const struct tracepoint_format *format = format_of(a, &entry->event);
		const struct event *event;
		struct record rec;

		TRY(complete(a, entry->event));
		event = &vec_last(&a->announced.events);
		TRY(abi_set_name(a->decoder, entry->decoded, str_from(event->name)));
		if (format)
			diag_error(diag, error_remedy(abi_set_format(entry->decoded, format->text),
						      "its samples have only their raw data"));
		event_to_record(event, &rec);
		TRY(sink_put(sink, &rec));
	}
	return NULL;
}

const struct perf_event_attr *attrs_of_type(const struct attrs *a, uint64_t type)
{
	vec_for_each(entry, &a->entries)
		if ((*entry)->event.attr.type == type)
			return &(*entry)->event.attr;
	return NULL;
}
