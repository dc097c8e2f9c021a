#include "events/pmu-set.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/dir.h"
#include "base/file.h"
#include "events/cpuid.h"
#include "events/known.h"

void pmu_set_release(struct pmu_set *set)
{
	vec_release(&set->names);
	strmap_release(&set->by_name);
}

static struct error *list_pmus(struct pmu_set *set)
{
	struct error *err;

	if (set->listed || set->elsewhere)
		return NULL;
	err = pmu_list(set->sysfs, &set->by_name.arena, &set->names);
	set->listed = !err || !set->sysfs;
	if (set->sysfs)
		return error_remedy(err, "name a directory that is laid out like /sys");
	/* Without /sys, as in a chroot, the generic events still work. */
	error_free(err);
	return NULL;
}

static size_t count_named(const struct pmu_set *set, bool (*is)(const char *name))
{
	size_t count = 0;

	vec_for_each(name, &set->names)
		count += is(*name);
	return count;
}

static bool is_hybrid(const struct pmu_set *set, const char *name)
{
	return pmu_is_x86_hybrid(name) || (pmu_is_core(name) && count_named(set, pmu_is_core) > 1);
}

static struct error *read_pmu(struct pmu_set *set, const char *name, const struct pmu **out)
{
	struct pmu *pmu = arena_alloc(&set->by_name.arena, sizeof(*pmu));

	if (!pmu)
		return error_nomem();
	TRY(pmu_read(set->sysfs, name, &set->by_name.arena, pmu));
	pmu->hybrid = is_hybrid(set, name);
	*out = pmu;
	return NULL;
}

static struct error *add_pmu(struct pmu_set *set, const char *name, bool in_sysfs, pmu_vec *out)
{
	struct strmap_entry *entry = strmap_intern(&set->by_name, str_from(name), NULL);
	const struct pmu *pmu;

	if (!entry)
		return error_nomem();
	pmu = entry->ptr;
	if (!pmu && in_sysfs)
		TRY(read_pmu(set, name, &pmu));
	else if (!pmu)
		TRY(known_pmu(set->cpuid, entry->key.ptr, &set->by_name.arena, &pmu));
	entry->ptr = (void *)pmu;
	return !pmu || vec_push(out, pmu) ? NULL : error_nomem();
}

static bool is_offline(const struct pmu *pmu)
{
	return pmu->cpus && !*pmu->cpus;
}

static struct error *add_if_online(struct pmu_set *set, const char *name, pmu_vec *out)
{
	TRY(add_pmu(set, name, true, out));
	out->len -= is_offline(vec_last(out));
	return NULL;
}

static struct error *add_stand_in(struct pmu_set *set, const char *name, pmu_vec *out)
{
	if (set->elsewhere || (pmu_is_core(name) && !count_named(set, pmu_is_core)))
		return add_pmu(set, name, false, out);
	return NULL;
}

static bool is_called(const char *name, const char *text)
{
	struct str bare = str_from(name);

	if (pmu_in_family(name, text) || !fnmatch(text, name, 0))
		return true;
	return str_eat(&bare, "uncore_") && is_called(bare.ptr, text);
}

struct error *pmu_set_match(struct pmu_set *set, const char *text, pmu_vec *out)
{
	size_t before = out->len;

	TRY(list_pmus(set));
	vec_for_each(name, &set->names)
		if (is_called(*name, text))
			TRY(add_pmu(set, *name, true, out));
	if (out->len > before)
		return NULL;
	if (strcmp(text, "cpu"))
		return add_stand_in(set, text, out);

	/* Arm's core PMUs have other names, and a hybrid has several. */
	vec_for_each(name, &set->names)
		if (pmu_is_core(*name))
			TRY(add_if_online(set, *name, out));
	return add_stand_in(set, text, out);
}

struct error *pmu_set_hybrids(struct pmu_set *set, pmu_vec *out)
{
	TRY(list_pmus(set));
	vec_for_each(name, &set->names)
		if (is_hybrid(set, *name))
			TRY(add_if_online(set, *name, out));
	return NULL;
}

static bool is_meant(const struct pmu_set *set, const char *name, const struct definition *def)
{
	if (!strcmp(def->pmu, "cpu"))
		return pmu_is_core(name);
	/* With its small cores turned off, a hybrid has the one PMU "cpu". */
	if (!strcmp(def->pmu, "cpu_core") && !count_named(set, pmu_is_x86_hybrid))
		return !strcmp(name, "cpu");
	return pmu_in_family(name, def->pmu);
}

static bool is_compatible(const struct pmu *pmu, const struct definition *def)
{
	char identifier[CPUID_MAX];

	/* The table is that of CPU 0, and does not hold for the other cores of a big.LITTLE. */
	if (!strcmp(def->pmu, "cpu") && !pmu_is_x86_hybrid(pmu->name))
		return !pmu->cpus || *pmu->cpus == '0';
	return !*def->compat ||
	       (file_read_value(identifier, sizeof(identifier), "%s/identifier", pmu->dir) &&
		id_matches(def->compat, str_from(identifier)));
}

struct error *pmu_set_for(struct pmu_set *set, const struct definition *def, pmu_vec *out)
{
	TRY(list_pmus(set));
	vec_for_each(name, &set->names) {
		if (!is_meant(set, *name, def))
			continue;
		TRY(add_pmu(set, *name, true, out));
		out->len -= is_offline(vec_last(out)) || !is_compatible(vec_last(out), def);
	}
	return *def->compat ? NULL : add_stand_in(set, def->pmu, out);
}

static struct error *visit_alias(const char *dir, const char *pmu, const char *name,
				 definition_visitor *visit, void *ctx)
{
	char terms[KIB], scale[64], unit[64];
	struct definition def = DEFINITION_EMPTY;

	if (!file_read_value(terms, sizeof(terms), "%s/%s", dir, name))
		return error_new("%s/%s: cannot be read", dir, name);
	def.name = name;
	def.pmu = pmu;
	def.terms = terms;
	if (file_read_value(scale, sizeof(scale), "%s/%s.scale", dir, name))
		def.scale = scale;
	if (file_read_value(unit, sizeof(unit), "%s/%s.unit", dir, name))
		def.unit = unit;
	return visit(ctx, &def);
}

static struct error *visit_aliases(const struct pmu_set *set, const char *pmu, const char *wanted,
				   definition_visitor *visit, void *ctx)
{
	struct arena arena = { 0 };
	strvec names = { 0 };
	const char *dir = arena_printf(&arena, PMU_DEVICES "/%s/events", set->sysfs ?: "/sys", pmu);
	struct error *err = dir ? NULL : error_nomem();

	if (!err && dir_exists(dir))
		err = dir_list(dir, &arena, &names);
	for (size_t i = 0; !err && i < names.len; i++) {
		const char *name = names.items[i];

		if (!strchr(name, '.') && (!wanted || !strcasecmp(name, wanted)))
			err = visit_alias(dir, pmu, name, visit, ctx);
	}
	vec_release(&names);
	arena_release(&arena);
	return err;
}

struct error *pmu_set_aliases(struct pmu_set *set, const struct pmu *only, const char *name,
			      definition_visitor *visit, void *ctx)
{
	/* In sysfs, a dot marks a scale or a unit. That spares most vendor names the search. */
	if (name && strchr(name, '.'))
		return NULL;
	TRY(list_pmus(set));
	vec_for_each(pmu, &set->names)
		if (!only || !strcmp(*pmu, only->name))
			TRY(visit_aliases(set, *pmu, name, visit, ctx));
	return NULL;
}
