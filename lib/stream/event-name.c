#include "stream/event-name.h"

#include <linux/perf_event.h>

enum { NO_TYPE = -1 };

static const struct {
	const char *name;
	enum event_kind kind;
	int64_t type;
	uint64_t config;
} known[] = {
	{ "cycles", EVENT_CYCLES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "ref-cycles", EVENT_CYCLES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "instructions", EVENT_INSTRUCTIONS, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "context-switches", EVENT_SWITCH, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-clock", EVENT_CLOCK, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", EVENT_CLOCK, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "cpu-cycles", EVENT_CYCLES, NO_TYPE, 0 },
	{ "cpu_cycles", EVENT_CYCLES, NO_TYPE, 0 },
	{ "cs", EVENT_SWITCH, NO_TYPE, 0 },
	{ "sched:sched_switch", EVENT_SWITCH, NO_TYPE, 0 },
	{ "off-cpu", EVENT_WAIT, NO_TYPE, 0 },
	{ "offcpu-time", EVENT_WAIT, NO_TYPE, 0 },
	{ "wall", EVENT_WAIT, NO_TYPE, 0 },
	{ "wall-time", EVENT_WALL_TIME, NO_TYPE, 0 },
	{ "user-time", EVENT_USER_TIME, NO_TYPE, 0 },
	{ "system-time", EVENT_SYSTEM_TIME, NO_TYPE, 0 },
};

enum event_kind event_kind(struct str name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (event_name_is(name, known[i].name))
			return known[i].kind;
	return EVENT_OTHER;
}

enum event_kind event_record_kind(const struct record *event)
{
	uint64_t config = record_u64(event, F_CONFIG) & PERF_HW_EVENT_MASK;

	for (size_t i = 0; i < ARRAY_SIZE(known) && record_has(event, F_TYPE); i++)
		if (known[i].type != NO_TYPE && known[i].type == record_i64(event, F_TYPE) &&
		    known[i].config == config)
			return known[i].kind;
	return event_kind(record_str(event, F_NAME));
}

static bool starts_with_word(struct str name, const char *word)
{
	return str_eat(&name, word) && (!name.len || strchr(":/,#", *name.ptr));
}

bool event_name_is(struct str name, const char *plain)
{
	struct str pmu = event_core_type(name);

	if (starts_with_word(name, plain))
		return true;
	return pmu.len ? starts_with_word(str_skip(name, pmu.len + 1), plain) :
			 str_eat(&name, "cpu/") && starts_with_word(name, plain);
}

bool pmu_is_core_type(struct str pmu)
{
	return str_is(pmu, "cpu_core") || str_is(pmu, "cpu_atom") || str_is(pmu, "cpu_lowpower") ||
	       str_starts(pmu, "armv") || (str_starts(pmu, "apple_") && str_ends(pmu, "_pmu"));
}

struct str event_core_type(struct str name)
{
	struct str pmu;

	if (!str_split(&name, '/', &pmu) || !name.ptr || !pmu_is_core_type(pmu))
		return STR("");
	return pmu;
}

void event_put_common_name(struct buf *out, struct str name)
{
	struct str pmu = event_core_type(name), rest, terms, first;

	if (!pmu.len) {
		buf_put_str(out, name);
		return;
	}
	rest = str_skip(name, pmu.len + 1);
	str_split(&rest, '/', &terms);
	rest = rest.ptr ? rest : STR("");
	str_split(&terms, ',', &first);
	if (str_count(first, '='))
		buf_printf(out, "cpu%.*s", STR_ARG(str_skip(name, pmu.len)));
	else if (terms.ptr)
		buf_printf(out, "%.*s/%.*s/%.*s", STR_ARG(first), STR_ARG(terms), STR_ARG(rest));
	else
		buf_printf(out, "%.*s%s%.*s", STR_ARG(first),
			   rest.len && !strchr("#:", *rest.ptr) ? ":" : "", STR_ARG(rest));
}
