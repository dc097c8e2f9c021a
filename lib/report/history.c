#include "report/history.h"

#include <stdio.h>

#include "report/cells.h"

enum { COMMIT_DIGITS = 10, SPARKS = 32, SPARK_HEIGHTS = 8 };

struct str revision_for_people(const struct history *h, uint32_t revision)
{
	struct str commit =
		revision == NO_REVISION ? STR("-") : h->revisions.items[revision].commit;

	return (struct str){ commit.ptr, MIN(commit.len, COMMIT_DIGITS) };
}

void render_history_title(struct buf *out, const struct history_changes *c)
{
	const struct history *h = c->history;
	size_t counts[VERDICTS] = { 0 };
	struct str first = revision_for_people(h, 0);
	struct str last = revision_for_people(h, (uint32_t)h->revisions.len - 1);

	if (h->revisions.len == 1)
		buf_printf(out, "1 revision, %.*s", STR_ARG(first));
	else
		buf_printf(out, "%zu revisions, from %.*s to %.*s", h->revisions.len,
			   STR_ARG(first), STR_ARG(last));
	vec_for_each(change, &c->all)
		counts[change->verdict]++;
	if (c->all.len)
		render_verdict_counts(out, counts, 0);
	else
		buf_puts(out, ": no changes");
}

static void put_revision(struct sheet *s, const struct history *h, uint32_t revision)
{
	if (revision == NO_REVISION)
		sheet_none(s);
	else
		sheet_text(s, sheet_is_for_people(s) ? revision_for_people(h, revision) :
						       h->revisions.items[revision].commit);
}

static void put_level(struct sheet *s, const struct metric_history *m, double value)
{
	/* More digits than a level is known to are only the dust of logarithms. */
	char rounded[32];

	snprintf(rounded, sizeof(rounded), "%.12g", value);
	render_amount(s, &m->unit, strtod(rounded, NULL));
}

static void put_sides(struct sheet *s, const struct history_change *change)
{
	bool broke = change->verdict == VERDICT_REGRESSION;

	if (change->metric) {
		put_level(s, change->metric, change->before);
		put_level(s, change->metric, change->after);
	} else if (change->verdict == VERDICT_FLAKY) {
		sheet_none(s);
		sheet_none(s);
	} else {
		sheet_text(s, broke ? STR("PASSED") : STR("FAILED"));
		sheet_text(s, broke ? STR("FAILED") : STR("PASSED"));
	}
}

static void put_change(struct sheet *s, const struct history *h,
		       const struct history_change *change)
{
	render_verdict_cell(s, change->verdict);
	sheet_text(s, change->test ? STR("test") : STR("metric"));
	sheet_text(s, change_label(change));
	sheet_name(s, change_name(change));
	put_revision(s, h, change->from);
	put_revision(s, h, change->to);
	put_sides(s, change);
	render_change(s, change->percent);
	if (s->format == FORMAT_TSV)
		return;
	sheet_text(s, change->metric ? change->metric->given_unit : STR(""));
	sheet_text(s, str_from(change->function));
	sheet_text(s, str_from(change->note));
}

static void put_changes(struct sheet *s, const struct history *h,
			const struct history_change *changes, size_t count, size_t limit)
{
	enum { TSV_COLUMNS = 9, RUN_COLUMN = 2, NOTE_COLUMN = 11 };
	bool tests = count && changes->test;
	struct column columns[] = {
		{ "verdict", "Verdict", false },
		{ "kind", NULL, false },
		{ "config", NULL, false },
		{ "name", tests ? "Test" : "Metric", false },
		{ "from", "From", false },
		{ "to", "To", false },
		{ "base", tests ? NULL : "Before", true },
		{ "target", tests ? NULL : "After", true },
		{ "change", tests ? NULL : "Change", true },
		{ "unit", NULL, false },
		{ "function", NULL, false },
		{ "note", NULL, false },
		{ 0 },
	};
	size_t shown = MIN(count, limit);

	if (s->format == FORMAT_TSV)
		columns[TSV_COLUMNS] = (struct column){ 0 };
	for (size_t i = 0; i < shown; i++) {
		if (changes[i].note)
			columns[NOTE_COLUMN].title = "Note";
		if (change_label(&changes[i]).len)
			columns[RUN_COLUMN].title = "Run";
	}
	sheet_heading(s, "%s, the latest first", tests ? "Tests that changed" : "Changes");
	sheet_table(s, "rows", columns);
	for (size_t i = 0; i < shown; i++)
		put_change(s, h, &changes[i]);
	render_rows_left(s, count, shown);
}

