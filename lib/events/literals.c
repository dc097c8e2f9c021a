#include "events/literals.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"

#define CPUS "%s/devices/system/cpu"

static bool smt_is_on(const char *sysfs)
{
	char text[NUMBER_MAX];

	return file_read_value(text, sizeof(text), CPUS "/smt/active", sysfs) && *text == '1';
}

/* Each core, die or package is counted at the CPU that leads its @list. NULL counts CPUs. */
static double count_units(const char *sysfs, const char *list)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF), count = 0;
	char text[4 * KIB];

	for (long cpu = 0; cpu < cpus; cpu++)
		count += file_read_value(text, sizeof(text), CPUS "/cpu%ld/topology/%s", sysfs, cpu,
					 list ?: "thread_siblings_list") &&
			 (!list || strtol(text, NULL, 10) == cpu);
	return count ? (double)count : NAN;
}

static bool has_nvdimms(const char *sysfs)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/firmware/acpi/tables/NFIT", sysfs);
	return !access(path, F_OK);
}

/* How many operations an Arm core can issue in a cycle. */
static struct error *read_slots(struct catalog *c, double *value)
{
	pmu_vec cores = { 0 };
	struct error *err = pmu_set_match(&c->pmus, "cpu", &cores);
	char text[NUMBER_MAX];
	uint64_t slots;

	if (cores.len && cores.items[0]->dir &&
	    file_read_value(text, sizeof(text), "%s/caps/slots", cores.items[0]->dir) &&
	    parse_u64(str_from(text), &slots) && slots)
		*value = (double)slots;
	vec_release(&cores);
	return err;
}

struct error *literal_value(struct catalog *c, const char *name, bool whole_cpus, double *value)
{
	const char *sysfs = c->options.sysfs ?: "/sys";

	*value = NAN;
	if (!strcasecmp(name, "smt_on"))
		*value = smt_is_on(sysfs);
	else if (!strcasecmp(name, "core_wide"))
		*value = whole_cpus || !smt_is_on(sysfs);
	else if (!strcasecmp(name, "target_cpu"))
		*value = whole_cpus;
	else if (!strcasecmp(name, "has_pmem"))
		*value = has_nvdimms(sysfs);
	else if (!strcasecmp(name, "num_cpus"))
		*value = (double)sysconf(_SC_NPROCESSORS_CONF);
	else if (!strcasecmp(name, "num_cpus_online"))
		*value = count_units(sysfs, NULL);
	else if (!strcasecmp(name, "num_cores"))
		*value = count_units(sysfs, "thread_siblings_list");
	else if (!strcasecmp(name, "num_dies"))
		*value = count_units(sysfs, "die_cpus_list");
	else if (!strcasecmp(name, "num_packages"))
		*value = count_units(sysfs, "core_siblings_list");
	else if (!strcasecmp(name, "system_tsc_freq") && !c->foreign && cpuid_tsc_hz())
		*value = (double)cpuid_tsc_hz();
	else if (!strcasecmp(name, "slots"))
		TRY(read_slots(c, value));
	if (isnan(*value))
		return error_of(ERROR_NEGATIVE, "#%s is not known for this machine", name);
	return NULL;
}
