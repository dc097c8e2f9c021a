/* presult report: where the time went, what was counted, and how the tests did. */
#include "common/heap.h"
#include "presult/main.h"
#include "presult/report-output.h"
#include "presult/tests-section.h"
#include "report/flame.h"
#include "report/folded.h"
#include "report/pprof.h"
#include "report/profile.h"
#include "report/trace.h"
#include "source/source.h"
#include "stream/wrapper.h"

enum { ROWS_FOR_PEOPLE = 25 };
#define LIMIT_UNSET UINT64_MAX

enum section { SECTION_PROFILE, SECTION_METRICS, SECTION_TESTS, SECTION_QUALITY, SECTION_ALL };
enum order { ORDER_SELF, ORDER_TOTAL, ORDER_UNSET };
enum weight { WEIGHT_PERIOD, WEIGHT_SAMPLES, WEIGHT_UNSET };

struct report {
	struct destination to;
	struct selection selection;
	const char *by, *callers, *callees;
	enum section section;
	enum order order;
	enum weight weight;
	uint64_t limit;
	struct tests_section tests;

	struct measured measured;
	struct timeline *timeline;
	struct view view;
	struct quality quality;
	struct error *cut; /* the last one; it does not stop the report */
};

static void choose_view(struct report *r, const struct usage *usage)
{
	struct view *v = &r->view;

	if (r->by && !strcmp(r->by, "sym"))
		r->by = NULL;
	if (!!r->by + !!r->callers + !!r->callees > 1)
		tool_misuse(usage, "give only one of --by, --callers and --callees");
	if (r->callers || r->callees) {
		v->kind = r->callers ? VIEW_CALLERS : VIEW_CALLEES;
		v->subject = r->callers ? r->callers : r->callees;
	} else if (!r->by) {
		v->kind = VIEW_FUNCTIONS;
	} else if (!strcmp(r->by, "dso")) {
		v->kind = VIEW_LIBRARIES;
	} else if (!strcmp(r->by, "line")) {
		v->kind = VIEW_LINES;
		r->measured.group_by = "src";
	} else if (strchr(r->by, '.') || schema_field(REC_SAMPLE, str_from(r->by)) != F_NONE ||
		   schema_field(REC_RUN, str_from(r->by)) != F_NONE) {
		v->kind = VIEW_GROUPS;
		r->measured.group_by = r->by;
	} else {
		tool_misuse(usage, "--by: samples and runs have no field '%s'", r->by);
	}
	v->by_total = r->order == ORDER_UNSET ? v->subject != NULL : r->order == ORDER_TOTAL;
}

static struct error *read_source(struct report *r, const char *spec)
{
	const struct source_options opts = { .diag = destination_diag(&r->to),
					     .skip_logs = !r->tests.results.only,
					     .run_id = r->tests.run_id };
	uint64_t before = r->measured.records;
	struct error *err;
	char *source;

	TRY(tests_source(&r->tests, spec, &source));
	err = source_read(source, &opts, (struct sink){ measured_put, &r->measured });
	free(source);
	if (!err && r->measured.records == before)
		diag_say(opts.diag, "%s is empty", strcmp(spec, "-") ? spec : "standard input");
	if (!error_is_cut(err))
		return err;
	diag_error(tool_diag(), r->cut);
	r->cut = err;
	return NULL;
}

static struct error *read_sources(struct report *r, char **specs)
{
	r->measured.selection = &r->selection;
	if (r->to.format == FORMAT_TRACE) {
		r->timeline = timeline_new(r->to.out, &r->measured);
		if (!r->timeline)
			return error_nomem();
		r->measured.rest = timeline_sink(r->timeline);
	} else if (format_is_sheet(r->to.format)) {
		r->measured.rest = (struct sink){ test_results_put, &r->tests.results };
	}
	if (!*specs)
		TRY(read_source(r, "-"));
	for (; *specs; specs++)
		TRY(read_source(r, *specs));
	return measured_finish(&r->measured);
}

static struct error *open_view(struct report *r)
{
	const struct sampled_event *event;

	TRY(profile_choose_event(&r->measured.profile, r->selection.event, &event));

	/* Folded stacks count samples by custom, which says nothing about waits. */
	if (r->weight == WEIGHT_UNSET)
		r->view.by_samples = r->to.format == FORMAT_FOLDED && event && !event->waits;
	else
		r->view.by_samples = r->weight == WEIGHT_SAMPLES;
	r->view.among_others = r->timeline;
	TRY(view_open(&r->view, &r->measured, event));
	return quality_assess(&r->quality, &r->view);
}

/* TSV has room for one table: that asked for, or the first with something in it. */
static bool wants(const struct report *r, enum section section, bool has_content)
{
	return r->section == section || (r->section == SECTION_ALL && has_content);
}

static bool shows_quality(const struct report *r)
{
	bool has_content = r->quality.statement || r->quality.remarks.len;

	return format_is_sheet(r->to.format) &&
	       wants(r, SECTION_QUALITY, has_content && r->to.format != FORMAT_TSV);
}

static struct error *fill_sheet(struct report *r, struct sheet *s)
{
	bool has_metrics = metrics_len(&r->measured.metrics) > 0;
	bool has_profile = r->view.event && (r->view.event->total.samples || !has_metrics ||
					     r->to.format != FORMAT_TSV);
	size_t limit = r->limit;

