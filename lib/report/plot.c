#include "report/plot.h"

#include "base/escape.h"
#include "report/history.h"

/* In pixels. */
enum { WIDTH = 960, LEFT = 110, RIGHT = 30, TOP = 40, HEADING = 30, HEIGHT = 130, FOOT = 36 };
enum { COLUMNS = WIDTH - LEFT - RIGHT, CHART = HEADING + HEIGHT + FOOT, LABEL_ROOM = 150 };

static const char style[] =
	"<style>text{font:12px sans-serif;fill:#222}.title{font-size:15px}.name{font-weight:bold}"
	".axis{fill:#666}.end{text-anchor:end}.frame{fill:none;stroke:#ccc}"
	".interval{fill:#c9dbf2}.value{fill:none;stroke:#2b62ad;stroke-width:1.5}"
	"g line{stroke:currentColor;stroke-width:2}g text{fill:currentColor}"
	".regression{color:#c62828}.improvement{color:#1b7a36}.drift{color:#9a6200}"
	".machine{color:#666;stroke-dasharray:4}</style>\n";

/* The points that fall on one pixel's width. */
struct plot_column {
	double x, mean, low, high;
};

struct chart {
	struct buf *out;
	const struct history *history;
	const struct metric_history *metric;
	double top, least, most;
	struct plot_column columns[COLUMNS + 1];
	size_t count;
};

static double x_of(const struct chart *c, double revision)
{
	return LEFT + revision * COLUMNS / (double)MAX(c->history->revisions.len - 1, 1);
}

static double y_of(const struct chart *c, double value)
{
	double share = (value - c->least) / (c->most - c->least);

	return c->top + HEIGHT * (1 - fmin(fmax(share, 0), 1));
}

static void fill_columns(struct chart *c)
{
	double points = 0;

	c->count = 0;
	vec_for_each(p, &c->metric->points) {
		double x = round(x_of(c, p->revision));
		struct plot_column *column;

		if (!c->count || c->columns[c->count - 1].x < x) {
			c->columns[c->count++] = (struct plot_column){ x, 0, p->value, p->value };
			points = 0;
		}
		column = &c->columns[c->count - 1];
		column->mean += (p->value - column->mean) / ++points;
		column->low = fmin(column->low, fmin(p->low, p->value));
		column->high = fmax(column->high, fmax(p->high, p->value));
	}
}

/* By the values, and not by the intervals, of which one from two runs may be huge. */
static void choose_scale(struct chart *c)
{
	double least = INFINITY, most = -INFINITY, span, room;

	vec_for_each(p, &c->metric->points) {
		least = fmin(least, p->value);
		most = fmax(most, p->value);
	}
	span = fmax(most - least, most != 0 ? LEAST_SPAN * fabs(most) : 1);
	room = (1.3 * span - (most - least)) / 2;
	c->least = least >= 0 ? fmax(least - room, 0) : least - room;
	c->most = most + room;
}

static void put_text(struct buf *out, const char *class, double x, double y, struct str text)
{
	buf_printf(out, "<text class=\"%s\" x=\"%.0f\" y=\"%.0f\">", class, x, y);
	escape_xml(out, text);
	buf_puts(out, "</text>\n");
}

static void put_frame(const struct chart *c)
{
	const struct metric_history *m = c->metric;
	uint32_t last = (uint32_t)c->history->revisions.len - 1;
	double bottom = c->top + HEIGHT;

	buf_printf(c->out, "<text class=\"name\" x=\"%d\" y=\"%.0f\">", LEFT, c->top - 8);
	escape_xml(c->out, m->label);
	buf_puts(c->out, m->label.len ? ": " : "");
	escape_xml(c->out, m->name);
	buf_printf(
		c->out,
		"</text>\n<rect class=\"frame\" x=\"%d\" y=\"%.0f\" width=\"%d\" height=\"%d\"/>\n",
		LEFT, c->top, COLUMNS, HEIGHT);
	put_text(c->out, "axis end", LEFT - 6, c->top + 10,
		 str_from(unit_show(&m->unit, c->most).text));
	put_text(c->out, "axis end", LEFT - 6, bottom,
		 str_from(unit_show(&m->unit, c->least).text));
	put_text(c->out, "axis", LEFT, bottom + 15, revision_for_people(c->history, 0));
	put_text(c->out, "axis end", LEFT + COLUMNS, bottom + 15,
		 revision_for_people(c->history, last));
}

