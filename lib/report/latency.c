#include "report/latency.h"

#include <inttypes.h>

#include "report/cells.h"

/* Functions that get a histogram and their slowest calls. */
enum { DETAILED_MAX = 5 };

enum { BAR_WIDTH = 40, BUCKETS = 65 };

typedef VEC(const struct function_latency *) latency_list;

static struct amount show_time(uint64_t ns)
{
	struct unit unit = unit_parse(STR("ns"));

	return unit_show(&unit, (double)ns);
}

static void put_time(struct sheet *s, uint64_t ns)
{
	if (sheet_is_for_people(s))
		sheet_printf(s, "%s", show_time(ns).text);
	else
		sheet_count(s, ns);
}

static void put_function(struct sheet *s, const struct function_latency *f)
{
	static const unsigned percents[] = { 50, 90, 99, 100 };

	sheet_name(s, f->name);
	sheet_count(s, f->durations.len);
	put_time(s, f->total);
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++) {
		if (f->durations.len)
			put_time(s, latency_percentile(f->durations.items, f->durations.len,
						       percents[i]));
		else
			sheet_none(s);
	}
	sheet_count(s, f->unknown);
}

static void put_functions(struct sheet *s, const latency_list *functions)
{
	bool any_unknown = false;

	vec_for_each(f, functions)
		any_unknown |= (*f)->unknown > 0;

	const struct column columns[] = {
		{ "name", "Function", false },
		{ "calls", "Calls", true },
		{ "total", "Total", true },
		{ "p50", "p50", true },
		{ "p90", "p90", true },
		{ "p99", "p99", true },
		{ "max", "Max", true },
		{ s->format == FORMAT_TSV ? NULL : "unknown",
		  any_unknown || !sheet_is_for_people(s) ? "Unknown" : NULL, true },
		{ 0 },
	};

	sheet_table(s, "latency", columns);
	vec_for_each(f, functions)
		put_function(s, *f);
}

/* Bucket N has the durations below 2^N that no earlier one has. */
static unsigned bucket_of(uint64_t duration)
{
	return duration ? 64 - (unsigned)__builtin_clzll(duration) : 0;
}

/* People are spared all but the first of a row of empty buckets. */
static void put_histogram(struct sheet *s, const struct function_latency *f)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";
	unsigned first = bucket_of(f->durations.items[0]),
		 last = bucket_of(vec_last(&f->durations));
	uint64_t counts[BUCKETS] = { 0 }, most = 1;

	vec_for_each(duration, &f->durations) {
		uint64_t count = ++counts[bucket_of(*duration)];

		most = MAX(most, count);
	}
	for (unsigned i = first; i <= last; i++) {
		uint64_t from = i ? UINT64_C(1) << (i - 1) : 0;

		if (sheet_is_for_people(s) && !counts[i] && !counts[i - 1])
			continue;
		sheet_name(s, i == first || !sheet_is_for_people(s) ? f->name : STR(""));
		put_time(s, from);
		put_time(s, i < BUCKETS - 1 ? UINT64_C(1) << i : UINT64_MAX);
		sheet_count(s, counts[i]);
		sheet_printf(s, "%.*s", (int)((counts[i] * BAR_WIDTH + most - 1) / most), bar);
	}
}

static void put_histograms(struct sheet *s, const latency_list *functions)
{
	static const struct column columns[] = {
		{ "name", "Function", false }, { "from", "From", true },
		{ "below", "Below", true },    { "calls", "Calls", true },
		{ NULL, "Histogram", false },  { 0 },
	};

	sheet_table(s, "latency_histogram", columns);
	vec_for_each(f, functions)
		put_histogram(s, *f);
}

/* People see the call once, above its further causes. */
static void put_cause(struct sheet *s, const struct function_latency *f,
		      const struct slow_call *call, const struct call_cause *cause)
{
	if (cause > call->causes && sheet_is_for_people(s)) {
		for (int i = 0; i < 4; i++)
			sheet_text(s, STR(""));
	} else {
		sheet_name(s, f->name);
		put_time(s, call->duration);
		put_time(s, call->start);
		sheet_printf(s, "%" PRId64, call->tid);
	}
	if (cause->what) {
		put_time(s, cause->time);
		sheet_text(s, str_from(cause->what));
	} else {
		sheet_none(s);
		sheet_none(s);
	}
}

static void put_slow_call(struct sheet *s, const struct function_latency *f,
			  const struct slow_call *call)
{
	enum { LEAST_SHARE = 50 };

	put_cause(s, f, call, &call->causes[0]);
	for (size_t i = 1; i < CAUSES_KEPT && call->causes[i].time > call->duration / LEAST_SHARE;
	     i++)
		put_cause(s, f, call, &call->causes[i]);
}

static void put_slowest(struct sheet *s, const latency_list *functions)
{
	static const struct column columns[] = {
		{ "name", "Slowest calls", false },
		{ "duration", "Took", true },
		{ "start", "At", true },
		{ "tid", "TID", true },
		{ "time", "Of which", true },
		{ "cause", "Was", false },
		{ 0 },
	};

	sheet_table(s, "slowest_calls", columns);
	vec_for_each(f, functions)
		for (size_t i = 0; i < SLOWEST_KEPT && (*f)->slowest[i].duration; i++)
			put_slow_call(s, *f, &(*f)->slowest[i]);
}

static int compare_totals(const void *a, const void *b)
{
	const struct function_latency *const *x = a, *const *y = b;

	if ((*x)->total != (*y)->total)
		return COMPARE((*y)->total, (*x)->total);
	if (!(*x)->durations.len != !(*y)->durations.len)
		return (*x)->durations.len ? -1 : 1;
	return str_compare((*x)->name, (*y)->name);
}

struct error *render_latency(struct sheet *s, const struct latency *l, size_t limit)
{
	latency_list functions = { 0 };

	if (!strmap_len(&l->functions))
		return error_of(ERROR_NEGATIVE,
				"no call was timed; capture with pcapture --latency, as root");
	if (!vec_reserve(&functions, strmap_len(&l->functions)))
		return error_nomem();
	for (size_t i = 0; i < strmap_len(&l->functions); i++)
		functions.items[functions.len++] = latency_at(l, i);
	latency_sort(l);
	vec_sort(&functions, compare_totals);
	functions.len = MIN(functions.len, limit);
	put_functions(s, &functions);
	render_rows_left(s, strmap_len(&l->functions), functions.len);

	functions.len = MIN(functions.len, DETAILED_MAX);
	while (functions.len && !vec_last(&functions)->durations.len)
		functions.len--;
	if (functions.len) {
		put_histograms(s, &functions);
		put_slowest(s, &functions);
	}
	vec_release(&functions);
	return NULL;
}
