#include "events/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "events/listing.h"
#include "events/metric.h"

enum { OFFERS = 4, NAME_MAX_LEN = 127, EDIT_COST = 4 };

struct offer {
	char name[NAME_MAX_LEN + 1];
	size_t cost;
};

struct guess {
	const char *typed;
	struct offer offers[OFFERS]; /* the best first */
	size_t count;
};

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements, and swaps of neighbours. */
static size_t edit_distance(struct str a, struct str b)
{
	size_t rows[3][NAME_MAX_LEN + 1] = { 0 };

	for (size_t j = 0; j <= b.len; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a.len; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b.len; j++) {
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !alike(a.ptr[i - 1], b.ptr[j - 1]));
			if (i > 1 && j > 1 && alike(a.ptr[i - 1], b.ptr[j - 2]) &&
			    alike(a.ptr[i - 2], b.ptr[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a.len % 3][b.len];
}

/* SIZE_MAX for a name that is too far off. One that holds the text ranks just after one edit. */
static size_t cost_of(const char *typed, const char *name)
{
	struct str a = str_from(typed), b = str_from(name);
	size_t tolerance = 1 + a.len / 4, edits;

	if (a.len > NAME_MAX_LEN || b.len > NAME_MAX_LEN)
		return SIZE_MAX;
	if (a.len >= 3 && b.len > a.len + 1 && strcasestr(name, typed))
		return EDIT_COST + 1 + !!strncasecmp(name, typed, a.len);
	if (MAX(a.len, b.len) - MIN(a.len, b.len) > tolerance)
		return SIZE_MAX;
	edits = edit_distance(a, b);
	return edits > tolerance ? SIZE_MAX : edits * EDIT_COST;
}

static void consider(struct guess *g, const char *name)
{
	size_t cost = cost_of(g->typed, name), at = 0;

	for (; at < g->count && g->offers[at].cost <= cost; at++)
		if (!strcmp(g->offers[at].name, name))
			return;
	if (cost == SIZE_MAX || at == OFFERS)
		return;
	g->count = MIN(g->count + 1, OFFERS);
	memmove(&g->offers[at + 1], &g->offers[at], (g->count - 1 - at) * sizeof(*g->offers));
	g->offers[at].cost = cost;
	snprintf(g->offers[at].name, sizeof(g->offers[at].name), "%s", name);
}

static struct error *consider_definition(void *ctx, const struct definition *def)
{
	if (!def->deprecated)
		consider(ctx, def->name);
	return NULL;
}

/* perf's names for what it measures without the kernel. */
static bool is_tool_event(const char *name)
{
	return !strcmp(name, "duration_time") || !strcmp(name, "user_time") ||
	       !strcmp(name, "system_time");
}

static struct error *verdict(const struct catalog *c, const struct guess *g, struct str typed,
			     const char *what)
{
	struct buf text = { 0 };
	struct error *err;

	if (is_tool_event(g->typed))
		return error_of(ERROR_NEGATIVE,
				"%s: not an event; pcapture counts wall-time, "
				"user-time and system-time for every command",
				g->typed);
	buf_printf(&text, "%.*s: no such %s", STR_ARG(typed), what);
	if (!strchr(g->typed, ':'))
		buf_printf(&text, " on %s", c->pmus.cpuid);
	for (size_t i = 0; i < g->count; i++)
		buf_printf(&text, "%s%s", i ? ", " : "; the nearest: ", g->offers[i].name);
	if (!c->vendor.index.count && !strchr(g->typed, ':'))
		buf_puts(&text, "; " NO_TABLE);
	else if (!c->vendor.dir && !strchr(g->typed, ':'))
		buf_puts(&text, "; 'pfetch events' gets the vendors' latest tables");
	else if (!g->count)
		buf_puts(&text, "; 'pevents --list WORD' searches");
	err = buf_error(&text) ?: error_of(ERROR_NEGATIVE, "%s", buf_cstr(&text));
	buf_release(&text);
	return err;
}

static struct error *refuse_metric(void *ctx, const struct definition *def UNUSED)
{
	return error_of(ERROR_NEGATIVE,
			"%s: not an event; pcapture -M counts metrics and their groups",
			((const struct guess *)ctx)->typed);
}

struct error *suggest_names(struct catalog *c, struct str typed, const char *name,
			    const struct pmu *only)
{
	struct guess g = { .typed = name };

	if (!only)
		TRY(metrics_visit(c, name, refuse_metric, &g));
	TRY(listing_names(c, only, consider_definition, &g));
	for (size_t i = 0; only && i < only->nformats; i++)
		consider(&g, only->formats[i].name);
	if (!only && !c->pmus.elsewhere)
		error_free(listing_tracepoints(c, consider_definition, &g));
	return verdict(c, &g, typed, only ? "event or term" : "event");
}

struct error *suggest_pmus(struct catalog *c, struct str typed, const char *name)
{
	struct guess g = { .typed = name };

	vec_for_each(pmu, &c->pmus.names)
		consider(&g, *pmu);
	TRY(listing_names(c, NULL, consider_definition, &g));
	return verdict(c, &g, typed, "PMU or event");
}

static struct error *consider_metric(void *ctx, const struct definition *def)
{
	struct str rest = str_from(def->groups), group;
	char name[NAME_MAX_LEN + 1];

	consider(ctx, def->name);
	while (str_split(&rest, ';', &group)) {
		snprintf(name, sizeof(name), "%.*s", STR_ARG(group));
		consider(ctx, name);
	}
	return NULL;
}

struct error *suggest_metrics(struct catalog *c, const char *name)
{
	struct guess g = { .typed = name };

	TRY(metrics_visit(c, NULL, consider_metric, &g));
	return verdict(c, &g, str_from(name), "metric or group");
}
