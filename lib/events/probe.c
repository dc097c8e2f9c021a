#include "events/probe.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns 0 or an errno. */
static int try_open(const struct event *event)
{
	struct perf_event_attr attr = event->attr;
	int cpu = event->whole_cpus ? (int)strtol(event->cpus, NULL, 10) : -1;
	long fd;

	attr.disabled = true;
	if (event->max_precise)
		attr.precise_ip = 0;
	/* Some PMUs give precise events only to those who sample. */
	if (attr.precise_ip && !attr.sample_period)
		attr.sample_period = UINT32_MAX;
	fd = syscall(SYS_perf_event_open, &attr, event->whole_cpus ? -1 : 0, cpu, -1,
		     PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno;
	close((int)fd);
	return 0;
}

static struct error *cannot(const struct event *event, const char *reason)
{
	return error_of(ERROR_NEGATIVE, "%s: this machine cannot count it: %s", event->name,
			reason);
}

struct error *catalog_probe(struct catalog *c, const struct event *event)
{
	uint32_t type = event->attr.type;
	pmu_vec cores = { 0 };
	struct error *err;
	bool has_counters;
	int errnum;

	if (c->foreign || c->options.sysfs || type == PERF_TYPE_SOFTWARE ||
	    type == PERF_TYPE_TRACEPOINT)
		return NULL;
	err = pmu_set_match(&c->pmus, "cpu", &cores);
	has_counters = cores.len && cores.items[0]->dir;
	vec_release(&cores);
	TRY(err);
	if (pmu_is_core(event->pmu) && !has_counters)
		return cannot(event, "the kernel sees no hardware counters, as in most virtual "
				     "machines; cpu-clock works anywhere");

	/* Slots and sampling-only events fail alone with EINVAL, and work in their place. */
	errnum = try_open(event);
	if (errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV || errnum == ENXIO)
		return cannot(event, "its PMU does not support it");
	if (errnum == EINVAL && (type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_BREAKPOINT))
		return cannot(event, "the kernel calls it invalid");
	return NULL;
}
