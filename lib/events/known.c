#include "events/known.h"

#include "events/cpuid.h"
#include "events/event.h"

#define INTEL "GenuineIntel-.*"
#define INTEL_6(models) "GenuineIntel-6-(" models ")"
#define AMD "(AuthenticAMD|HygonGenuine)-.*"
#define ARM "0x.*"

#define INTEL_CORES "cpu(_core|_atom|_lowpower)?"
#define INTEL_BOXES "uncore_[a-z0-9_]+"
#define UMASK2 "umask=config:8-15,40-47 eq=config:36"
#define FABRIC_TO_ZEN3 "event=config:0-7,32-35,59-60 umask=config:8-15"

enum { FORMATS_MAX = 32 };

/* Every row that matches adds its formats; where two give a term, the first holds. */
static const struct {
	const char *cpuid, *pmu, *formats;
} rows[] = {
	{ INTEL_6("BD|C5|C6|CC|D5|DD"), INTEL_CORES, UMASK2 },
	{ "GenuineIntel-(18|19)-.*", INTEL_CORES, UMASK2 },
	{ INTEL, INTEL_CORES,
	  "event=config:0-7 umask=config:8-15 edge=config:18 pc=config:19 any=config:21 "
	  "inv=config:23 cmask=config:24-31 in_tx=config:32 in_tx_cp=config:33 "
	  "offcore_rsp=config1:0-63 ldlat=config1:0-15 frontend=config1:0-23" },

	{ INTEL_6("55"), "uncore_iio(_[0-9]+)?", "ch_mask=config:36-43 fc_mask=config:44-46" },
	{ INTEL, "uncore_iio(_[0-9]+)?", "ch_mask=config:36-47 fc_mask=config:48-50" },
	{ INTEL_6("2D"), "uncore_cbox(_[0-9]+)?",
	  "filter_tid=config1:0-4 filter_state=config1:18-22 filter_opc=config1:23-31" },
	{ INTEL_6("3E|3F|4F|56"), "uncore_cbox(_[0-9]+)?",
	  "filter_tid=config1:0-5 filter_state=config1:17-23 filter_opc=config1:52-60 "
	  "filter_nc=config1:62" },
	{ INTEL, "uncore_pcu(_[0-9]+)?", "occ_sel=config:14-15" },
	{ INTEL, INTEL_BOXES,
	  "event=config:0-7,21 umask=config:8-15,32-63 edge=config:18 inv=config:23 "
	  "thresh=config:24-31" },

	{ AMD, "cpu",
	  "event=config:0-7,32-35 umask=config:8-15 edge=config:18 pc=config:19 inv=config:23 "
	  "cmask=config:24-31" },
	{ "AuthenticAMD-23-.*", "amd_l3", "slicemask=config:48-51 threadmask=config:56-63" },
	{ "AuthenticAMD-2[56]-.*", "amd_l3",
	  "coreid=config:42-44 enallslices=config:46 enallcores=config:47 sliceid=config:48-50 "
	  "threadmask=config:56-57" },
	{ AMD, "amd_l3", "event=config:0-7 umask=config:8-15" },
	{ "AuthenticAMD-23-.*", "amd_df", FABRIC_TO_ZEN3 },
	{ "AuthenticAMD-25-[245]?.", "amd_df", FABRIC_TO_ZEN3 },
	{ AMD, "amd_df", "event=config:0-7,32-38 umask=config:8-15,24-27" },
	{ AMD, "amd_umc(_[0-9]+)?", "event=config:0-7 rdwrmask=config:8-9" },

	{ ARM, "cpu|armv8_[a-z0-9_]+", "event=config:0-15 long=config1:0" },
	{ ARM, "hisi_[a-z0-9_,]+", "event=config:0-15" },
};

static struct error *add_formats(struct pmu *pmu, struct pmu_format *formats, struct str text,
				 struct arena *arena)
{
	struct str bits, term;

	while (str_word(&text, &bits) && pmu->nformats < FORMATS_MAX) {
		struct pmu_format *format = &formats[pmu->nformats];

		str_split(&bits, '=', &term);
		if (pmu_format(pmu, term) || !pmu_format_parse(bits, format))
			continue;
		format->name = arena_str(arena, term).ptr;
		if (!format->name)
			return error_nomem();
		pmu->nformats++;
	}
	return NULL;
}

struct error *known_pmu(const char *cpuid, const char *name, struct arena *arena,
			const struct pmu **out)
{
	struct pmu_format *formats = arena_calloc(arena, FORMATS_MAX, sizeof(*formats));
	struct pmu *pmu = arena_calloc(arena, 1, sizeof(*pmu));
	bool takes_raw =
		pmu_is_core(name) && (!pmu_is_x86_hybrid(name) || !strcmp(name, "cpu_core"));

	if (!formats || !pmu)
		return error_nomem();
	pmu->name = name;
	pmu->type = takes_raw ? PERF_TYPE_RAW : EVENT_TYPE_UNKNOWN;
	pmu->hybrid = pmu_is_x86_hybrid(name);
	pmu->formats = formats;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (cpuid_matches(rows[i].cpuid, cpuid) && id_matches(rows[i].pmu, str_from(name)))
			TRY(add_formats(pmu, formats, str_from(rows[i].formats), arena));
	*out = pmu->nformats ? pmu : NULL;
	return NULL;
}
