#include "events/tables/pfm.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>

#include "events/cpuid.h"
#include "events/tables/index.h"

/* The only way to have it encode for a CPU that it does not run on. */
#define ENCODE_ANY "LIBPFM_ENCODE_INACTIVE"

/* It encodes the whole register, with the bits that the kernel sets by itself. */
#define X86_KERNEL_BITS UINT64_C(0x30000530000)
#define ARM_EVENT_BITS UINT64_C(0xffff)

#define INTEL(models) "GenuineIntel-6-(" models ")"

/* For a CPU that is not this one. The first row that matches holds; a hybrid has two models. */
static const struct model {
	const char *cpuid, *name, *atom;
} models[] = {
	{ INTEL("1A|1E|1F"), "nhm", NULL },
	{ INTEL("2E"), "nhm_ex", NULL },
	{ INTEL("25"), "wsm", NULL },
	{ INTEL("2C|2F"), "wsm_dp", NULL },
	{ INTEL("2A"), "snb", NULL },
	{ INTEL("2D"), "snb_ep", NULL },
	{ INTEL("3A"), "ivb", NULL },
	{ INTEL("3E"), "ivb_ep", NULL },
	{ INTEL("3C|45|46"), "hsw", NULL },
	{ INTEL("3F"), "hsw_ep", NULL },
	{ INTEL("3D|47"), "bdw", NULL },
	{ INTEL("4F|56"), "bdw_ep", NULL },
	{ INTEL("4E|5E|8E|9E|A5|A6"), "skl", NULL },
	{ INTEL("55") "-[0-4]", "skx", NULL },
	{ INTEL("55") "-[5-9A-F]", "clx", NULL },
	{ INTEL("7D|7E|8C|8D|A7"), "icl", NULL },
	{ INTEL("6A|6C"), "icx", NULL },
	{ INTEL("8F|CF"), "spr", NULL },
	{ INTEL("AD|AE"), "gnr", NULL },
	{ INTEL("97|9A|B7|BA|BF"), "adl_glc", "adl_grt" },
	{ INTEL("37|4C|4D"), "slm", NULL },
	{ INTEL("5C|5F"), "glm", NULL },
	{ INTEL("86"), "tmt", NULL },
	{ INTEL("57"), "knl", NULL },
	{ INTEL("85"), "knm", NULL },
	{ "AuthenticAMD-23-[12]?.", "amd64_fam17h_zen1", NULL },
	{ "AuthenticAMD-23-.*", "amd64_fam17h_zen2", NULL },
	{ "AuthenticAMD-25-[245]?.", "amd64_fam19h_zen3", NULL },
	{ "AuthenticAMD-25-.*", "amd64_fam19h_zen4", NULL },
	{ "AuthenticAMD-26-[12467]?.", "amd64_fam1ah_zen5", NULL },
};

/* What Intel and perf call the architectural events. libpfm4 has other names for them. */
static const struct {
	const char *name, *terms, *summary;
} intel_names[] = {
	{ "cpu_clk_unhalted.ref_tsc", "event=0x0,umask=0x3", "Cycles at the rate of the TSC" },
	{ "cpu_clk_unhalted.thread", "event=0x3c", "Cycles in which the thread is not halted" },
	{ "cpu_clk_unhalted.thread_p", "event=0x3c", "Cycles in which the thread is not halted" },
	{ "inst_retired.any", "event=0xc0", "Instructions retired" },
	{ "inst_retired.any_p", "event=0xc0", "Instructions retired" },
};

struct pfm {
	void *library;
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_terminate) *terminate;
	__typeof__(pfm_get_pmu_info) *pmu_info;
	__typeof__(pfm_get_event_next) *next_event;
	__typeof__(pfm_get_event_info) *event_info;
	__typeof__(pfm_get_event_attr_info) *attr_info;
	__typeof__(pfm_get_os_event_encoding) *encode;

	/* While one of its PMUs is read. */
	pfm_pmu_info_t pmu;
	const char *our_pmu;
	struct index_builder builder;
};

static bool start(struct pfm *p)
{
	bool was_set = getenv(ENCODE_ANY), started;

	p->initialize = dlsym(p->library, "pfm_initialize");
	p->terminate = dlsym(p->library, "pfm_terminate");
	p->pmu_info = dlsym(p->library, "pfm_get_pmu_info");
	p->next_event = dlsym(p->library, "pfm_get_event_next");
	p->event_info = dlsym(p->library, "pfm_get_event_info");
	p->attr_info = dlsym(p->library, "pfm_get_event_attr_info");
	p->encode = dlsym(p->library, "pfm_get_os_event_encoding");
	if (!p->initialize || !p->terminate || !p->pmu_info || !p->next_event || !p->event_info ||
	    !p->attr_info || !p->encode || setenv(ENCODE_ANY, "1", false))
		return false;
	started = p->initialize() == PFM_SUCCESS;
	if (!was_set)
		unsetenv(ENCODE_ANY);
	return started;
}

