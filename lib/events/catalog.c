#include "events/catalog.h"

#include <unistd.h>

#include "events/tracefs.h"

struct error *catalog_open(const struct catalog_options *options, const struct diag *diag,
			   struct catalog **out)
{
	struct catalog *c = calloc(1, sizeof(*c));

	if (!c)
		return error_nomem();
	if (options)
		c->options = *options;
	c->diag = diag;
	c->tracefs = -1;
	if (!c->options.cpuid && !cpuid_of_host(c->host))
		strcpy(c->host, "unknown");
	c->foreign = c->options.cpuid && !cpuid_is_host(c->options.cpuid);
	c->pmus = (struct pmu_set){ .sysfs = c->options.sysfs,
				    .cpuid = c->options.cpuid ?: c->host,
				    .elsewhere = c->foreign && !c->options.sysfs };
	*out = c;
	return NULL;
}

void catalog_free(struct catalog *c)
{
	if (!c)
		return;
	if (c->tracefs >= 0)
		close(c->tracefs);
	pmu_set_release(&c->pmus);
	vendor_table_release(&c->vendor);
	arena_release(&c->scratch);
	free(c);
}

struct error *catalog_vendor(struct catalog *c, const struct vendor_table **out)
{
	if (!c->has_vendor) {
		vendor_table_release(&c->vendor);
		TRY(vendor_open(&c->vendor, c->options.tables, c->pmus.cpuid));
		c->has_vendor = true;
	}
	*out = &c->vendor;
	return NULL;
}

struct error *catalog_tracefs(struct catalog *c, int *fd)
{
	if (c->tracefs < 0)
		TRY(tracefs_open(c->options.sysfs, &c->tracefs));
	*fd = c->tracefs;
	return NULL;
}
