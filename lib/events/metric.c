#include "events/metric.h"

#include <fnmatch.h>
#include <strings.h>

static const struct {
	const char *name, *formula, *scale, *unit, *summary;
} generic[] = {
	{ "ipc", "instructions / cycles", "", "instructions per cycle", "Instructions per cycle" },
	{ "branch_miss_rate", "d_ratio(branch\\-misses, branches)", "100", "%",
	  "Share of branches that were mispredicted" },
	{ "cache_miss_rate", "d_ratio(cache\\-misses, cache\\-references)", "100", "%",
	  "Share of accesses that missed, mostly in the last cache" },
};

struct metric_walk {
	struct catalog *c;
	const char *group; /* or NULL */
	definition_visitor *visit;
	void *ctx;
	size_t visited;
};

static bool is_in_group(const struct definition *def, const char *group)
{
	struct str rest = str_from(def->groups), name;

	while (str_split(&rest, ';', &name))
		if (name.len && str_is_nocase(name, group))
			return true;
	return false;
}

/* A core type's metrics are of no use where it is absent. */
static struct error *visit_if_meant(void *ctx, const struct definition *def)
{
	struct metric_walk *w = ctx;
	pmu_vec able = { 0 };
	struct error *err;
	bool absent;

	if (w->group && !is_in_group(def, w->group))
		return NULL;
	err = pmu_set_for(&w->c->pmus, def, &able);
	absent = !able.len && (*def->compat || pmu_is_x86_hybrid(def->pmu));
	vec_release(&able);
	if (err || absent)
		return err;
	w->visited++;
	return w->visit(w->ctx, def);
}

static struct error *count_visit(void *count, const struct definition *def UNUSED)
{
	++*(size_t *)count;
	return NULL;
}

static struct error *visit_named(struct metric_walk *w, const struct index *index, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic); i++) {
		struct definition def = DEFINITION_EMPTY;
		size_t vendors = 0;

		if (name && strcasecmp(name, generic[i].name))
			continue;
		def.name = generic[i].name;
		def.pmu = "cpu";
		def.formula = generic[i].formula;
		def.scale = generic[i].scale;
		def.unit = generic[i].unit;
		def.summary = generic[i].summary;
		TRY(index_visit_metrics(index, def.name, count_visit, &vendors));
		if (!vendors)
			TRY(visit_if_meant(w, &def));
	}
	return index_visit_metrics(index, name, visit_if_meant, w);
}

struct error *metrics_visit(struct catalog *c, const char *name, definition_visitor *visit,
			    void *ctx)
{
	struct metric_walk w = { .c = c, .visit = visit, .ctx = ctx };
	const struct vendor_table *vendor;

	TRY(catalog_vendor(c, &vendor));
	TRY(visit_named(&w, &vendor->index, name));
	if (!name || w.visited)
		return NULL;
	w.group = name;
	return visit_named(&w, &vendor->index, NULL);
}

struct metric_search {
	const char *pmu;
	struct definition *best;
};

static struct error *keep_nearest(void *ctx, const struct definition *def)
{
	const struct metric_search *s = ctx;

	if (!strcmp(def->pmu, s->pmu) || (!*s->best->name && !pmu_is_x86_hybrid(def->pmu)))
		*s->best = *def;
	return NULL;
}

struct error *metric_find(struct catalog *c, const char *name, const char *pmu,
			  struct definition *out)
{
	const struct vendor_table *vendor;

	*out = DEFINITION_EMPTY;
	TRY(catalog_vendor(c, &vendor));
	return index_visit_metrics(&vendor->index, name, keep_nearest,
				   &(struct metric_search){ pmu, out });
}

bool metric_is_better_higher(const char *name)
{
	/* The first match holds. Of the tma_*, all but tma_info_* are shares of slots. */
	static const struct {
		const char *pattern;
		bool higher;
	} rules[] = {
		{ "*@(retiring|useful_work)", true },
		{ "*@(latency|stall|botlnk|walks|kernel|license)*", false },
		{ "tma_!(info_*)", false },
		/* ipcall and its like are the instructions from one such event to the next. */
		{ "?(*_)ip+([a-z])*", true },
		{ "*@(ipc|_ilp|_mlp)", true },
		{ "*@(hit_rat|hpki|flop|coverage|utiliz|bandwidth|_bw|frequency)*", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (!fnmatch(rules[i].pattern, name, FNM_EXTMATCH))
			return rules[i].higher;
	return false;
}
