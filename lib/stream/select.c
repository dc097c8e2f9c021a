#include "stream/select.h"

#include "base/number.h"

static bool parse_bound(struct str text, struct time_bound *bound)
{
	bound->given = text.len > 0;
	bound->relative = bound->given && !parse_u64(text, &bound->value);
	return !bound->relative || parse_duration(text, &bound->value);
}

struct error *option_time_range(const struct option_spec *spec, const char *text)
{
	struct time_range *range = spec->target;
	const char *dots = strstr(text, "..");

	if (!dots || !parse_bound(str_span(text, dots), &range->from) ||
	    !parse_bound(str_from(dots + 2), &range->to))
		return error_new("'%s' is not a range such as 0.5s..2s or 1000..2000", text);
	if (range->from.given && range->to.given && range->from.relative == range->to.relative &&
	    range->from.value > range->to.value)
		return error_new("'%s' ends before it starts", text);
	return NULL;
}

/* What was there before a recording by perf has the time 0. */
void run_origin_follow(struct run_origin *origin, const struct record *rec)
{
	enum field when = rec->type == REC_SLICE ? F_START_TIME : F_TIME;
	uint64_t time = record_u64(rec, when);

	if (!record_has(rec, when) || rec->type == REC_END || (!time && rec->type != REC_SAMPLE))
		return;
	origin->settled = origin->time == UINT64_MAX && rec->type != REC_SAMPLE;
	origin->time = MIN(origin->time, time);
}

static bool is_before(const struct time_bound *bound, uint64_t origin, uint64_t time)
{
	if (!bound->relative)
		return time < bound->value;
	return time < origin || time - origin < bound->value;
}

bool time_range_holds(const struct time_range *range, uint64_t origin, uint64_t time)
{
	return !(range->from.given && is_before(&range->from, origin, time)) &&
	       !(range->to.given && !is_before(&range->to, origin, time));
}

static uint64_t add_or_max(uint64_t a, uint64_t b)
{
	return a + MIN(b, UINT64_MAX - a);
}

static uint64_t time_of(const struct time_bound *bound, uint64_t origin)
{
	return add_or_max(bound->relative ? origin : 0, bound->value);
}

bool time_range_clip(const struct time_range *range, uint64_t origin, uint64_t *start,
		     uint64_t *length)
{
	uint64_t end = add_or_max(*start, *length);

	if (range->from.given)
		*start = MAX(*start, time_of(&range->from, origin));
	if (range->to.given)
		end = MIN(end, time_of(&range->to, origin));
	*length = end - MIN(*start, end);
	return *length;
}

static bool has_address(struct addrs addrs, uint64_t wanted)
{
	for (size_t i = 0; i < addrs.len; i++)
		if (addrs.at[i] == wanted)
			return true;
	return false;
}

static bool has_item(struct str list, struct str wanted)
{
	struct str item;

	while (list_next(&list, &item))
		if (str_eq(item, wanted))
			return true;
	return false;
}

bool record_matches(const struct record *rec, struct str key, struct str value)
{
	enum field f = schema_field(rec->type, key);
	union value wanted;

	if (f == F_NONE) {
		const struct extra *extra = record_extra(rec, key);

		return extra && str_eq(extra->value, value);
	}
	if (!record_has(rec, f))
		return false;
	switch (schema_fields[f].kind) {
	case KIND_UINT:
	case KIND_HEX:
		return parse_u64(value, &wanted.u) && wanted.u == record_u64(rec, f);
	case KIND_INT:
		return parse_i64(value, &wanted.i) && wanted.i == record_i64(rec, f);
	case KIND_REAL:
		return parse_real(value, &wanted.real) && wanted.real == record_real(rec, f);
	case KIND_ADDRS:
		return parse_u64(value, &wanted.u) && has_address(record_addrs(rec, f), wanted.u);
	case KIND_LIST:
		return has_item(record_str(rec, f), value);
	default:
		return str_eq(record_str(rec, f), value);
	}
}
