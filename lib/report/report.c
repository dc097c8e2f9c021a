#include "report/report.h"

#include "annotate/sources.h"
#include "model/ipc.h"

static struct error *add_key(struct report *r, struct str key)
{
	if (!memchr(key.ptr, '.', key.len) && schema_field(REC_SAMPLE, key) == F_NONE &&
	    schema_field(REC_RUN, key) == F_NONE)
		return error_new("--by: samples and runs have no field '%.*s'", STR_ARG(key));
	if (r->view.outer++ == KEYS_MAX)
		return error_new("--by takes at most %d keys", KEYS_MAX);
	buf_printf(&r->keys, "%s%.*s", r->keys.len ? "," : "", STR_ARG(key));
	return NULL;
}

/* The rows are the functions, libraries or lines if `by` has those, and else its last key's. */
static struct error *plan_keys(struct report *r)
{
	struct str rest = str_from(r->by), key;
	bool functions = false, libraries = false, lines = false;
	struct view *v = &r->view;

	while (str_split(&rest, ',', &key)) {
		if (str_is(key, "sym"))
			functions = true;
		else if (str_is(key, "dso"))
			libraries = true;
		else if (str_is(key, "line"))
			lines = true;
		else
			TRY(add_key(r, key));
	}
	if (lines)
		TRY(add_key(r, STR("src")));
	v->kind = lines	    ? VIEW_LINES :
		  functions ? VIEW_FUNCTIONS :
		  libraries ? VIEW_LIBRARIES :
			      VIEW_GROUPS;
	v->outer -= v->kind == VIEW_LINES || v->kind == VIEW_GROUPS;
	r->measured.group_by = r->keys.len ? buf_cstr(&r->keys) : NULL;
	return buf_error(&r->keys);
}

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
		r->measured.weight = r->weight;
	if (!r->to->format->is_sheet && !report_wants(r, SECTION_PROFILE, true))
		return error_new("%s shows only the profile", r->to->format->name);
	if (r->source_dirs.len && !r->embed_source)
		return error_new("--source-dir goes with --embed-source");
	TRY(sources_check_dirs(&r->source_dirs));
	if (r->embed_source && r->to->format->sheet != FORMAT_HTML)
		return error_new("--embed-source goes with html");
	if (r->by)
		TRY(plan_keys(r));
	if (r->callers || r->callees) {
		v->kind = r->callers ? VIEW_CALLERS : VIEW_CALLEES;
		v->subject = r->callers ? r->callers : r->callees;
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
	if (r->measured.weight && !r->measured.weighed && event && event->total.samples)
		return error_new("--weight: no sample has a field '%s'", r->weight);

	/* A count of waits says nothing about them, nor does one of exact totals. */
	if (r->weight)
		r->view.by_samples = !strcmp(r->weight, "samples");
	else
		r->view.by_samples =
			r->to->format->counts_samples && event && !event->waits && !event->exact;
	r->view.among_others =
		r->to->format->shows_all ||
		!(report_wants(r, SECTION_PROFILE, true) || r->section == SECTION_QUALITY);
	TRY(view_open(&r->view, &r->measured, event));
	if (r->view.subject && !r->view.stacks.len)
		return view_lacks_subject(&r->view);
	return quality_assess(&r->quality, &r->view);
}

bool report_shows_quality(const struct report *r)
{
	const struct report_format *format = r->to->format;
	bool has_content = r->quality.statement || r->quality.remarks.len;

	return format->is_sheet &&
	       report_wants(r, SECTION_QUALITY, has_content && format->sheet != FORMAT_TSV);
}

static struct error *check_outcome(const struct report *r)
{
	const struct report_format *format = r->to->format;
	const struct view *v = &r->view;
	bool sampled = v->event && v->event->total.samples;

	if (sampled && !v->stacks.len && !format->shows_all)
		return error_of(ERROR_NEGATIVE, "no sample matches");
	if (r->measured.passed_over && !r->measured.admitted)
		return error_of(ERROR_NEGATIVE, "nothing matches --where");
	if (r->measured.records && !sampled && !format->is_sheet && !format->shows_all)
		diag_say(r->diag, "the input has no samples");
	return NULL;
}

struct error *report_write(struct report *r)
{
	TRY(measured_finish(&r->measured));
	TRY(ipc_derive(&r->measured.metrics));
	TRY(open_view(r));
	TRY(r->to->format->write_report(r));
	TRY(output_flush(r->to->out));
	if (r->to->path || !report_shows_quality(r))
		vec_for_each(remark, &r->quality.remarks)
			diag_say(r->diag, "%s", *remark);
	return check_outcome(r);
}

void report_release(struct report *r)
{
	if (r->listener.ctx)
		r->to->format->free_listener(r->listener.ctx);
	quality_release(&r->quality);
	view_release(&r->view);
	measured_release(&r->measured);
	vec_release(&r->source_dirs);
	buf_release(&r->keys);
	selection_release(&r->selection);
}
