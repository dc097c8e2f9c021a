#include "report/profile.h"

#include <inttypes.h>
#include <math.h>

#include "model/hotspots.h"
#include "report/cells.h"

enum { HOT_PERCENT = 5, PATH_SHOWN = 44, FIGURES = 6 };

static size_t count_hosts(const struct runs *runs, bool *failed)
{
	struct strmap hosts = { 0 };
	size_t count;

	vec_for_each(run, &runs->all)
		if ((*run)->host.len)
			*failed |= !strmap_intern(&hosts, (*run)->host, NULL);
	count = strmap_len(&hosts);
	strmap_release(&hosts);
	return count;
}

/* A wait for a CPU has another cure than a wait for anything else. */
static void put_activities(struct buf *out, const struct view *v)
{
	struct tally sums[ACTIVITIES] = { 0 };
	const char *separator = " (";

	vec_for_each(s, &v->stacks)
		tally_add(&sums[(*s)->activity], (*s)->tally);
	if (v->subject || sums[ACTIVITY_RUNNING].samples == v->total.samples)
		return;
	for (enum activity a = 0; a < ACTIVITIES; a++) {
		if (!sums[a].samples)
			continue;
		buf_printf(out, "%s%.1f%% %s", separator, view_percent(v, sums[a]),
			   activity_names[a]);
		separator = ", ";
	}
	buf_putc(out, ')');
}

/* A simulator sums up each stack's instructions, so the number of its samples means nothing. */
static bool shows_counts(const struct view *v)
{
	return v->event && v->event->exact && !v->by_samples && !v->measured->weight;
}

static void put_samples(struct buf *out, const struct view *v)
{
	bool counts = shows_counts(v);
	uint64_t some = counts ? v->total.period : v->total.samples, all = some;

	if (v->event)
		all = counts ? v->event->total.period : v->event->total.samples;
	buf_put_u64(out, some);
	if (!counts)
		buf_puts(out, some == 1 ? " sample" : " samples");
	if (some < all)
		buf_printf(out, " (selected from %" PRIu64 ")", all);
	if (v->event && v->event->name.len)
		buf_printf(out, counts ? " %s" : " of %s", v->event->name.ptr);
	if (!counts && !v->by_samples && v->total.period != v->total.samples)
		buf_printf(out, ", %s", view_amount(v, (double)v->total.period).text);
}

void render_title(struct buf *out, const struct view *v)
{
	const struct runs *runs = &v->measured->runs;
	size_t hosts = count_hosts(runs, &out->failed);

	if (strmap_len(&runs->configs) == 1 && runs_config(runs, 0)->label.len)
		buf_printf(out, "%.*s: ", STR_ARG(runs_config(runs, 0)->label));
	put_samples(out, v);
	if (!v->event)
		return;
	if (v->event->has_unsampled)
		buf_puts(out, " including " UNSAMPLED_NAME);
	put_activities(out, v);
	if (runs->all.len > 1)
		buf_printf(out, ", in %zu runs", runs->all.len);
	if (hosts > 1)
		buf_printf(out, " on %zu hosts", hosts);
}

static void put_period(struct sheet *s, const struct view *v, uint64_t period)
{
	if (sheet_is_for_people(s) && !shows_counts(v))
		sheet_printf(s, "%s", view_amount(v, (double)period).text);
	else
		sheet_count(s, period);
}

/* The end of a long path is what tells files apart. */
static void put_line(struct sheet *s, struct str line)
{
	const char *slash = line.len > PATH_SHOWN && sheet_is_for_people(s) ?
				    memchr(line.ptr + line.len - PATH_SHOWN, '/', PATH_SHOWN) :
				    NULL;

	if (slash)
		sheet_printf(s, "...%.*s", STR_ARG(str_span(slash, line.ptr + line.len)));
	else
		sheet_text(s, line);
}

static void put_hotspot(struct sheet *s, const struct view *v, const struct hotspot *row)
{
	double self = view_percent(v, row->self);

	sheet_tone(s, self >= HOT_PERCENT ? TONE_STRONG : TONE_PLAIN);
	sheet_percent(s, self);
	sheet_percent(s, view_percent(v, row->total));
	sheet_count(s, row->self.samples);
	put_period(s, v, row->self.period);
	sheet_count(s, row->total.samples);
	put_period(s, v, row->total.period);
	for (size_t i = 0; i < v->outer; i++)
		sheet_text(s, view_value(row->last, i));
	(v->kind == VIEW_LINES ? put_line : sheet_name)(s, row->name);
	sheet_tone(s, TONE_FAINT);
	(v->kind == VIEW_LINES ? sheet_name : sheet_text)(s, row->place);
}