/* Each spark is the mean of as many revisions. */
static void put_sparkline(struct sheet *s, const struct metric_history *m)
{
	size_t n = m->points.len, width = MIN(n, SPARKS);
	double means[SPARKS] = { 0 }, least = INFINITY, most = -INFINITY, span;
	char line[3 * SPARKS];

	for (size_t x = 0; x < width; x++) {
		size_t start = x * n / width, end = (x + 1) * n / width;

		for (size_t i = start; i < end; i++)
			means[x] += m->points.items[i].value / (double)(end - start);
		least = fmin(least, means[x]);
		most = fmax(most, means[x]);
	}
	span = fmax(most - least, LEAST_SPAN * fabs(most));
	for (size_t x = 0; x < width; x++) {
		double height = fmax((means[x] - least) / span * SPARK_HEIGHTS, 0);

		/* U+2581 and on are blocks of one to eight eighths. */
		line[3 * x] = '\xe2';
		line[3 * x + 1] = '\x96';
		line[3 * x + 2] = (char)(0x81 + (int)fmin(height, SPARK_HEIGHTS - 1));
	}
	sheet_text(s, (struct str){ line, 3 * width });
}

static void put_overview(struct sheet *s, const struct metric_overview *overview)
{
	const struct metric_history *m = overview->metric;

	sheet_text(s, m->label);
	sheet_name(s, m->name);
	put_sparkline(s, m);
	put_level(s, m, m->points.items[0].value);
	put_level(s, m, vec_last(&m->points).value);
	sheet_text(s, m->given_unit);
	sheet_count(s, m->points.len);
	sheet_count(s, overview->changes);
	sheet_tone(s, TONE_DOUBTFUL);
	if (overview->last_outlier != 0)
		sheet_printf(s, "the last alone is %s; too early to tell",
			     overview->last_outlier > 0 ? "high" : "low");
	else
		sheet_text(s, STR(""));
}

static void put_overviews(struct sheet *s, const struct history_changes *c, size_t limit)
{
	enum { RUN_COLUMN = 0, NOTE_COLUMN = 8 };
	struct column columns[] = {
		{ "config", NULL, false },    { "name", "Metric", false },
		{ NULL, "History", false },   { "first", "First", true },
		{ "last", "Last", true },     { "unit", NULL, false },
		{ "revisions", NULL, false }, { "changes", "Changes", true },
		{ "note", NULL, false },      { 0 },
	};
	size_t shown = MIN(c->overviews.len, limit);

	for (size_t i = 0; i < shown; i++) {
		if (c->overviews.items[i].metric->label.len)
			columns[RUN_COLUMN].title = "Run";
		if (c->overviews.items[i].last_outlier != 0)
			columns[NOTE_COLUMN].title = "Note";
	}
	sheet_heading(s, "Metrics");
	sheet_table(s, "metrics", columns);
	for (size_t i = 0; i < shown; i++)
		put_overview(s, &c->overviews.items[i]);
	render_rows_left(s, c->overviews.len, shown);
}

static void put_for_people(struct sheet *s, const struct history_changes *c, size_t limit)
{
	size_t tests = 0;

	while (tests < c->all.len && c->all.items[tests].test)
		tests++;
	if (c->overviews.len)
		put_overviews(s, c, limit);
	if (tests < c->all.len)
		put_changes(s, c->history, c->all.items + tests, c->all.len - tests, limit);
	if (tests)
		put_changes(s, c->history, c->all.items, tests, limit);
	if (c->always_failing) {
		sheet_paragraph(s);
		sheet_line(s, "%zu %s failed throughout.", c->always_failing,
			   c->always_failing > 1 ? "tests" : "test");
	}
}

struct error *render_history(struct sheet *s, const struct history_changes *c, size_t limit)
{
	struct buf title = { 0 };
	struct error *err;

	if (!sheet_is_for_people(s)) {
		sheet_fact_count(s, "revisions", c->history->revisions.len);
		put_changes(s, c->history, c->all.items, c->all.len, limit);
		put_overviews(s, c, limit);
		return NULL;
	}

	/* A page is read from the top, and a terminal from the bottom. */
	render_history_title(&title, c);
	if (s->format == FORMAT_MARKDOWN)
		sheet_heading(s, "%s", buf_cstr(&title));
	put_for_people(s, c, limit);
	if (s->format == FORMAT_TEXT)
		sheet_heading(s, "%s", buf_cstr(&title));
	err = buf_error(&title);
	buf_release(&title);
	return err;
}
