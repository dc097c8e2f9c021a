#include "events/listing.h"

#include <fnmatch.h>

#include "base/strmap.h"
#include "events/generic.h"
#include "events/metric.h"
#include "events/tracefs.h"
#include "stream/record.h"

struct definition_walk {
	struct catalog *c;
	const struct pmu *only;
	definition_visitor *visit;
	void *ctx;
	pmu_vec able;
};

static struct error *visit_generic(struct definition_walk *w)
{
	struct generic_event generic;

	for (size_t i = 0; generic_at(i, &generic); i++) {
		struct definition def = DEFINITION_EMPTY;

		def.name = generic.name;
		def.pmu = generic_pmu(generic.type);
		def.summary = generic.description;
		def.details = generic.synonym ?: "";
		TRY(w->visit(w->ctx, &def));
	}
	return NULL;
}

static struct error *visit_if_able(void *ctx, const struct definition *def)
{
	struct definition_walk *w = ctx;

	w->able.len = 0;
	TRY(pmu_set_for(&w->c->pmus, def, &w->able));
	vec_for_each(pmu, &w->able)
		if (!w->only || *pmu == w->only)
			return w->visit(w->ctx, def);
	return NULL;
}

struct error *listing_names(struct catalog *c, const struct pmu *only, definition_visitor *visit,
			    void *ctx)
{
	struct definition_walk w = { .c = c, .only = only, .visit = visit, .ctx = ctx };
	const struct vendor_table *vendor;
	struct error *err;

	TRY(catalog_vendor(c, &vendor));
	if (!only)
		TRY(visit_generic(&w));
	err = index_visit(&vendor->index, NULL, visit_if_able, &w);
	vec_release(&w.able);
	return err ?: pmu_set_aliases(&c->pmus, only, NULL, visit, ctx);
}

struct error *listing_tracepoints(struct catalog *c, definition_visitor *visit, void *ctx)
{
	struct definition def = DEFINITION_EMPTY;
	strvec names = { 0 };
	struct error *err;
	int tracefs;

	TRY(catalog_tracefs(c, &tracefs));
	def.pmu = generic_pmu(PERF_TYPE_TRACEPOINT);
	err = tracefs_match(tracefs, "*", "*", &c->scratch, &names);
	for (size_t i = 0; !err && i < names.len; i++) {
		def.name = names.items[i];
		err = visit(ctx, &def);
	}
	vec_release(&names);
	return err;
}

struct search {
	const char *const *words;
	definition_visitor *visit;
	void *ctx;
	struct strmap seen;
	struct buf key;
};

/* "uncore_imc" for "uncore_imc_3", so that a name shows once and not for each box. */
static struct str family_of(const char *pmu)
{
	const char *suffix = strrchr(pmu, '_');

	if (suffix && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")])
		return str_span(pmu, suffix);
	return str_from(pmu);
}

static bool has_word(const struct definition *def, const char *word)
{
	if (strpbrk(word, "*?[") && !fnmatch(word, def->name, FNM_CASEFOLD))
		return true;
	return strcasestr(def->name, word) || strcasestr(def->summary, word) ||
	       strcasestr(def->details, word) || strcasestr(def->groups, word) ||
	       !strcasecmp(def->pmu, word);
}

static struct error *visit_if_wanted(void *ctx, const struct definition *def)
{
	struct search *s = ctx;
	struct definition shown = *def;
	const struct strmap_entry *entry;
	bool added;

	if (def->deprecated)
		return NULL;
	for (const char *const *word = s->words; *word; word++)
		if (!has_word(def, *word))
			return NULL;

	buf_clear(&s->key);
	list_add(&s->key, family_of(def->pmu));
	buf_puts(&s->key, def->name);
	entry = s->key.failed ? NULL : strmap_intern(&s->seen, buf_str(&s->key), &added);
	if (!entry)
		return error_nomem();
	shown.pmu = entry->key.ptr;
	return added ? s->visit(s->ctx, &shown) : NULL;
}

static struct error *visit_metric_if_wanted(void *ctx, const struct definition *def)
{
	struct definition shown = *def;

	shown.pmu = "metric";
	return visit_if_wanted(ctx, &shown);
}

struct error *catalog_search(struct catalog *c, const char *const *words, definition_visitor *visit,
			     void *ctx)
{
	struct search s = { .words = words, .visit = visit, .ctx = ctx };
	struct error *err = listing_names(c, NULL, visit_if_wanted, &s);
	int tracefs;

	if (!err)
		err = metrics_visit(c, NULL, visit_metric_if_wanted, &s);
	if (!err && !c->vendor.index.count)
		diag_say(c->diag, "%s: " NO_TABLE, c->pmus.cpuid);
	if (!err && !c->pmus.elsewhere) {
		struct error *unreachable = catalog_tracefs(c, &tracefs);

		if (!unreachable)
			err = listing_tracepoints(c, visit_if_wanted, &s);
		diag_error(c->options.sysfs ? NULL : c->diag,
			   error_at(unreachable, "tracepoints are left out"));
	}
	strmap_release(&s.seen);
	buf_release(&s.key);
	return err;
}
