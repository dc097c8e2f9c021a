#include "compare/finding.h"

#include <stdio.h>

/* Revisions of history: enough to know the noise, and few enough to read in a moment. */
enum { REVISIONS_MOST = 30, REVISIONS_LEAST = 5, RESULTS_MOST = 1000000 };

const char *const finding_kind_names[FINDING_KINDS] = { "test", "ceiling", "metric", "function",
							"subtree" };

struct finding *finding_add(struct comparison *c, enum finding_kind kind, struct str config,
			    struct str name)
{
	struct finding f = {
		.kind = kind,
		.config = config,
		.name = name,
		.dso = STR(""),
		.status = { STR(""), STR("") },
		.gated = kind <= FINDING_METRIC,
	};

	if (kind != FINDING_TEST) {
		f.figures = arena_alloc(&c->arena, sizeof(*f.figures));
		if (!f.figures)
			return NULL;
		*f.figures = (struct figures){ .unit.factor = 1,
					       .given_unit = STR(""),
					       .value = { NAN, NAN },
					       .change = NAN,
					       .low = NAN,
					       .high = NAN,
					       .threshold = NAN,
					       .detectable = NAN };
	}
	return vec_push(&c->findings, f) ? &vec_last(&c->findings) : NULL;
}

struct error *finding_note(struct comparison *c, struct finding *f, const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		return error_nomem();
	f->note = arena_printf(&c->arena, "%s%s%s", f->note ? f->note : "", f->note ? "; " : "",
			       text);
	free(text);
	return f->note ? NULL : error_nomem();
}

/* What was stored long ago must not keep the gate shut. Consumes @err. */
static struct error *do_without_history(struct comparison *c, struct error *err)
{
	const char *remark = arena_printf(
		&c->arena, "the revisions before the base are left out: %s", err->message);

	error_free(err);
	history_release(&c->history);
	c->history = (struct history){ 0 };
	return comparison_remark(c, remark);
}

struct error *comparison_read_history(struct comparison *c, const struct measured *base)
{
	size_t results = 1 + metrics_len(&base->metrics), count;
	struct error *err;

	if (c->history_is_read || !c->earlier.read)
		return NULL;
	c->history_is_read = true;
	vec_for_each(run, &base->tested)
		results += (*run)->tests.kept.len;
	count = RESULTS_MOST / results;
	err = c->earlier.read(c->earlier.ctx, MIN(MAX(count, REVISIONS_LEAST), REVISIONS_MOST),
			      &c->history);
	if (err)
		return do_without_history(c, err);
	if (c->history.revisions.len)
		TRY(history_add(&c->history, (struct history_revision){ .commit = STR("") }, base));
	return history_close(&c->history);
}

struct error *comparison_remark(struct comparison *c, const char *text)
{
	if (!text)
		return error_nomem();
	vec_for_each(said, &c->remarks)
		if (!strcmp(*said, text))
			return NULL;
	return vec_push(&c->remarks, text) ? NULL : error_nomem();
}

/* Of two subtrees that gained as much, the smaller is nearer the cause. */
static int compare_sizes(const struct finding *a, const struct finding *b)
{
	if (a->kind != FINDING_SUBTREE)
		return 0;
	return COMPARE(a->figures->value[SIDE_BASE], b->figures->value[SIDE_BASE]);
}

int finding_compare(const void *pa, const void *pb)
{
	const struct finding *a = pa, *b = pb;
	int order;

	if ((order = COMPARE(a->kind, b->kind)) || (order = COMPARE(b->gated, a->gated)) ||
	    (order = COMPARE(a->verdict, b->verdict)) ||
	    (order = COMPARE(b->is_suspect, a->is_suspect)) ||
	    (order = COMPARE(b->badness, a->badness)) || (order = compare_sizes(a, b)) ||
	    (order = str_compare(a->config, b->config)) || (order = str_compare(a->name, b->name)))
		return order;
	return str_compare(a->dso, b->dso);
}

static double floored(double percent)
{
	return isfinite(percent) ? fmax(percent, -100) : percent;
}

void figures_floor(struct figures *f)
{
	figures_set_change(
		f, (struct interval){ floored(f->change), floored(f->low), floored(f->high) });
}

void comparison_release(struct comparison *c)
{
	vec_release(&c->findings);
	vec_release(&c->geomeans);
	vec_release(&c->remarks);
	history_release(&c->history);
	view_release(&c->views[SIDE_BASE]);
	view_release(&c->views[SIDE_TARGET]);
	callpaths_release(&c->paths);
	arena_release(&c->arena);
}
