/*
 * Where a machine's events are defined: its PMUs, the vendor's tables and tracefs. Nothing is
 * read until a name needs it, so generic names touch no table. parse.h looks names up in it.
 */
#pragma once

#include "events/cpuid.h"
#include "events/pmu-set.h"
#include "events/tables/vendor.h"

#define NO_TABLE "no vendor table for this CPU is at hand; 'pfetch events' gets them"

/* Each is NULL for this machine's own. The strings must outlive the catalog. */
struct catalog_options {
	const char *cpuid;
	const char *tables; /* a directory in Linux's layout or perfmon's */
	const char *sysfs;  /* what stands for /sys */
	bool name_raw;	    /* look for the `alias` of raw codes */
};

struct catalog {
	struct catalog_options options;
	const struct diag *diag;
	char host[CPUID_MAX];
	bool foreign; /* the CPU is not this machine's */
	struct pmu_set pmus;

	/* Through the functions below, which open them when first wanted. */
	struct vendor_table vendor;
	bool has_vendor;
	int tracefs;

	struct arena scratch; /* for one clause */
};

/* @options and @diag may be NULL. */
struct error *catalog_open(const struct catalog_options *options, const struct diag *diag,
			   struct catalog **out);

/* Accepts NULL. Event lists outlive it. */
void catalog_free(struct catalog *c);

struct error *catalog_vendor(struct catalog *c, const struct vendor_table **out);
struct error *catalog_tracefs(struct catalog *c, int *fd);
