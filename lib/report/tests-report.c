#include "report/tests-report.h"

#include <inttypes.h>

#include "formats/oeqa-names.h"

/* A suite on one machine, added up over the images and runs that have it. */
struct suite_row {
	struct str family, machine, libc, name;
	struct test_tally tally;
	uint64_t duration;
	bool has_duration, timeout;
};

typedef VEC(struct suite_row) suite_rows;

static void text_or_none(struct sheet *s, struct str text)
{
	if (text.len)
		sheet_text(s, text);
	else
		sheet_none(s);
}

static void put_share(struct sheet *s, uint64_t count, uint64_t total, enum tone tone)
{
	if (!sheet_is_for_people(s)) {
		sheet_count(s, count);
		return;
	}
	sheet_tone(s, count ? tone : TONE_PLAIN);
	sheet_printf(s, "%" PRIu64 " (%.0f%%)", count,
		     total ? 100.0 * (double)count / (double)total : 0);
}

static void put_shares(struct sheet *s, struct test_tally t)
{
	put_share(s, t.passed, test_tally_total(t), TONE_PLAIN);
	put_share(s, t.failed, test_tally_total(t), TONE_BAD);
	put_share(s, t.skipped, test_tally_total(t), TONE_PLAIN);
}

static void render_runs(struct sheet *s, const runvec *runs)
{
	static const struct column columns[] = {
		{ "series", "Test Series", false }, { "id", "ID", false },
		{ "passed", "Passed", true },	    { "failed", "Failed", true },
		{ "skipped", "Skipped", true },	    { 0 },
	};
	struct test_tally total = { 0 };

	sheet_heading(s, "Test results");
	sheet_table(s, "test_runs", columns);
	vec_for_each(run, runs) {
		text_or_none(s, (*run)->series);
		text_or_none(s, (*run)->id);
		put_shares(s, (*run)->tests.tally);
		test_tally_add(&total, (*run)->tests.tally);
	}
	if (sheet_is_for_people(s) && runs->len > 1) {
		sheet_text(s, STR("Total"));
		sheet_printf(s, "%zu runs", runs->len);
		put_shares(s, total);
	}
}

static int compare_groups(const struct suite_row *a, const struct suite_row *b)
{
	int order = str_compare(b->family, a->family);

	order = order ? order : str_compare(a->libc, b->libc);
	return order ? order : str_compare(a->machine, b->machine);
}

static int compare_suites(const void *left, const void *right)
{
	const struct suite_row *a = left, *b = right;
	int order = compare_groups(a, b);

	return order ? order : str_compare(a->name, b->name);
}

static struct error *list_suites(const struct run *run, suite_rows *rows)
{
	for (size_t i = 0; i < strmap_len(&run->tests.suites); i++) {
		const struct test_suite *suite = tests_suite(&run->tests, i);
		struct suite_row row = {
			.family = oeqa_family(suite->name),
			.machine = config_setting(run->config, "MACHINE"),
			.libc = config_setting(run->config, "TCLIBC"),
			.tally = suite->tally,
			.duration = suite->duration,
			.has_duration = suite->has_duration,
			.timeout = suite->timeout,
		};

		row.name = str_skip(suite->name, row.family.len ? row.family.len + 1 : 0);
		if (!vec_push(rows, row))
			return error_nomem();
	}
	return NULL;
}

static void add_up_suites(suite_rows *rows)
{
	size_t kept = 0;

	vec_sort(rows, compare_suites);
	vec_for_each(row, rows) {
		struct suite_row *last = kept ? &rows->items[kept - 1] : NULL;

		if (!last || compare_suites(last, row)) {
			rows->items[kept++] = *row;
			continue;
		}
		test_tally_add(&last->tally, row->tally);
		last->duration += row->duration;
		last->has_duration |= row->has_duration;
		last->timeout |= row->timeout;
	}
	rows->len = kept;
}

static void head_suites(struct sheet *s, const struct suite_row *row)
{
	struct str family = row->family;

	family.len -= str_ends(family, "result") ? strlen("result") : 0;
	sheet_heading(s, "%.*s%s%s%s%s%s%s", STR_ARG(family), family.len ? " suites" : "Suites",
		      row->machine.len ? " on " : "", row->machine.ptr, row->libc.len ? " (" : "",
		      row->libc.ptr, row->libc.len ? ")" : "");
}

