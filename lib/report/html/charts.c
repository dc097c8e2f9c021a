#include "report/html/charts.h"

#include <math.h>

#include "base/escape.h"
#include "report/history.h"

enum { DOTS_MAX = 300, POINTS_MAX = 600 };

static void put_number(struct buf *out, const char *before, double value)
{
	buf_puts(out, before);
	if (isfinite(value))
		buf_printf(out, "%.9g", value);
	else
		buf_puts(out, "null");
}

/* Leaves the object open. */
static void open_chart(struct buf *out, struct str config, struct str name, const struct unit *unit)
{
	struct buf title = { 0 };

	buf_printf(&title, "%.*s%s%.*s", STR_ARG(config), config.len ? ": " : "", STR_ARG(name));
	buf_puts(out, "{\"name\":");
	escape_json(out, buf_str(&title));
	buf_puts(out, ",\"unit\":");
	escape_json(out, str_from(unit->name));
	out->failed |= title.failed;
	buf_release(&title);
}

static void put_metric(struct buf *out, const struct finding *f)
{
	const struct figures *fig = f->figures;

	open_chart(out, f->config, f->name, &fig->unit);
	buf_printf(out, ",\"verdict\":\"%s\",\"values\":[", verdict_names[f->verdict]);
	for (enum side side = 0; side < SIDES; side++) {
		size_t stride = fig->runs[side] / DOTS_MAX + 1;

		for (size_t i = 0; i < fig->runs[side]; i += stride)
			put_number(out, i ? "," : "[", fig->values[side][i]);
		buf_puts(out, side == SIDE_BASE ? "]," : "]]");
	}
	put_number(out, ",\"change\":[", fig->change);
	put_number(out, ",", fig->low);
	put_number(out, ",", fig->high);
	buf_puts(out, "]}");
}

void chart_metrics(struct buf *out, const struct comparison *c, size_t limit)
{
	size_t count = 0;

	buf_puts(out, "\"metrics\":[");
	vec_for_each(f, &c->findings) {
		if (f->kind != FINDING_METRIC || !f->figures->values[SIDE_BASE] ||
		    !f->figures->values[SIDE_TARGET] || count == limit)
			continue;
		buf_puts(out, count++ ? ",\n" : "");
		put_metric(out, f);
	}
	buf_putc(out, ']');
}

/* Where there are more points than pixels, one stands for several, and its band covers them. */
static void put_points(struct buf *out, const struct metric_history *m)
{
	size_t stride = m->points.len / POINTS_MAX + 1;

	buf_puts(out, ",\"points\":[");
	for (size_t i = 0; i < m->points.len; i += stride) {
		const struct history_point *first = &m->points.items[i];
		double low = first->value, high = first->value;

		for (size_t k = 0; k < MIN(stride, m->points.len - i); k++) {
			low = fmin(low, fmin(first[k].low, first[k].value));
			high = fmax(high, fmax(first[k].high, first[k].value));
		}
		put_number(out, i ? ",[" : "[", first->revision);
		put_number(out, ",", first->value);
		put_number(out, ",", low);
		put_number(out, ",", high);
		buf_putc(out, ']');
	}
	buf_putc(out, ']');
}

static void put_steps(struct buf *out, const struct history_changes *c,
		      const struct metric_history *m)
{
	size_t count = 0;

	buf_puts(out, ",\"steps\":[");
	vec_for_each(change, &c->all) {
		if (change->metric != m)
			continue;
		buf_printf(out, "%s{\"verdict\":\"%s\",\"from\":%u,\"to\":%u", count++ ? "," : "",
			   verdict_names[change->verdict], MIN(change->from, change->to),
			   change->to);
		put_number(out, ",\"change\":", change->percent);
		buf_puts(out, ",\"culprit\":");
		escape_json(out, str_from(change->function));
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
}

void chart_history(struct buf *out, const struct history_changes *c, size_t limit)
{
	buf_puts(out, "\"commits\":[");
	for (uint32_t i = 0; i < c->history->revisions.len; i++) {
		buf_puts(out, i ? "," : "");
		escape_json(out, revision_for_people(c->history, i));
	}
	buf_puts(out, "],\n\"series\":[");
	for (size_t i = 0; i < MIN(c->overviews.len, limit); i++) {
		const struct metric_history *m = c->overviews.items[i].metric;

		buf_puts(out, i ? ",\n" : "");
		open_chart(out, m->label, m->name, &m->unit);
		put_points(out, m);
		put_steps(out, c, m);
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
}
