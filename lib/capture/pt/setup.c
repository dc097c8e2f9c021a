#include "capture/pt/setup.h"

#include <errno.h>

#include "base/file.h"
#include "base/number.h"
#include "events/pmu.h"

/*
 * An MTC packet every 8 ticks of the crystal places a branch within a context switch of a
 * microsecond. A PSB every 16 KiB bounds what an overflow costs, and lets decoders share work.
 */
enum { MTC_PERIOD = 3, PSB_PERIOD = 3 };

struct terms {
	const struct pmu *pmu;
	uint64_t config[PMU_CONFIGS];
};

/* Capabilities are in hex. One that the kernel does not list is 0. */
static uint64_t capability(const struct pmu *pmu, const char *name)
{
	char text[NUMBER_MAX];
	uint64_t value;

	if (!file_read_value(text, sizeof(text), "%s/caps/%s", pmu->dir, name) ||
	    !parse_hex(str_from(text), &value))
		return 0;
	return value;
}

/* Of the periods whose bits are in @valid, the longest up to @wanted, or else the shortest. */
static uint64_t nearest_period(uint64_t valid, unsigned wanted)
{
	uint64_t shorter = valid & ((UINT64_C(2) << wanted) - 1);

	return (uint64_t)(shorter ? 63 - __builtin_clzll(shorter) : __builtin_ctzll(valid));
}

static struct error *set_term(struct terms *t, const char *term, uint64_t value)
{
	return pmu_encode_term(t->pmu, str_from(term), value, t->config);
}

/* The file reads "NUMERATOR:DENOMINATOR", and has zeroes if the CPU does not tell. */
static bool read_crystal_ratio(const struct pmu *pmu, struct record *info)
{
	char text[2 * NUMBER_MAX];
	uint64_t numerator, denominator;
	struct str rest, first;

	if (!file_read_value(text, sizeof(text), "%s/tsc_art_ratio", pmu->dir))
		return false;
	rest = str_from(text);
	if (!str_split(&rest, ':', &first) || !parse_u64(first, &numerator) || !rest.ptr ||
	    !parse_u64(rest, &denominator) || !numerator || !denominator)
		return false;
	record_set_u64(info, F_TSCNUM, numerator);
	record_set_u64(info, F_TSCDEN, denominator);
	return true;
}

static void read_nominal_ratio(const struct pmu *pmu, struct record *info)
{
	char text[NUMBER_MAX];
	uint64_t ratio;

	if (file_read_value(text, sizeof(text), "%s/max_nonturbo_ratio", pmu->dir) &&
	    parse_u64(str_from(text), &ratio) && ratio)
		record_set_u64(info, F_NOMFREQ, ratio);
}

/* Without MTC packets the only times are those in PSBs, so these stay as frequent as can be. */
static struct error *choose_timing(struct terms *t, struct record *info)
{
	uint64_t mtc = capability(t->pmu, "mtc") ? capability(t->pmu, "mtc_periods") : 0;
	uint64_t psb = capability(t->pmu, "psb_cyc") ? capability(t->pmu, "psb_periods") : 0;

	TRY(set_term(t, "tsc", 1));
	read_nominal_ratio(t->pmu, info);
	if (!mtc || !read_crystal_ratio(t->pmu, info))
		return NULL;
	record_set_u64(info, F_MTCFREQ, nearest_period(mtc, MTC_PERIOD));
	TRY(set_term(t, "mtc", 1));
	TRY(set_term(t, "mtc_period", record_u64(info, F_MTCFREQ)));
	return psb ? set_term(t, "psb_period", nearest_period(psb, PSB_PERIOD)) : NULL;
}

static struct error *configure(const struct pmu *pmu, struct pt_setup *out)
{
	struct terms t = { .pmu = pmu };

	record_init(&out->auxinfo, REC_AUXINFO);
	TRY(choose_timing(&t, &out->auxinfo));

	/* Kernels that lack these two terms always trace branches. */
	if (pmu_format(pmu, STR("pt")) && pmu_format(pmu, STR("branch"))) {
		TRY(set_term(&t, "pt", 1));
		TRY(set_term(&t, "branch", 1));
	}
	record_set_text(&out->auxinfo, F_FORMAT, PT_PMU);
	record_set_text(&out->auxinfo, F_SCOPE, "cpu");
	record_set_u64(&out->auxinfo, F_CONFIG, t.config[0]);

	/* The kernel patches its own code as it runs, so no file could decode that. */
	out->attr = (struct perf_event_attr){
		.type = pmu->type,
		.size = sizeof(out->attr),
		.config = t.config[0],
		.sample_period = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	return NULL;
}

struct error *pt_setup_read(const char *sysfs, struct pt_setup *out)
{
	struct arena arena = { 0 };
	struct pmu pmu;
	struct error *err = pmu_read(sysfs, PT_PMU, &arena, &pmu);

	if (!err) {
		err = configure(&pmu, out);
	} else if (err->errnum == ENOENT) {
		error_free(err);
		err = error_new(
			"this machine has no Intel PT (the kernel lists no %s PMU); it takes "
			"an Intel CPU from Broadwell on, and few virtual machines pass it "
			"through",
			PT_PMU);
	}
	arena_release(&arena);
	return err;
}
