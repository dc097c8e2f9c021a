#include "report/report.h"

struct error *report_plan(struct report *r)
{
	struct view *v = &r->view;

	if (r->tests.only)
		r->section = SECTION_TESTS;
	if (r->by && !strcmp(r->by, "sym"))
		r->by = NULL;
	if (!!r->by + !!r->callers + !!r->callees > 1)
		return error_new("give only one of --by, --callers and --callees");
	if (r->weight && strcmp(r->weight, "period") && strcmp(r->weight, "samples"))
		return error_new("--weight is period or samples");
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
		return error_new("--by: samples and runs have no field '%s'", r->by);
	}
	v->by_total = r->order == ORDER_UNSET ? v->subject != NULL : r->order == ORDER_TOTAL;
	return NULL;
}

struct error *report_begin(struct report *r)
{
	r->measured.selection = &r->selection;
	r->measured.test_filter = r->tests;
	r->measured.join_parts = true;
	if (r->to->format->listen)
		TRY(r->to->format->listen(r));
	r->measured.rest = r->listener;
	return NULL;
}

static struct error *open_view(struct report *r)
{
	const struct sampled_event *event;

	TRY(profile_choose_event(&r->measured.profile, r->selection.event, &event));

	/* A count of waits says nothing about them. */
	if (r->weight)
		r->view.by_samples = !strcmp(r->weight, "samples");
	else
		r->view.by_samples = r->to->format->counts_samples && event && !event->waits;
	r->view.among_others = r->to->format->shows_all;
	TRY(view_open(&r->view, &r->measured, event));
	return quality_assess(&r->quality, &r->view);
}

bool report_shows_quality(const struct report *r)
{
	const struct report_format *format = r->to->format;
	bool has_content = r->quality.statement || r->quality.remarks.len;

	return format->is_sheet &&
	       report_wants(r, SECTION_QUALITY, has_content && format->sheet != FORMAT_TSV);
}

static struct error *check_outcome(const struct report *r, const struct diag *diag)
{
	const struct report_format *format = r->to->format;
	const struct view *v = &r->view;
	bool sampled = v->event && v->event->total.samples;

	if (v->subject && !v->stacks.len)
		return view_lacks_subject(v);
	if (sampled && !v->stacks.len && !format->shows_all)
		return error_of(ERROR_NEGATIVE, "no sample matches");
	if (r->measured.passed_over && !r->measured.admitted)
		return error_of(ERROR_NEGATIVE, "nothing matches --where");
	if (r->measured.records && !sampled && !format->is_sheet && !format->shows_all)
		diag_say(diag, "the input has no samples");
	return NULL;
}

struct error *report_write(struct report *r, const struct diag *diag)
{
	TRY(measured_finish(&r->measured));
	TRY(open_view(r));
	TRY(r->to->format->write_report(r));
	TRY(output_flush(r->to->out));
	if (r->to->path || !report_shows_quality(r))
		vec_for_each(remark, &r->quality.remarks)
			diag_say(diag, "%s", *remark);
	return check_outcome(r, diag);
}

void report_release(struct report *r)
{
	if (r->listener.ctx)
		r->to->format->free_listener(r->listener.ctx);
	quality_release(&r->quality);
	view_release(&r->view);
	measured_release(&r->measured);
	selection_release(&r->selection);
}
