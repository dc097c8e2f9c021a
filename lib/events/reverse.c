#include "events/reverse.h"

#include "events/listing.h"
#include "events/terms.h"

/* USR, OS, INT and EN: codes that are copied from a manual have them, but the kernel decides. */
#define X86_CONTROL_BITS UINT64_C(0x530000)

struct code_search {
	struct catalog *c;
	const struct pmu *pmu;
	uint64_t config[PMU_CONFIGS];
	struct definition *best;
};

static struct error *compare(void *ctx, const struct definition *def)
{
	struct code_search *search = ctx;
	struct definition *best = search->best;
	const char **strings[] = { &best->name,	   &best->terms, &best->summary,
				   &best->details, &best->scale, &best->unit };
	uint64_t config[PMU_CONFIGS];
	struct error *unfit;

	if (!*def->terms || (*best->name && (!best->deprecated || def->deprecated)))
		return NULL;
	unfit = terms_encode(search->pmu, str_from(def->terms), STR(""), config);
	if (unfit || memcmp(config, search->config, sizeof(config))) {
		error_free(unfit);
		return NULL;
	}
	*best = *def;
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		*strings[i] = arena_str(&search->c->scratch, str_from(*strings[i])).ptr;
		if (!*strings[i])
			return error_nomem();
	}
	return NULL;
}

struct error *reverse_lookup(struct catalog *c, const struct pmu *pmu,
			     const uint64_t config[PMU_CONFIGS], struct definition *out)
{
	struct code_search search = { .c = c, .pmu = pmu, .best = out };

	*out = DEFINITION_EMPTY;
	memcpy(search.config, config, sizeof(search.config));
	if (pmu_is_core(pmu->name) && pmu_format(pmu, STR("cmask")))
		search.config[0] &= ~X86_CONTROL_BITS;
	return listing_names(c, pmu, compare, &search);
}