	if (r->limit == LIMIT_UNSET)
		limit = sheet_is_for_people(s) ? ROWS_FOR_PEOPLE : 0;
	if (wants(r, SECTION_PROFILE, has_profile))
		TRY(render_hotspots(s, &r->view, limit));
	if (wants(r, SECTION_METRICS, has_metrics && !r->view.subject))
		TRY(render_metrics(s, &r->measured));
	if (wants(r, SECTION_TESTS, r->tests.results.runs.len))
		TRY(tests_render(&r->tests, s));
	if (shows_quality(r))
		render_quality(s, &r->quality);
	return NULL;
}

static struct error *write_sheet(struct report *r)
{
	struct sheet sheet;
	struct error *err;

	destination_sheet(&r->to, &sheet);
	err = fill_sheet(r, &sheet);
	return error_worst(err, sheet_close(&sheet));
}

static struct error *write_flame(struct report *r)
{
	struct calltree tree = { 0 };
	struct buf title = { 0 };
	struct error *err = calltree_add_view(&tree, &r->view);

	render_title(&title, &r->view);
	if (r->view.subject)
		buf_printf(&title, "; %s of %s", r->callers ? "callers" : "callees",
			   r->view.subject);
	if (!err)
		err = error_worst(buf_error(&title), calltree_arrange(&tree));
	if (!err)
		err = render_flame(r->to.out, &(struct flame){ .tree = &tree,
							       .view = &r->view,
							       .title = buf_str(&title),
							       .statement = r->quality.statement,
							       .remarks = &r->quality.remarks });
	buf_release(&title);
	calltree_release(&tree);
	return err;
}

static struct error *write_report(struct report *r)
{
	switch (r->to.format) {
	case FORMAT_SVG:
		return write_flame(r);
	case FORMAT_FOLDED:
		return render_folded(r->to.out, &r->view);
	case FORMAT_PPROF:
		return render_pprof(output_buf(r->to.out), &r->view, &r->quality,
				    !r->to.path || !wrapper_by_suffix(r->to.path));
	case FORMAT_TRACE:
		return timeline_finish(r->timeline);
	default:
		return write_sheet(r);
	}
}

/* Where the report itself does not show the remarks at once, standard error does. */
static void print_remarks(const struct report *r)
{
	const struct diag *diag = destination_diag(&r->to);

	if (shows_quality(r) && !r->to.path)
		return;
	vec_for_each(remark, &r->quality.remarks)
		diag_say(diag, "%s", *remark);
}

static struct error *check_outcome(const struct report *r)
{
	const struct view *v = &r->view;
	bool sampled = v->event && v->event->total.samples;

	if (v->subject && !v->stacks.len)
		return view_lacks_subject(v);
	if (sampled && !v->stacks.len && !r->timeline)
		return error_of(ERROR_NEGATIVE, "no sample matches");
	if (r->measured.passed_over && !r->measured.admitted)
		return error_of(ERROR_NEGATIVE, "nothing matches --where");
	if (r->measured.records && !sampled && !format_is_sheet(r->to.format) && !r->timeline)
		diag_say(destination_diag(&r->to), "the input has no samples");
	return NULL;
}

static struct error *run_report(struct report *r, char **specs)
{
	TRY(destination_open(&r->to, specs));
	if (tests_want_raw(&r->tests))
		return tests_write_raw(&r->tests, specs, destination_diag(&r->to),
				       output_buf(r->to.out));
	TRY(read_sources(r, specs));
	TRY(open_view(r));
	TRY(write_report(r));
	TRY(output_flush(r->to.out));
	print_remarks(r);
	return check_outcome(r);
}

int cmd_report(char **args)
{
	static const char *const sections[] = { "profile", "metrics", "tests", "quality", NULL };
	static const char *const orders[] = { "self", "total", NULL };
	static const char *const weights[] = { "period", "samples", NULL };
	struct report r = {
		.to.format = FORMAT_UNSET,
		.section = SECTION_ALL,
		.order = ORDER_UNSET,
		.weight = WEIGHT_UNSET,
		.limit = LIMIT_UNSET,
	};
	const struct option_spec options[] = {
		DESTINATION_OPTIONS(&r.to,
				    "text, tsv, json, markdown, svg, folded, pprof or trace"),
		OPT_CHOICE(0, "section", "NAME", &r.section, sections,
			   "only the profile, metrics, tests or quality"),
		OPT_HEADING("Profiles"),
		OPT_STRING(0, "by", "KEY", &r.by,
			   "sym, dso, line, tid, host, config.KEY or another field"),
		OPT_STRING(0, "callers", "SYM", &r.callers, "who calls this function"),
		OPT_STRING(0, "callees", "SYM", &r.callees, "what this function calls"),
		OPT_CHOICE(0, "sort", "KEY", &r.order, orders,
			   "order the rows by self or by total"),
		OPT_NUMBER('l', "limit", "N", &r.limit, 0, UINT32_MAX, "at most N rows; 0 is all"),
		OPT_CHOICE(0, "weight", "WHAT", &r.weight, weights,
			   "add up the period, or the samples"),
		SELECTION_OPTIONS(&r.selection),
		TESTS_OPTIONS(&r.tests),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult report",
		.synopsis = "[OPTION]... [SOURCE]...",
		.summary = "Say where the time went, what was counted, and how the tests did.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args);
	struct error *err;

	if (r.tests.results.only)
		r.section = SECTION_TESTS;
	choose_view(&r, &usage);
	destination_format(&r.to);
	heap_prefer_huge_pages();
	err = run_report(&r, specs);
	err = destination_close(&r.to, error_worst(err, r.cut));
	test_results_release(&r.tests.results);
	quality_release(&r.quality);
	view_release(&r.view);
	timeline_free(r.timeline);
	measured_release(&r.measured);
	selection_release(&r.selection);
	return tool_status(err);
}
