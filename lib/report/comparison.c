#include "report/comparison.h"

#include <math.h>

enum { FUNCTIONS_SHOWN = 10, SUBTREES_SHOWN = 5, PATHS_SHOWN = 3 };

typedef VEC(const struct finding *) findingvec;

/* The gate is open either way, but nobody should read that as good news. */
static bool is_decided(const struct comparison *c)
{
	vec_for_each(f, &c->findings)
		if (f->gated && f->verdict != VERDICT_INCONCLUSIVE)
			return true;
	return c->tests_compared;
}

void render_outcome(struct buf *out, const struct comparison *c)
{
	size_t counts[VERDICTS] = { [VERDICT_UNCHANGED] = c->tests_compared };
	const char *separator = ": ";

	vec_for_each(f, &c->findings) {
		counts[f->verdict] += f->gated;
		if (f->kind == FINDING_TEST && f->verdict != VERDICT_CONFIG_MISSING &&
		    f->verdict != VERDICT_CONFIG_NEW)
			counts[VERDICT_UNCHANGED]--;
	}
	buf_puts(out, comparison_fails(c) ? "Failed" : is_decided(c) ? "Passed" : "Undecided");
	for (enum verdict v = 0; v < VERDICTS; v++) {
		bool is_noun = v == VERDICT_REGRESSION || v == VERDICT_IMPROVEMENT;

		if (!counts[v])
			continue;
		buf_printf(out, "%s%zu %s%s", separator, counts[v], verdict_names[v],
			   is_noun && counts[v] > 1 ? "s" : "");
		separator = ", ";
	}
}

static void put_verdict(struct sheet *s, const struct finding *f)
{
	static const enum tone tones[VERDICTS] = {
		[VERDICT_REGRESSION] = TONE_BAD,	[VERDICT_MISSING] = TONE_BAD,
		[VERDICT_SKIPPED] = TONE_BAD,		[VERDICT_CONFIG_MISSING] = TONE_BAD,
		[VERDICT_INCONCLUSIVE] = TONE_DOUBTFUL, [VERDICT_IMPROVEMENT] = TONE_GOOD,
	};

	sheet_tone(s, tones[f->verdict]);
	sheet_text(s, str_from(verdict_names[f->verdict]));
}

static void put_sides(struct sheet *s, const struct finding *f)
{
	const struct figures *fig = f->figures;

	for (enum side side = 0; side < SIDES; side++) {
		if (fig)
			sheet_real(s, fig->value[side] / fig->unit.factor, "%s",
				   unit_show(&fig->unit, fig->value[side]).text);
		else if (f->status[side].len)
			sheet_text(s, f->status[side]);
		else
			sheet_none(s);
	}
}

static void put_row(struct sheet *s, const struct comparison *c, const struct finding *f)
{
	static const struct figures none = { .change = NAN, .low = NAN, .high = NAN };
	const struct figures *fig = f->figures ? f->figures : &none;

	put_verdict(s, f);
	sheet_text(s, str_from(finding_kind_names[f->kind]));
	sheet_text(s, f->config);
	sheet_text(s, f->name);
	put_sides(s, f);
	sheet_percent(s, fig->change);
	sheet_percent(s, fig->low);
	sheet_percent(s, fig->high);
	if (s->format == FORMAT_TSV)
		return;
	sheet_text(s, fig->given_unit);
	sheet_count(s, fig->runs[SIDE_BASE]);
	sheet_count(s, fig->runs[SIDE_TARGET]);
	sheet_flag(s, fig->paired);
	sheet_flag(s, finding_fails(c, f));
	sheet_text(s, f->dso);
	sheet_text(s, str_from(f->path));
	sheet_text(s, str_from(f->note));
}

static void write_for_programs(struct sheet *s, const struct comparison *c)
{
	enum { TSV_COLUMNS = 9 };
	static const char *const keys[] = {
		"verdict", "kind",  "config", "name", "base",	   "target",
		"change",  "low",   "high",   "unit", "base_runs", "target_runs",
		"paired",  "fails", "dso",    "path", "note",
	};
	struct column columns[ARRAY_SIZE(keys) + 1] = { 0 };

	for (size_t i = 0; i < (s->format == FORMAT_TSV ? TSV_COLUMNS : ARRAY_SIZE(keys)); i++)
		columns[i].key = keys[i];
	sheet_fact(s, "gate", comparison_fails(c) ? STR("failed") : STR("passed"));
	sheet_fact_count(s, "tests", c->tests_compared);
	sheet_table(s, "rows", columns);
	vec_for_each(f, &c->findings)
		put_row(s, c, f);
	sheet_remarks(s, &c->remarks);
}

