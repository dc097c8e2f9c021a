#include "events/probe.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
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

enum { GROUP_MAX = 64 }; /* more than any PMU has counters */

static int open_member(const struct event *event, int leader)
{
	struct perf_event_attr attr = event->attr;

	attr.disabled = leader < 0;
	attr.exclude_kernel = attr.exclude_guest = 1;
	attr.exclude_user = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/* The kernel checks a group against an idle PMU, so only running it tells. It is put on at once. */
static bool runs(int leader, const char *cpus)
{
	struct {
		uint64_t value, enabled, running;
	} got = { 0 };
	cpu_set_t before, own;

	CPU_ZERO(&own);
	CPU_SET(cpus ? strtoul(cpus, NULL, 10) : 0, &own);
	if (cpus && (sched_getaffinity(0, sizeof(before), &before) ||
		     sched_setaffinity(0, sizeof(own), &own)))
		return true;
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	if (read(leader, &got, sizeof(got)) < 0)
		got.running = 0;
	if (cpus)
		sched_setaffinity(0, sizeof(before), &before);
	return got.running;
}

bool events_fit_together(const event_vec *events)
{
	int fds[GROUP_MAX];
	size_t count = 0;
	bool fit;

	while (count < MIN(events->len, GROUP_MAX) &&
	       (fds[count] = open_member(&events->items[count], count ? fds[0] : -1)) >= 0)
		count++;
	fit = count && count == events->len && runs(fds[0], events->items[0].cpus);
	while (count)
		close(fds[--count]);
	return fit;
}
