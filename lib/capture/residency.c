#include "capture/residency.h"

#include <unistd.h>

#include "stream/event-name.h"

static const struct probe *residency_of(const probevec *probes, const struct probe *p)
{
	vec_for_each(other, probes)
		if (other->role == PROBE_RESIDENCY && !strcmp(other->event.name, p->event.pmu))
			return other;
	return NULL;
}

struct error *residency_plan(probevec *probes)
{
	for (size_t i = 0, count = probes->len; i < count; i++) {
		const struct probe *p = &probes->items[i];
		const char *cpus = p->event.cpus;
		struct probe *added;

		if (!p->cpus.len || !pmu_is_core_type(str_from(p->event.pmu)) ||
		    residency_of(probes, p))
			continue;
		if (str_starts(str_from(p->event.pmu), "armv") &&
		    (long)p->cpus.len >= sysconf(_SC_NPROCESSORS_CONF))
			continue;
		added = probes_add_software(probes, PROBE_RESIDENCY, p->event.pmu,
					    PERF_COUNT_SW_DUMMY);
		if (!added)
			return error_nomem();
		added->optional = true;
		TRY(cpus_parse(cpus, &added->cpus));
	}
	return NULL;
}

void residency_apply(probevec *probes)
{
	vec_for_each(p, probes) {
		const struct probe *residency =
			p->role == PROBE_EVENT ? residency_of(probes, p) : NULL;

		p->on_core_type = residency && residency->decoded;
		if (p->on_core_type)
			p->enabled = MAX(residency->running, p->running);
	}
}