static void put_rest(struct sheet *s, size_t count, size_t shown)
{
	sheet_end_table(s);
	if (count > shown)
		sheet_line(s, "%zu more; --limit 0 shows them.", count - shown);
}

/* The tests of one configuration. */
static void put_tests(struct sheet *s, const struct finding *const *tests, size_t count,
		      size_t limit)
{
	struct column columns[] = {
		{ .title = "Verdict" }, { .title = "Base" }, { .title = "Target" },
		{ .title = "Test" },	{ .key = "note" },   { 0 },
	};
	size_t shown = MIN(count, limit);

	for (size_t i = 0; i < shown; i++)
		if (tests[i]->note)
			columns[4].title = "Note";
	sheet_heading(s, "Tests%s%.*s", tests[0]->config.len ? " of " : "",
		      STR_ARG(tests[0]->config));
	if (tests[0]->verdict == VERDICT_CONFIG_MISSING ||
	    tests[0]->verdict == VERDICT_CONFIG_NEW) {
		sheet_line(s, "%s: only the %s has this configuration.",
			   verdict_names[tests[0]->verdict],
			   tests[0]->verdict == VERDICT_CONFIG_NEW ? "target" : "base");
		return;
	}
	sheet_table(s, NULL, columns);
	for (size_t i = 0; i < shown; i++) {
		put_verdict(s, tests[i]);
		put_sides(s, tests[i]);
		sheet_text(s, tests[i]->name);
		sheet_text(s, str_from(tests[i]->note));
	}
	put_rest(s, count, shown);
}

static int compare_by_config(const void *pa, const void *pb)
{
	const struct finding *a = *(void *const *)pa, *b = *(void *const *)pb;
	int order = str_compare(a->config, b->config);

	return order ? order : finding_compare(a, b);
}

static void put_test_groups(struct sheet *s, findingvec *tests, size_t limit)
{
	vec_sort(tests, compare_by_config);
	for (size_t start = 0, end = 0; start < tests->len; start = end) {
		while (end < tests->len &&
		       str_eq(tests->items[end]->config, tests->items[start]->config))
			end++;
		put_tests(s, tests->items + start, end - start, limit);
	}
}

static void put_figures(struct sheet *s, const struct finding *f)
{
	const struct figures *fig = f->figures;

	put_verdict(s, f);
	sheet_text(s, f->config);
	sheet_name(s, f->name);
	put_sides(s, f);
	if (isinf(fig->change))
		sheet_text(s, STR("from 0"));
	else
		sheet_real(s, fig->change, "%+.1f%%", fig->change);
	if (fig->exact)
		sheet_text(s, STR("exact"));
	else
		sheet_real(s, fig->high - fig->low, "%+.1f%% to %+.1f%%", fig->low, fig->high);
	sheet_tone(s, TONE_FAINT);
	if (f->kind != FINDING_METRIC)
		sheet_text(s, f->dso);
	else if (f->gated)
		sheet_text(s, str_from(f->note));
	else
		sheet_text(s, STR("outside --gate"));
}

static void put_figures_heading(struct sheet *s, const struct comparison *c,
				const struct finding *f, bool alike)
{
	const struct figures *fig = f->figures;
	struct str config = alike && f->config.len ? f->config : STR("");
	const char *of = config.len ? " of " : "";

	if (f->kind != FINDING_METRIC)
		sheet_heading(s, "%s %s per run",
			      f->kind == FINDING_FUNCTION ? "Functions that changed: self" :
							    "With their callees: total",
			      c->views[SIDE_TARGET].event->name.len ?
				      c->views[SIDE_TARGET].event->name.ptr :
				      "samples");
	else if (alike && fig->paired && fig->runs[SIDE_BASE] > 1)
		sheet_heading(s, "Metrics%s%.*s: medians of %zu pairs", of, STR_ARG(config),
			      fig->runs[SIDE_BASE]);
	else if (alike && fig->runs[SIDE_BASE] > 1)
		sheet_heading(s, "Metrics%s%.*s: medians of %zu and %zu runs", of, STR_ARG(config),
			      fig->runs[SIDE_BASE], fig->runs[SIDE_TARGET]);
	else
		sheet_heading(s, "Metrics%s%.*s", of, STR_ARG(config));
}