static void put_suite(struct sheet *s, const struct suite_row *row)
{
	double seconds = (double)row->duration / (double)NSEC_PER_SEC;

	text_or_none(s, row->family);
	text_or_none(s, row->machine);
	text_or_none(s, row->libc);
	sheet_text(s, row->name);
	sheet_count(s, row->tally.passed);
	sheet_tone(s, row->tally.failed ? TONE_BAD : TONE_PLAIN);
	sheet_count(s, row->tally.failed);
	sheet_count(s, row->tally.skipped);
	sheet_tone(s, row->timeout ? TONE_BAD : TONE_PLAIN);
	if (row->has_duration)
		sheet_real(s, seconds, "%.10g%s", seconds, row->timeout ? " T" : "");
	else if (row->timeout && sheet_is_for_people(s))
		sheet_text(s, STR("- T"));
	else
		sheet_none(s);
	sheet_count(s, row->timeout);
}

/* People get a table for each machine, and programs one for all. */
static void render_suites(struct sheet *s, const suite_rows *rows)
{
	static const struct column columns[] = {
		{ "family", NULL, false },	{ "machine", NULL, false },
		{ "libc", NULL, false },	{ "suite", "Suite", false },
		{ "passed", "Passed", true },	{ "failed", "Failed", true },
		{ "skipped", "Skipped", true }, { "seconds", "Time(s)", true },
		{ "timeout", NULL, false },	{ 0 },
	};

	vec_for_each(row, rows) {
		if (row == rows->items ||
		    (sheet_is_for_people(s) && compare_groups(row - 1, row))) {
			head_suites(s, row);
			sheet_table(s, "test_suites", columns);
		}
		put_suite(s, row);
	}
}

static const struct column test_columns[] = {
	{ "status", "Status", false }, { "id", NULL, false }, { "name", "Test", false }, { 0 }
};

static void put_test(struct sheet *s, const struct run *run, struct str status, struct str name)
{
	sheet_tone(s, TONE_BAD);
	sheet_text(s, status);
	text_or_none(s, run->id);
	sheet_text(s, name);
}

static bool has_mishap(const struct run *run)
{
	for (size_t i = 0; i < strmap_len(&run->tests.suites); i++)
		if (suite_mishap(tests_suite(&run->tests, i)).len)
			return true;
	return false;
}

static void render_failures(struct sheet *s, const runvec *runs)
{
	bool any = false;

	if (!sheet_is_for_people(s))
		sheet_table(s, "test_failures", test_columns);
	vec_for_each(it, runs) {
		const struct run *run = *it;

		if (!run->tests.kept.len && !has_mishap(run))
			continue;
		any = true;
		if (sheet_is_for_people(s)) {
			sheet_heading(s, "Failed%s%s", run->id.len ? " in " : "", run->id.ptr);
			sheet_table(s, "test_failures", test_columns);
		}
		for (size_t i = 0; i < strmap_len(&run->tests.suites); i++) {
			const struct test_suite *suite = tests_suite(&run->tests, i);

			if (suite_mishap(suite).len)
				put_test(s, run, suite_mishap(suite), suite->name);
		}
		vec_for_each(test, &run->tests.kept)
			put_test(s, run, test->result->status, test_reported(test));
	}
	if (!any)
		sheet_line(s, "There were no test failures.");
}

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = *(const struct run *const *)left;
	const struct run *b = *(const struct run *const *)right;
	int order = str_compare(a->series, b->series);

	order = order ? order : str_compare(a->id, b->id);
	return order ? order : COMPARE(a->index, b->index);
}

struct error *render_tests(struct sheet *s, const struct measured *m)
{
	suite_rows suites = { 0 };
	runvec runs = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < m->tested.len; i++)
		err = vec_push(&runs, m->tested.items[i]) ?
			      list_suites(m->tested.items[i], &suites) :
			      error_nomem();
	if (!err) {
		vec_sort(&runs, compare_runs);
		add_up_suites(&suites);
		render_runs(s, &runs);
		render_suites(s, &suites);
		render_failures(s, &runs);
	}
	vec_release(&suites);
	vec_release(&runs);
	return err;
}

void render_one_test(struct sheet *s, const struct measured *m)
{
	static const struct column columns[] = {
		{ "status", "Status", false }, { "id", "ID", false }, { "log", NULL, false }, { 0 }
	};

	sheet_heading(s, "%s", m->test_filter.only);
	sheet_table(s, "test", columns);
	vec_for_each(run, &m->tested) {
		vec_for_each(test, &(*run)->tests.kept) {
			sheet_text(s, test->result->status);
			text_or_none(s, (*run)->id);
			text_or_none(s, test->result->log);
		}
	}
	vec_for_each(run, &m->tested) {
		vec_for_each(test, &(*run)->tests.kept) {
			struct str log = test->result->log, line;

			if (log.len)
				sheet_heading(s, "Log in %s", (*run)->id.ptr);
			while (str_line(&log, &line))
				sheet_line(s, "%.*s", STR_ARG(line));
		}
	}
}
