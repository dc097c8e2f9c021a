#include "capture/relax.h"

#include <errno.h>
#include <unistd.h>

#include "events/generic.h"

/* Some events happen only there, and would read as zero. */
static bool needs_kernel(const struct probe *p)
{
	return p->attr.exclude_user || p->attr.type == PERF_TYPE_TRACEPOINT ||
	       p->event.whole_cpus || (p->event.modifiers && strchr(p->event.modifiers, 'k')) ||
	       probe_is_software(p, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       probe_is_software(p, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool leave_out_kernel(struct probe *p)
{
	if (p->attr.exclude_kernel || needs_kernel(p))
		return false;
	p->attr.exclude_kernel = p->attr.exclude_hv = p->attr.exclude_callchain_kernel = 1;
	p->kernel_denied = true;
	return true;
}

/* Asked of an event that every kernel has, so that the PMU takes no blame. */
static bool kernel_lacks(struct perf_event_attr feature)
{
	int fd;

	feature.size = sizeof(feature);
	feature.type = PERF_TYPE_SOFTWARE;
	feature.config = PERF_COUNT_SW_DUMMY;
	feature.disabled = feature.exclude_kernel = 1;
	fd = perf_open(&feature, 0, -1, -1, 0);
	if (fd < 0)
		return errno == EINVAL;
	close(fd);
	return false;
}

static bool suit_old_kernel(struct perf_event_attr *attr)
{
	if (attr->read_format & PERF_FORMAT_LOST &&
	    kernel_lacks((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST }))
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST; /* new in Linux 6.0 */
	else if (attr->build_id)
		attr->build_id = 0; /* new in 5.12 */
	else
		return false;
	return true;
}

static bool lower_precision(struct probe *p)
{
	if (!p->event.max_precise || !p->attr.precise_ip)
		return false;
	p->attr.precise_ip--;
	return true;
}

/* Apple's PMU cannot count guests, and wants to be told not to. AMD's IBS must not be told. */
static bool leave_out_guests(struct probe *p)
{
	if (p->attr.exclude_guest || p->attr.exclude_host)
		return false;
	p->attr.exclude_guest = 1;
	p->attr.precise_ip = p->event.attr.precise_ip;
	return true;
}

bool probe_relax(struct probe *p, int errnum)
{
	switch (errnum) {
	case EACCES:
	case EPERM:
		return leave_out_kernel(p);
	case EINVAL:
		return suit_old_kernel(&p->attr) || lower_precision(p);
	case EOPNOTSUPP:
		return lower_precision(p) || leave_out_guests(p);
	case ENOENT:
		/* Before Linux 6.6, Arm's PMUs took no generic event that names one of them. */
		return str_starts(str_from(p->event.pmu), "armv8") && generic_to_pmuv3(&p->attr);
	default:
		return false;
	}
}

bool probe_is_unsupported(const struct probe *p, int errnum)
{
	bool generic = p->attr.type == PERF_TYPE_HARDWARE || p->attr.type == PERF_TYPE_HW_CACHE;

	/* That is x86's word for a gap in its table of generic events. */
	if (errnum == EINVAL)
		return generic && !p->attr.precise_ip;
	return errnum == ENOENT || errnum == ENODEV || errnum == ENXIO || errnum == EOPNOTSUPP;
}
