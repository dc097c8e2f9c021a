#include "report/html/charts.h"

#include <math.h>

#include "base/escape.h"

enum { DOTS_MAX = 300 };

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
		    !f->figures->values[SIDE_TARGET] || (limit && count == limit))
			continue;
		buf_puts(out, count++ ? ",\n" : "");
		put_metric(out, f);
	}
	buf_putc(out, ']');
}
