/* A PMU as sysfs describes it: its type, its CPUs, and the bits that each term goes to. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/vec.h"

/* A format for the directory of all PMUs, given what stands for /sys. */
#define PMU_DEVICES "%s/bus/event_source/devices"

enum { PMU_CONFIGS = 4 }; /* config, config1, config2, config3 */

struct pmu_format {
	const char *name;
	unsigned word; /* which config */
	uint64_t mask; /* a value fills these bits from the lowest up */
};

/* All that it points to is in the arena that it was read into. */
struct pmu {
	const char *name;
	const char *dir; /* for its other files, such as caps/; NULL if it is not from sysfs */
	uint32_t type;
	const char *cpus; /* or NULL; empty if they are all offline */
	bool hybrid;	  /* it counts for one of several types of core */
	const struct pmu_format *formats;
	size_t nformats;
};

/* @sysfs stands for /sys, or is NULL. If there is no such PMU, the error has ENOENT. */
struct error *pmu_read(const char *sysfs, const char *name, struct arena *arena, struct pmu *out);

/* Appends the names of all PMUs, boxes in the order of their numbers. */
struct error *pmu_list(const char *sysfs, struct arena *arena, strvec *names);

/* NULL if the PMU has no such term. */
const struct pmu_format *pmu_format(const struct pmu *pmu, struct str term);

/* Replaces the term's bits in @config. An unknown term or too large a value is an error. */
struct error *pmu_encode_term(const struct pmu *pmu, struct str term, uint64_t value,
			      uint64_t config[PMU_CONFIGS]);

/* Reads a format file's text, such as "config:0-7,32-35", and leaves the name alone. */
bool pmu_format_parse(struct str text, struct pmu_format *out);

/* Does a PMU of this name count for a core, so that it can follow a task? */
bool pmu_is_core(const char *name);

/* Is it one of the core PMUs of a hybrid x86, such as cpu_atom? */
static inline bool pmu_is_x86_hybrid(const char *name)
{
	return str_starts(str_from(name), "cpu_");
}

/* The order of PMUs: that of the big cores leads, as it does in perf, and boxes go by number. */
static inline int pmu_compare(const char *a, const char *b)
{
	return COMPARE(!strcmp(b, "cpu_core"), !strcmp(a, "cpu_core")) ?: strverscmp(a, b);
}

/* Is @name the PMU @family itself, or one of its numbered boxes? */
bool pmu_in_family(const char *name, const char *family);