/* @mask is NULL for the event alone. What does not encode, as for want of a mask, is left out. */
static struct error *add(struct pfm *p, const pfm_event_info_t *event,
			 const pfm_event_attr_info_t *mask, bool hidden)
{
	struct definition def = DEFINITION_EMPTY;
	char query[512], name[256], terms[80];
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = ARRAY_SIZE(codes) };
	bool arm = str_starts(str_from(p->pmu.name), "arm_");
	int len;

	snprintf(name, sizeof(name), "%s%s%s", event->name, mask ? "." : "",
		 mask ? mask->name : "");
	snprintf(query, sizeof(query), "%s::%s", p->pmu.name, name);
	if (p->encode(query, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &arg) != PFM_SUCCESS)
		return NULL;
	len = snprintf(terms, sizeof(terms), "config=0x%" PRIx64,
		       codes[0] & (arm ? ARM_EVENT_BITS : ~X86_KERNEL_BITS));
	if (arg.count > 1)
		snprintf(terms + len, sizeof(terms) - (size_t)len, ",config1=0x%" PRIx64, codes[1]);

	def.name = name;
	def.pmu = p->our_pmu;
	def.terms = terms;
	def.summary = (mask ? mask->desc : event->desc) ?: "";
	def.details = event->desc ?: "";
	def.deprecated = hidden;
	return index_add(&p->builder, &def);
}

static struct error *add_events(struct pfm *p)
{
	for (int id = p->pmu.first_event; id >= 0; id = p->next_event(id)) {
		pfm_event_info_t event = { .size = sizeof(event) };
		size_t before = p->builder.drafts.len;

		if (p->event_info(id, PFM_OS_NONE, &event) != PFM_SUCCESS)
			continue;
		for (int i = 0; i < event.nattrs; i++) {
			pfm_event_attr_info_t mask = { .size = sizeof(mask) };

			if (p->attr_info(id, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
			    mask.type == PFM_ATTR_UMASK)
				TRY(add(p, &event, &mask, false));
		}
		/* Alone it stands for its default mask, whose name says more. */
		TRY(add(p, &event, NULL, p->builder.drafts.len > before));
	}
	return NULL;
}

static struct error *add_intel_names(struct pfm *p)
{
	for (size_t i = 0; i < ARRAY_SIZE(intel_names); i++) {
		struct definition def = DEFINITION_EMPTY;

		def.name = intel_names[i].name;
		def.pmu = p->our_pmu;
		def.terms = intel_names[i].terms;
		def.summary = intel_names[i].summary;
		TRY(index_add(&p->builder, &def));
	}
	return NULL;
}

/* Our name for the PMU at hand, if it is one of @model's; without a model, if it was detected. */
static const char *role_of(const struct pfm *p, const struct model *model)
{
	if (!model)
		return p->pmu.is_present && p->pmu.type == PFM_PMU_TYPE_CORE ? "cpu" : NULL;
	if (!strcmp(p->pmu.name, model->name))
		return model->atom ? "cpu_core" : "cpu";
	return model->atom && !strcmp(p->pmu.name, model->atom) ? "cpu_atom" : NULL;
}

static struct error *compile(struct pfm *p, const struct model *model, struct buf *out)
{
	/* A newer library than the header has more PMUs. */
	for (unsigned id = 0; id < 4 * PFM_PMU_MAX; id++) {
		p->pmu = (pfm_pmu_info_t){ .size = sizeof(p->pmu) };
		p->our_pmu = p->pmu_info(id, &p->pmu) == PFM_SUCCESS ? role_of(p, model) : NULL;
		if (!p->our_pmu)
			continue;
		if (model && str_starts(str_from(model->cpuid), "GenuineIntel"))
			TRY(add_intel_names(p));
		TRY(add_events(p));
	}
	return p->builder.drafts.len ? index_write(&p->builder, out) : NULL;
}

struct error *pfm_compile(const char *cpuid, struct inputs *inputs, struct buf *out)
{
	const struct model *model = NULL;
	Dl_info where;
	struct pfm p = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; !model && i < ARRAY_SIZE(models); i++)
		if (cpuid_matches(models[i].cpuid, cpuid))
			model = &models[i];
	if (model || cpuid_is_host(cpuid))
		p.library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	if (!p.library)
		return NULL;
	if (start(&p)) {
		if (dladdr(p.initialize, &where))
			err = inputs_add(inputs, where.dli_fname) ?: compile(&p, model, out);
		p.terminate();
	}
	index_builder_release(&p.builder);
	dlclose(p.library);
	return err;
}
