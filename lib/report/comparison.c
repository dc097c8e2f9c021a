#include "report/comparison.h"

#include <stdio.h>

#include "report/cells.h"

enum { FUNCTIONS_SHOWN = 10, SUBTREES_SHOWN = 5, PATHS_SHOWN = 3 };

typedef VEC(const struct finding *) findingvec;

void render_outcome(struct buf *out, const struct comparison *c)
{
	static const char *const words[] = { "Passed", "Failed", "Undecided" };
	size_t counts[VERDICTS] = { [VERDICT_UNCHANGED] = c->tests_compared };
	size_t born_failing = 0;

	vec_for_each(f, &c->findings) {
		counts[f->verdict] += f->gated;
		born_failing += f->born_failing;
		if (f->kind == FINDING_TEST && f->verdict != VERDICT_CONFIG_MISSING &&
		    f->verdict != VERDICT_CONFIG_NEW)
			counts[VERDICT_UNCHANGED]--;
	}
	buf_puts(out, words[c->outcome]);
	render_verdict_counts(out, counts, born_failing);
}

static void put_sides(struct sheet *s, const struct finding *f)
{
	const struct figures *fig = f->figures;

	for (enum side side = 0; side < SIDES; side++) {
		if (fig)
			render_amount(s, &fig->unit, fig->value[side]);
		else if (f->status[side].len)
			sheet_text(s, f->status[side]);
		else
			sheet_none(s);
	}
}

static void put_row(struct sheet *s, const struct comparison *c, const struct finding *f)
{
	static const struct figures none = {
		.change = NAN, .low = NAN, .high = NAN, .threshold = NAN, .detectable = NAN
	};
	const struct figures *fig = f->figures ? f->figures : &none;

	render_verdict_cell(s, f->verdict);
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
	sheet_percent(s, fig->threshold);
	sheet_percent(s, fig->detectable);
}

static void put_geomeans(struct sheet *s, const struct comparison *c)
{
	static const struct column columns[] = {
		{ "name", "Metric", false },
		{ "benchmarks", "Benchmarks", true },
		{ "base", "Base", true },
		{ "target", "Target", true },
		{ "change", "Change", true },
		{ "unit", NULL, false },
		{ 0 },
	};

	if (sheet_is_for_people(s) && !c->geomeans.len)
		return;
	sheet_heading(s, "Geometric means");
	sheet_table(s, "geomeans", columns);
	vec_for_each(g, &c->geomeans) {
		double base = g->value[SIDE_BASE], target = g->value[SIDE_TARGET];

		sheet_text(s, g->name.len ? g->name : STR("*"));
		sheet_count(s, g->count);
		render_amount(s, &g->like->unit, base);
		render_amount(s, &g->like->unit, target);
		render_change(s, percent_of(target - base, base));
		sheet_text(s, g->like->given_unit);
	}
	sheet_end_table(s);
}

static void write_for_programs(struct sheet *s, const struct comparison *c)
{
	enum { TSV_COLUMNS = 9 };
	static const char *const outcomes[] = { "passed", "failed", "undecided" };
	static const char *const keys[] = {
		"verdict", "kind", "config", "name",	  "base",	 "target", "change",
		"low",	   "high", "unit",   "base_runs", "target_runs", "paired", "fails",
		"dso",	   "path", "note",   "threshold", "detectable",
	};
	struct column columns[ARRAY_SIZE(keys) + 1] = { 0 };

	for (size_t i = 0; i < (s->format == FORMAT_TSV ? TSV_COLUMNS : ARRAY_SIZE(keys)); i++)
		columns[i].key = keys[i];
	sheet_fact(s, "gate", str_from(outcomes[c->outcome]));
	sheet_fact_percent(s, "detectable", c->sensitivity.most);
	sheet_fact_count(s, "tests", c->tests_compared);
	sheet_table(s, "rows", columns);
	vec_for_each(f, &c->findings)
		put_row(s, c, f);
	put_geomeans(s, c);
	sheet_remarks(s, &c->remarks);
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
		render_verdict_cell(s, tests[i]->verdict);
		put_sides(s, tests[i]);
		sheet_text(s, tests[i]->name);
		sheet_text(s, str_from(tests[i]->note));
	}
	render_rows_left(s, count, shown);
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

	render_verdict_cell(s, f->verdict);
	sheet_text(s, f->config);
	sheet_name(s, f->name);
	put_sides(s, f);
	if (fig->basis == BASIS_EXACT && fabs(fig->change) < 1)
		sheet_printf(s, "%+.2f%%", fig->change);
	else
		render_change(s, fig->change);
	if (fig->basis == BASIS_EXACT && !isnan(fig->low))
		sheet_text(s, STR("exact"));
	else
		render_interval(s, fig->low, fig->high);
	sheet_tone(s, TONE_FAINT);
	if (f->kind > FINDING_METRIC)
		sheet_text(s, f->dso);
	else if (f->gated)
		sheet_text(s, str_from(f->note));
	else
		sheet_text(s, STR("outside --gate"));
}