/* Fills in those of the outer keys, of the name, and of the place. */
static void name_columns(const struct view *v, struct arena *arena, struct column *columns)
{
	struct column *name = &columns[v->outer], *place = name + 1;
	const char *key = arena_str(arena, measured_key(v->measured, v->outer)).ptr;

	for (size_t i = 0; i < v->outer; i++)
		columns[i].key = columns[i].title =
			arena_str(arena, measured_key(v->measured, i)).ptr;
	*name = (struct column){ "name", "Function", false };
	*place = (struct column){ "dso", "Library", false };
	if (v->subject) {
		name->title = v->kind == VIEW_CALLERS ? "Caller" : "Callee";
	} else if (v->kind == VIEW_LINES) {
		name->title = "Line";
		*place = (struct column){ "sym", "Function", false };
	} else if (v->kind != VIEW_FUNCTIONS) {
		name->title = v->kind == VIEW_GROUPS ? key : "Library";
		*place = (struct column){ "comm", NULL, false };
		if (key && (!strcmp(key, "tid") || !strcmp(key, "pid")))
			place->title = "Command";
	}
}

static const char *period_title(const struct view *v)
{
	if (view_is_timed(v))
		return "Time";
	if (v->measured->weight)
		return "Sum";
	return shows_counts(v) ? "Count" : NULL;
}

static void put_hotspots(struct sheet *s, const struct view *v, struct hotspots *h, size_t limit)
{
	bool has_total = v->kind != VIEW_LINES && v->kind != VIEW_GROUPS;
	bool shows_total = has_total && view_is_timed(v) && (v->event->waits || v->by_total);
	struct column columns[FIGURES + KEYS_MAX + 3] = {
		{ "self", "Self", true },
		{ "total", has_total ? "Total" : NULL, true },
		{ "samples", shows_counts(v) ? NULL : "Samples", true },
		{ "period", period_title(v), true },
		{ .key = "total_samples" },
		{ "total_period", shows_total ? "Total time" : NULL, true },
	};
	size_t count = MIN(limit, h->rows.len);
	struct tally rest = { 0 };

	name_columns(v, &h->index.arena, &columns[FIGURES]);
	sheet_table(s, "profile", columns);
	for (size_t i = 0; i < h->rows.len; i++)
		if (i < count)
			put_hotspot(s, v, &h->rows.items[i]);
		else
			tally_add(&rest, h->rows.items[i].self);
	sheet_end_table(s);
	if (count < h->rows.len)
		sheet_line(s, "%zu more, with %.2f%% self; --limit 0 shows them.",
			   h->rows.len - count, view_percent(v, rest));
}

void render_profile_heading(struct sheet *s, const struct view *v)
{
	struct buf title = { 0 };

	render_title(&title, v);
	if (v->raw) {
		sheet_tone(s, TONE_BAD);
		sheet_line(s, "pbuildid is missing, so these are addresses and not names. "
			      "Put it before presult: ... | pbuildid | presult report");
	}
	sheet_heading(s, "%s", buf_cstr(&title));
	if (v->subject)
		sheet_line(s, "%s of %s, which has %.2f%% in total:",
			   v->kind == VIEW_CALLERS ? "Callers" : "Callees", v->subject,
			   view_percent(v, v->shown));
	sheet_fact(s, "event", v->event ? v->event->name : STR(""));
	sheet_fact_count(s, "samples", v->total.samples);
	sheet_fact_count(s, "period", v->total.period);
	s->out->failed |= title.failed;
	buf_release(&title);
}

struct error *render_hotspots(struct sheet *s, const struct view *v, size_t limit)
{
	struct hotspots h = { 0 };
	struct error *err = hotspots_find(&h, v);

	if (!err && (h.rows.len || !sheet_is_for_people(s)))
		put_hotspots(s, v, &h, limit);
	hotspots_release(&h);
	return err;
}

static void put_caveat(struct sheet *s, const struct series *series)
{
	sheet_tone(s, TONE_DOUBTFUL);
	if (series->absent.len)
		sheet_printf(s, "%s counted: %.*s", series->seen.len ? "not always" : "not",
			     STR_ARG(series->absent));
	else if (series->counted < 0.999)
		sheet_printf(s, "scaled up from %.1f%% of the time", 100 * series->counted);
	else
		sheet_text(s, STR(""));
}

