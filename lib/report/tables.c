#include "report/tables.h"

#include "report/comparison.h"
#include "report/history.h"
#include "report/latency.h"
#include "report/profile.h"
#include "report/ranking.h"
#include "report/tests-report.h"
#include "report/tree.h"

enum { PROFILE_ROWS = 25, TREE_ROWS = 50 };

static struct error *put_tests(struct sheet *s, const struct measured *m)
{
	if (!m->test_filter.only && !m->tested.len && sheet_is_for_people(s)) {
		sheet_line(s, "There are no tests in these results.");
		return NULL;
	}
	if (!m->test_filter.only)
		return render_tests(s, m);
	vec_for_each(run, &m->tested) {
		if ((*run)->tests.kept.len) {
			render_one_test(s, m);
			return NULL;
		}
	}
	return error_of(ERROR_NEGATIVE, "no run has a test called '%s'", m->test_filter.only);
}

struct error *render_results(struct sheet *s, const struct report *r)
{
	if (report_wants(r, SECTION_METRICS, metrics_len(&r->measured.metrics) && !r->view.subject))
		TRY(render_metrics(s, &r->measured));
	if (report_wants(r, SECTION_VARIANTS, !r->view.subject))
		TRY(render_ranking(s, &r->measured, r->section == SECTION_VARIANTS));
	if (report_wants(r, SECTION_LATENCY,
			 strmap_len(&r->measured.latency.functions) && !r->view.subject))
		TRY(render_latency(s, &r->measured.latency, destination_rows(r->to, PROFILE_ROWS)));
	if (report_wants(r, SECTION_TESTS, r->measured.tested.len))
		TRY(put_tests(s, &r->measured));
	return NULL;
}

static struct error *put_tree(struct sheet *s, const struct destination *to,
			      struct tree_request tree)
{
	tree.reverse = to->reverse;
	tree.pruned = to->limit == LIMIT_UNSET;
	tree.limit = destination_rows(to, TREE_ROWS);
	return render_tree(s, &tree);
}

static struct error *put_profile(struct sheet *s, const struct report *r)
{
	struct callpaths paths = { 0 };
	struct error *err;

	render_profile_heading(s, &r->view);
	if (!r->to->tree)
		return render_hotspots(s, &r->view, destination_rows(r->to, PROFILE_ROWS));
	err = callpaths_add_view(&paths, &r->view);
	if (!err)
		err = put_tree(s, r->to,
			       (struct tree_request){ .paths = &paths, .view = &r->view });
	callpaths_release(&paths);
	return err;
}

static struct error *put_additions(struct sheet *s, const struct destination *to,
				   const struct comparison *c)
{
	if (!c->paths.all.len)
		return error_new("--tree needs samples on both sides");
	sheet_heading(s, "What the target adds to a run");
	return put_tree(s, to,
			(struct tree_request){ &c->paths, &c->views[SIDE_TARGET], .added = true });
}

/* TSV has room for one table: that asked for, or the first with something in it. */
static struct error *put_sections(struct sheet *s, const struct report *r)
{
	bool has_metrics = metrics_len(&r->measured.metrics) > 0;
	bool has_profile = r->view.event && (r->view.event->total.samples || !has_metrics ||
					     s->format != FORMAT_TSV);

	if (report_wants(r, SECTION_PROFILE, has_profile))
		TRY(put_profile(s, r));
	TRY(render_results(s, r));
	if (report_shows_quality(r))
		render_quality(s, &r->quality);
	return NULL;
}

static struct error *write_report(const struct report *r)
{
	struct sheet sheet;
	struct error *err;

	destination_sheet(r->to, &sheet);
	err = put_sections(&sheet, r);
	return error_worst(err, sheet_close(&sheet));
}

/* A page is read from the top, and a terminal from the bottom. */
static struct error *put_comparison(struct sheet *s, const struct destination *to,
				    const struct comparison *c)
{
	if (s->format == FORMAT_MARKDOWN)
		TRY(render_verdict(s, c));
	if (to->tree)
		TRY(put_additions(s, to, c));
	TRY(render_comparison(s, c, destination_rows(to, COMPARISON_ROWS)));
	return s->format == FORMAT_TEXT ? render_verdict(s, c) : NULL;
}

static struct error *write_comparison(const struct destination *to, const struct comparison *c)
{
	struct sheet sheet;
	struct error *err;

	destination_sheet(to, &sheet);
	err = put_comparison(&sheet, to, c);
	return error_worst(err, sheet_close(&sheet));
}

static struct error *write_history(const struct destination *to, const struct history_changes *c)
{
	struct sheet sheet;
	struct error *err;

	destination_sheet(to, &sheet);
	err = render_history(&sheet, c, destination_rows(to, HISTORY_ROWS));
	return error_worst(err, sheet_close(&sheet));
}

#define TABLES                                                                                \
	.is_sheet = true, .write_report = write_report, .write_comparison = write_comparison, \
	.write_history = write_history

const struct report_format text_format = { .name = "text", .sheet = FORMAT_TEXT, TABLES };
const struct report_format tsv_format = { .name = "tsv", .sheet = FORMAT_TSV, TABLES };
const struct report_format json_format = { .name = "json", .sheet = FORMAT_JSON, TABLES };
const struct report_format markdown_format = { .name = "markdown",
					       .sheet = FORMAT_MARKDOWN,
					       TABLES };
