/* The formats that are nothing but tables and prose. */
#include "report/comparison.h"
#include "report/profile.h"
#include "report/report.h"
#include "report/tests-report.h"

enum { PROFILE_ROWS = 25, COMPARISON_ROWS = 50 };

static struct error *put_tests(struct sheet *s, const struct measured *m)
{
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

static size_t row_limit(const struct destination *to, size_t usual)
{
	if (to->limit != LIMIT_UNSET)
		return to->limit;
	return format_is_for_people(to->format->sheet) ? usual : 0;
}

/* TSV has room for one table: that asked for, or the first with something in it. */
static struct error *put_sections(struct sheet *s, const struct report *r)
{
	bool has_metrics = metrics_len(&r->measured.metrics) > 0;
	bool has_profile = r->view.event && (r->view.event->total.samples || !has_metrics ||
					     s->format != FORMAT_TSV);

	if (report_wants(r, SECTION_PROFILE, has_profile))
		TRY(render_hotspots(s, &r->view, row_limit(r->to, PROFILE_ROWS)));
	if (report_wants(r, SECTION_METRICS, has_metrics && !r->view.subject))
		TRY(render_metrics(s, &r->measured));
	if (report_wants(r, SECTION_TESTS, r->measured.tested.len))
		TRY(put_tests(s, &r->measured));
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

static struct error *write_comparison(const struct destination *to, const struct comparison *c)
{
	struct sheet sheet;
	struct error *err;

	destination_sheet(to, &sheet);
	err = render_comparison(&sheet, c, row_limit(to, COMPARISON_ROWS));
	return error_worst(err, sheet_close(&sheet));
}

#define TABLES .is_sheet = true, .write_report = write_report, .write_comparison = write_comparison

const struct report_format text_format = { .name = "text", .sheet = FORMAT_TEXT, TABLES };
const struct report_format tsv_format = { .name = "tsv", .sheet = FORMAT_TSV, TABLES };
const struct report_format json_format = { .name = "json", .sheet = FORMAT_JSON, TABLES };
const struct report_format markdown_format = { .name = "markdown",
					       .sheet = FORMAT_MARKDOWN,
					       TABLES };