static void put_metrics_heading(struct sheet *s, const struct figures *fig, struct str config,
				bool alike)
{
	const size_t *runs = fig->runs, *batches = fig->batches;
	struct buf text = { 0 };

	buf_printf(&text, "Metrics%s%.*s", config.len ? " of " : "", STR_ARG(config));
	if (alike && runs[SIDE_BASE] > 1 && fig->paired)
		buf_printf(&text, ": medians of %zu pairs", runs[SIDE_BASE]);
	else if (alike && runs[SIDE_BASE] > 1)
		buf_printf(&text, ": medians of %zu and %zu runs", runs[SIDE_BASE],
			   runs[SIDE_TARGET]);
	if (alike && batches[SIDE_BASE] + batches[SIDE_TARGET] > SIDES)
		buf_printf(&text, " in %zu and %zu batches", batches[SIDE_BASE],
			   batches[SIDE_TARGET]);
	if (fig->revisions)
		buf_printf(&text, ", the base with %zu earlier revisions", fig->revisions);
	sheet_heading(s, "%s", buf_cstr(&text));
	buf_release(&text);
}

static void put_figures_heading(struct sheet *s, const struct comparison *c,
				const struct finding *f, bool alike)
{
	const struct sampled_event *event = c->views[SIDE_TARGET].event;

	if (f->kind == FINDING_CEILING)
		sheet_heading(s, "Ceilings");
	else if (f->kind == FINDING_METRIC)
		put_metrics_heading(s, f->figures, alike ? f->config : STR(""), alike);
	else
		sheet_heading(s, "%s %s per run",
			      f->kind == FINDING_FUNCTION ? "Functions that changed: self" :
							    "With their callees: total",
			      event->name.len ? event->name.ptr : "samples");
}

static void put_figures_table(struct sheet *s, const struct comparison *c, const findingvec *rows,
			      size_t limit, bool one_config)
{
	bool is_metric = rows->items[0]->kind <= FINDING_METRIC;
	bool is_ceiling = rows->items[0]->kind == FINDING_CEILING;
	struct column columns[] = {
		{ .title = "Verdict" },
		{ "config", one_config ? NULL : "Run", false },
		{ .title = is_metric ? "Metric" : "Function" },
		{ .title = is_ceiling ? "Ceiling" : "Base", .right = true },
		{ .title = "Target", .right = true },
		{ .title = is_ceiling ? "Excess" : "Change", .right = true },
		{ "interval", is_ceiling ? NULL : "Interval", true },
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
	render_rows_left(s, rows->len, shown);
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
	return f->kind <= FINDING_METRIC || (!f->repeats && (f->verdict == VERDICT_REGRESSION ||
							     f->verdict == VERDICT_IMPROVEMENT));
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
	if (limit != ALL_ROWS && kind >= FINDING_FUNCTION)
		limit = MIN(limit, kind == FINDING_FUNCTION ? FUNCTIONS_SHOWN : SUBTREES_SHOWN);
	if (kind == FINDING_TEST)
		put_test_groups(s, rows, limit);
	else if (rows->len)
		put_figures_table(s, c, rows, limit, has_one_config(c));
	if (kind == FINDING_METRIC)
		put_geomeans(s, c);
	if (kind == FINDING_FUNCTION) {
		put_paths(s, rows);
		put_best_guess(s, c);
	}
	return NULL;
}

static enum tone tone_of_outcome(const struct comparison *c)
{
	if (c->outcome != GATE_PASSED)
		return c->outcome == GATE_FAILED ? TONE_BAD : TONE_DOUBTFUL;
	vec_for_each(f, &c->findings)
		if (f->gated && f->verdict < VERDICT_INCONCLUSIVE)
			return TONE_DOUBTFUL;
	return TONE_GOOD;
}

/* "4.2%", or "2.8 times". */
static struct amount show_slowdown(double percent)
{
	double times = ceil(10 + percent / 10) / 10;
	struct amount a;

	if (percent < 100)
		snprintf(a.text, sizeof(a.text), "%.2g%%", fmin(percent, 99));
	else
		snprintf(a.text, sizeof(a.text), "%.15g times", times < 100 ? times : ceil(times));
	return a;
}

static void put_sensitivity(struct sheet *s, const struct sensitivity *could)
{
	struct amount median = show_slowdown(could->median), most = show_slowdown(could->most);

	if (!isnan(could->in_cpu_time))
		sheet_line(s, "It would have caught a slowdown of %s in %s, or of %s in CPU time.",
			   most.text, could->name.ptr, show_slowdown(could->in_cpu_time).text);
	else if (could->metrics == 1)
		sheet_line(s, "It would have caught a slowdown of %s in %s.", most.text,
			   could->name.ptr);
	else if (!strcmp(median.text, most.text))
		sheet_line(s, "It would have caught a slowdown of %s in any of %zu metrics.",
			   most.text, could->metrics);
	else
		sheet_line(
			s,
			"It would have caught a slowdown of %s in half of %zu metrics, and of %s in any.",
			median.text, could->metrics, most.text);
}

struct error *render_verdict(struct sheet *s, const struct comparison *c)
{
	struct buf text = { 0 };
	struct error *err;

	render_outcome(&text, c);
	if (c->sensitivity.metrics)
		buf_printf(&text, " (threshold %g%%, confidence %g%%)", c->threshold,
			   c->gate->confidence);
	sheet_tone(s, tone_of_outcome(c));
	sheet_heading(s, "%s", buf_cstr(&text));
	sheet_remarks(s, &c->remarks);
	if (c->sensitivity.metrics) {
		sheet_paragraph(s);
		put_sensitivity(s, &c->sensitivity);
	}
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