static void put_values(const struct chart *c)
{
	const struct plot_column *all = c->columns;

	buf_puts(c->out, "<polygon class=\"interval\" points=\"");
	for (size_t i = 0; i < c->count; i++)
		buf_printf(c->out, "%.0f,%.0f ", all[i].x, y_of(c, all[i].high));
	for (size_t i = c->count; i--;)
		buf_printf(c->out, "%.0f,%.0f ", all[i].x, y_of(c, all[i].low));
	buf_puts(c->out, "\"/>\n<polyline class=\"value\" points=\"");
	for (size_t i = 0; i < c->count; i++)
		buf_printf(c->out, "%.0f,%.1f ", all[i].x, y_of(c, all[i].mean));

	/* So that a single value shows too. */
	buf_printf(c->out, "%.0f,%.1f\"/>\n", all[c->count - 1].x + 2,
		   y_of(c, all[c->count - 1].mean));
}

static void put_title(const struct chart *c, const struct history_change *change)
{
	const struct unit *unit = &c->metric->unit;

	buf_printf(c->out, "<title>%s, ", verdict_names[change->verdict]);
	escape_xml(c->out, revision_for_people(c->history, change->from));
	buf_puts(c->out, " to ");
	escape_xml(c->out, revision_for_people(c->history, change->to));
	buf_puts(c->out, ": ");
	escape_xml(c->out, str_from(unit_show(unit, change->before).text));
	buf_puts(c->out, " to ");
	escape_xml(c->out, str_from(unit_show(unit, change->after).text));
	buf_puts(c->out, change->note ? "; " : "");
	escape_xml(c->out, str_from(change->note));
	buf_puts(c->out, "</title>");
}

/* Drift is a slope and a step a bar. Labels take turns on three lines, to keep apart. */
static void put_change(const struct chart *c, const struct history_change *change, size_t number)
{
	double from = x_of(c, change->from), to = x_of(c, change->to), x = (from + to) / 2;
	bool is_drift = change->verdict == VERDICT_DRIFT, on_left = x > WIDTH - RIGHT - LABEL_ROOM;

	buf_printf(c->out, "<g class=\"%s\">", verdict_names[change->verdict]);
	put_title(c, change);
	buf_printf(c->out, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\"/>",
		   is_drift ? from : x, is_drift ? y_of(c, change->before) : c->top,
		   is_drift ? to : x, is_drift ? y_of(c, change->after) : c->top + HEIGHT);
	buf_printf(c->out, "<text class=\"%s\" x=\"%.0f\" y=\"%.0f\">", on_left ? "end" : "",
		   x + (on_left ? -5 : 5), c->top + 14 * (double)(1 + number % 3));
	if (isfinite(change->percent))
		buf_printf(c->out, "%+.1f%% ", change->percent);
	if (is_drift || change->verdict == VERDICT_MACHINE)
		buf_puts(c->out, verdict_names[change->verdict]);
	else
		escape_xml(c->out, revision_for_people(c->history, change->to));
	buf_puts(c->out, change->function ? " " : "");
	escape_xml(c->out, str_from(change->function));
	buf_puts(c->out, "</text></g>\n");
}

static void put_chart(struct chart *c, const struct history_changes *changes)
{
	size_t number = 0;

	fill_columns(c);
	choose_scale(c);
	put_frame(c);
	put_values(c);
	vec_for_each(change, &changes->all)
		if (change->metric == c->metric)
			put_change(c, change, number++);
}

struct error *render_plot(struct buf *out, const struct history_changes *c, size_t limit)
{
	size_t charts = MIN(c->overviews.len, limit), height = TOP + charts * CHART;
	struct chart chart = { out, .history = c->history };
	struct buf title = { 0 };

	if (!charts)
		return error_new("a plot needs metrics; use another format for tests");
	render_history_title(&title, c);
	if (charts < c->overviews.len)
		buf_printf(&title, " (%zu of %zu metrics; --limit 0 shows all)", charts,
			   c->overviews.len);
	buf_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\">\n"
		"%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height, style);
	put_text(out, "title", LEFT, 26, buf_str(&title));
	for (size_t i = 0; i < charts; i++) {
		chart.metric = c->overviews.items[i].metric;
		chart.top = (double)(TOP + i * CHART + HEADING);
		put_chart(&chart, c);
	}
	buf_puts(out, "</svg>\n");
	out->failed |= title.failed;
	buf_release(&title);
	return buf_error(out);
}