static void put_figures_table(struct sheet *s, const struct comparison *c, const findingvec *rows,
			      size_t limit, bool one_config)
{
	bool is_metric = rows->items[0]->kind == FINDING_METRIC;
	struct column columns[] = {
		{ .title = "Verdict" },
		{ "config", one_config ? NULL : "Run", false },
		{ .title = is_metric ? "Metric" : "Function" },
		{ .title = "Base", .right = true },
		{ .title = "Target", .right = true },
		{ .title = "Change", .right = true },
		{ .title = "Interval", .right = true },
		{ "note", is_metric ? NULL : "Library", false },
		{ 0 },
	};
	size_t shown = MIN(rows->len, limit);

	for (size_t i = 0; is_metric && i < shown; i++)
		if (rows->items[i]->note || !rows->items[i]->gated)
			columns[7].title = "Note";
	put_figures_heading(s, c, rows->items[0], one_config);
	sheet_table(s, NULL, columns);
	for (size_t i = 0; i < shown; i++)
		put_figures(s, rows->items[i]);
	put_rest(s, rows->len, shown);
}

static void put_paths(struct sheet *s, const findingvec *rows)
{
	sheet_paragraph(s);
	for (size_t i = 0; i < MIN(rows->len, PATHS_SHOWN) && rows->items[i]->path; i++)
		sheet_line(s, "%s more per run in %s",
			   unit_show(&rows->items[i]->figures->unit, rows->items[i]->badness).text,
			   rows->items[i]->path);
}

static bool is_news(const struct finding *f)
{
	return f->kind == FINDING_TEST || f->kind == FINDING_METRIC ||
	       (!f->repeats &&
		(f->verdict == VERDICT_REGRESSION || f->verdict == VERDICT_IMPROVEMENT));
}

static bool has_one_config(const struct comparison *c)
{
	vec_for_each(f, &c->findings)
		if (f->figures && !str_eq(f->config, vec_last(&c->findings).config))
			return false;
	return true;
}

/* The function that gained the most time, if a metric regressed and none is to blame for sure. */
static void put_best_guess(struct sheet *s, const struct comparison *c)
{
	const struct finding *guess = NULL;
	bool regressed = false;

	vec_for_each(f, &c->findings) {
		regressed |= f->kind == FINDING_METRIC && f->verdict == VERDICT_REGRESSION;
		if (f->kind == FINDING_FUNCTION && !guess)
			guess = f;
	}
	if (!regressed || !guess || guess->verdict != VERDICT_INCONCLUSIVE || guess->badness <= 0)
		return;
	sheet_paragraph(s);
	sheet_line(s,
		   "No function got slower beyond the noise; the likeliest is %.*s, by %s per run.",
		   STR_ARG(guess->name), unit_show(&guess->figures->unit, guess->badness).text);
}

static struct error *put_kind(struct sheet *s, const struct comparison *c, enum finding_kind kind,
			      size_t limit, findingvec *rows)
{
	rows->len = 0;
	vec_for_each(f, &c->findings)
		if (f->kind == kind && is_news(f) && !vec_push(rows, f))
			return error_nomem();
	if (limit && kind >= FINDING_FUNCTION)
		limit = MIN(limit, kind == FINDING_FUNCTION ? FUNCTIONS_SHOWN : SUBTREES_SHOWN);
	if (kind == FINDING_TEST)
		put_test_groups(s, rows, limit ? limit : SIZE_MAX);
	else if (rows->len)
		put_figures_table(s, c, rows, limit ? limit : SIZE_MAX, has_one_config(c));
	if (kind == FINDING_FUNCTION) {
		put_paths(s, rows);
		put_best_guess(s, c);
	}
	return NULL;
}

static enum tone tone_of_outcome(const struct comparison *c)
{
	if (comparison_fails(c))
		return TONE_BAD;
	vec_for_each(f, &c->findings)
		if (f->gated && f->verdict <= VERDICT_INCONCLUSIVE)
			return TONE_DOUBTFUL;
	return is_decided(c) ? TONE_GOOD : TONE_DOUBTFUL;
}

struct error *render_verdict(struct sheet *s, const struct comparison *c)
{
	bool has_figures = c->findings.len && vec_last(&c->findings).figures;
	struct buf text = { 0 };
	struct error *err;

	render_outcome(&text, c);
	if (has_figures)
		buf_printf(&text, " (threshold %g%%, confidence %g%%)", c->gate->threshold,
			   c->gate->confidence);
	sheet_tone(s, tone_of_outcome(c));
	sheet_heading(s, "%s", buf_cstr(&text));
	sheet_remarks(s, &c->remarks);
	err = buf_error(&text);
	buf_release(&text);
	return err;
}

struct error *render_comparison(struct sheet *s, const struct comparison *c, size_t limit)
{
	findingvec rows = { 0 };
	struct error *err = NULL;

	if (!sheet_is_for_people(s)) {
		write_for_programs(s, c);
		return NULL;
	}
	for (enum finding_kind kind = 0; !err && kind < FINDING_KINDS; kind++)
		err = put_kind(s, c, kind, limit, &rows);
	vec_release(&rows);
	return err;
}
