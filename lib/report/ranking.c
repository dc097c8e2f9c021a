#include "report/ranking.h"

#include <math.h>

#include "compare/ranking.h"
#include "report/cells.h"

static const struct column columns[] = {
	{ "rank", "Rank", true },	 { "config", "Run", false },
	{ "name", NULL, false },	 { "value", "Median", true },
	{ "change", "Change", true },	 { "low", NULL, false },
	{ "high", NULL, false },	 { NULL, "Interval", true },
	{ "verdict", "Verdict", false }, { 0 },
};

static void put_variant(struct sheet *s, const struct ranked_variant *v)
{
	static const char *const verdicts[] = { [TREND_UNKNOWN] = "inconclusive",
						[TREND_WORSE] = "worse",
						[TREND_BETTER] = "inconclusive",
						[TREND_SAME] = "same" };
	const struct series *series = v->series;
	bool is_best = v->rank == 1;

	sheet_count(s, v->rank);
	sheet_text(s, series->config->label);
	sheet_text(s, series->name);
	render_amount(s, &series->unit, v->median);
	render_change(s, is_best && sheet_is_for_people(s) ? NAN : v->change.value);
	sheet_percent(s, v->change.low);
	sheet_percent(s, v->change.high);
	render_interval(s, is_best ? NAN : v->change.low, v->change.high);
	sheet_tone(s, is_best ? TONE_GOOD : TONE_PLAIN);
	sheet_text(s, str_from(is_best ? "best" : verdicts[v->trend]));
}

struct error *render_ranking(struct sheet *s, const struct measured *m, bool asked_for)
{
	struct ranking r = { 0 };
	struct error *err = ranking_find(&r, m);

	if (!sheet_is_for_people(s) && (r.rows.len || asked_for))
		sheet_table(s, "variants", columns);
	else if (!r.rows.len && asked_for)
		sheet_line(s, "There are no variants; pcapture --vary makes them.");
	vec_for_each(v, &r.rows) {
		if (v->rank == 1 && sheet_is_for_people(s)) {
			sheet_heading(s, "Variants of %s, by %s", v->series->config->name.ptr,
				      v->series->name.ptr);
			sheet_table(s, "variants", columns);
		}
		put_variant(s, v);
	}
	sheet_end_table(s);
	ranking_release(&r);
	return err;
}