static struct error *put_series(struct sheet *s, const struct series *series)
{
	static const char *const roles[] = { [ROLE_BASE] = "base", [ROLE_TARGET] = "target" };
	struct summary sum;

	TRY(series_summarize(series, &sum));
	if (series->command.len && series->config->commands_differ)
		sheet_printf(s, "%s (%s)", series->config->label.ptr, series->command.ptr);
	else
		sheet_text(s, series->config->label);
	sheet_text(s, str_from(roles[series->role]));
	sheet_text(s, series->group);
	sheet_text(s, series->name);
	render_amount(s, &series->unit, sum.median);
	sheet_text(s, series->given_unit);
	sheet_count(s, series->seen.len);
	render_amount(s, &series->unit, sum.mean);
	sheet_percent(s, sum.deviation == 0 ? 0 : 100 * sum.deviation / fabs(sum.mean));
	render_amount(s, &series->unit, sum.least);
	render_amount(s, &series->unit, sum.most);
	put_caveat(s, series);
	return NULL;
}

/* People get only the columns that tell them something. */
struct variety {
	bool configs, roles, groups, repetitions, caveats;
};

static struct variety variety_of(const struct metrics *m)
{
	struct variety has = { 0 };

	for (size_t i = 0; i < metrics_len(m); i++) {
		const struct series *s = metrics_at(m, i);

		has.configs |= s->config != metrics_at(m, 0)->config ||
			       (s->command.len && s->config->commands_differ);
		has.roles |= s->role != ROLE_NONE;
		has.groups |= s->group.len > 0;
		has.repetitions |= s->seen.len > 1;
		has.caveats |= s->absent.len || s->counted < 0.999;
	}
	return has;
}

/* Which role ran first is a matter of chance, and should not show. */
static int compare_series(const void *pa, const void *pb, void *metrics)
{
	size_t i = *(const size_t *)pa, j = *(const size_t *)pb;
	const struct series *a = metrics_at(metrics, i), *b = metrics_at(metrics, j);

	if (a->config != b->config)
		return COMPARE(a->config->index, b->config->index);
	return a->role != b->role ? COMPARE(a->role, b->role) : COMPARE(i, j);
}

struct error *render_metrics(struct sheet *s, const struct measured *m)
{
	const struct variety has = variety_of(&m->metrics);
	const struct column columns[] = {
		{ "config", has.configs ? "Run" : NULL, false },
		{ "role", has.roles ? "Role" : NULL, false },
		{ "group", has.groups ? m->group_by : NULL, false },
		{ "name", "Metric", false },
		{ "value", has.repetitions ? "Median" : "Value", true },
		{ .key = "unit" },
		{ "runs", has.repetitions ? "Runs" : NULL, true },
		{ .key = "mean" },
		{ "deviation", has.repetitions ? "Deviation" : NULL, true },
		{ "min", has.repetitions ? "Min" : NULL, true },
		{ "max", has.repetitions ? "Max" : NULL, true },
		{ "note", has.caveats ? "Note" : NULL, false },
		{ 0 },
	};
	size_t count = metrics_len(&m->metrics), *order = calloc(count + 1, sizeof(*order));
	struct error *err = NULL;

	if (!order)
		return error_nomem();
	for (size_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_series, (void *)&m->metrics);
	sheet_table(s, "metrics", columns);
	for (size_t i = 0; !err && i < count; i++)
		err = put_series(s, metrics_at(&m->metrics, order[i]));
	sheet_end_table(s);
	free(order);
	return err;
}

static void put_flaws(struct sheet *s, const struct quality *q)
{
	static const struct column columns[] = {
		{ .key = "flaw" }, { .key = "percent" }, { .key = "remedy" }, { 0 }
	};

	sheet_table(s, "quality", columns);
	for (enum flaw f = 0; q->statement && f < FLAWS; f++) {
		sheet_text(s, str_from(flaw_keys[f]));
		sheet_percent(s, q->percent[f]);
		sheet_text(s, str_from(q->remedy[f]));
	}
}

void render_quality(struct sheet *s, const struct quality *q)
{
	sheet_paragraph(s);
	if (!sheet_is_for_people(s))
		put_flaws(s, q);
	else if (q->statement)
		sheet_line(s, "%s", q->statement);
	sheet_remarks(s, &q->remarks);
}
