/*
 * A stand-in for a PMU, to preload. Hardware events become the real kernel's cpu-clock, on the
 * CPUs that sysfs lists for their PMU, and count (config & 0xff) + 1 for each nanosecond.
 *
 *   COUNTERS=N   a larger group is refused
 *   TAKEN=N      of those, others hold so many: what does not fit in the rest never runs
 *   SHARE=N      counters are multiplexed, and run for 1/N of the time
 *   LOCKABLE=N   rings and trace buffers may take N KiB in all
 *   QUIRKS       words: linux5, no-guests, no-caches, no-extended-type, precise2
 *   OPENED       a file that gets a line for each hardware event and each trace buffer
 */
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { FDS = 4096, ANY_CPU = -1, TRACE_TYPE = 99 };

static struct counter {
	bool open, pinned;
	int cpu, leader;
	long rate;    /* 0 for a software event */
	long members; /* of a leader: the hardware events in its group */
} counters[FDS];

static long setting(const char *name, long otherwise)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 10) : otherwise;
}

static bool quirk(const char *word)
{
	const char *quirks = getenv("QUIRKS");

	return quirks && strstr(quirks, word);
}

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
	FILE *log = getenv("OPENED") ? fopen(getenv("OPENED"), "ae") : NULL;
	va_list args;

	if (!log)
		return;
	va_start(args, format);
	vfprintf(log, format, args);
	va_end(args);
	fclose(log);
}

static long number_in(const char *pmu, const char *name)
{
	char path[256], text[32] = "";
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", pmu, name);
	file = fopen(path, "re");
	if (!file)
		return -1;
	fgets(text, sizeof(text), file);
	fclose(file);
	return strtol(text, NULL, 10);
}

/* A core type has a single CPU here. */
static int cpu_of_pmu(long type)
{
	int cpu = ANY_CPU;
	glob_t pmus;

	if (glob("/sys/bus/event_source/devices/*", 0, NULL, &pmus))
		return cpu;
	for (size_t i = 0; i < pmus.gl_pathc; i++)
		if (number_in(pmus.gl_pathv[i], "type") == type)
			cpu = (int)number_in(pmus.gl_pathv[i], "cpus");
	globfree(&pmus);
	return cpu;
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static int objection(const struct perf_event_attr *attr, int group)
{
	if (quirk("no-extended-type") && is_generic(attr) && attr->config >> 32)
		return ENOENT;
	if (quirk("no-caches") && attr->type == PERF_TYPE_HW_CACHE)
		return EINVAL;
	if ((quirk("no-guests") && !attr->exclude_guest) ||
	    (quirk("precise2") && attr->precise_ip > 2))
		return EOPNOTSUPP;
	return group >= 0 && counters[group].members >= setting("COUNTERS", 6) ? EINVAL : 0;
}

/* Returns an errno, or makes @attr one that the real kernel takes. */
static int disguise(struct perf_event_attr *attr, struct counter *c, int group)
{
	int own = cpu_of_pmu(is_generic(attr) ? (long)(attr->config >> 32) : attr->type);
	int errnum = objection(attr, group);

	if (errnum)
		return errnum;
	if (own != ANY_CPU && c->cpu != ANY_CPU && c->cpu != own)
		return ENOENT;
	note("type=%u config=%#llx precise=%d member=%d\n", attr->type, attr->config,
	     attr->precise_ip, group >= 0);
	c->cpu = own == ANY_CPU ? c->cpu : own;
	c->rate = (long)(attr->config & 0xff) + 1;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->config1 = attr->precise_ip = 0;
	return 0;
}

static long open_event(struct perf_event_attr attr, long pid, int cpu, int group, long flags)
{
	struct counter c = { .open = true, .pinned = attr.pinned, .cpu = cpu };
	int errnum = quirk("linux5") && attr.read_format & PERF_FORMAT_LOST ? EINVAL : 0;
	long fd;

	if (attr.type == TRACE_TYPE) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
	} else if (!errnum && attr.type != PERF_TYPE_SOFTWARE &&
		   attr.type != PERF_TYPE_TRACEPOINT) {
		errnum = disguise(&attr, &c, group);
	}
	if (errnum) {
		errno = errnum;
		return -1;
	}
	c.cpu = group < 0 ? c.cpu : counters[group].cpu;
	fd = REAL(syscall)(SYS_perf_event_open, &attr, pid, c.cpu, group, flags);
	if (fd < 0 || fd >= FDS)
		return fd;
	c.leader = group < 0 ? (int)fd : group;
	counters[fd] = c;
	counters[c.leader].members += c.rate != 0;
	return fd;
}

long syscall(long number, ...)
{
	va_list list;
	long a[6];

	va_start(list, number);
	for (size_t i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open)
		return open_event(*(struct perf_event_attr *)a[0], a[1], (int)a[2], (int)a[3],
				  a[4]);
	return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static bool is_event(int fd)
{
	return fd >= 0 && fd < FDS && counters[fd].open;
}

int close(int fd)
{
	if (is_event(fd)) {
		counters[counters[fd].leader].members -= counters[fd].rate != 0;
		counters[fd].open = false;
	}
	return REAL(close)(fd);
}

ssize_t read(int fd, void *to, size_t size)
{
	enum { VALUE, ENABLED, RUNNING };
	ssize_t got = REAL(read)(fd, to, size);
	const struct counter *leader = is_event(fd) ? &counters[counters[fd].leader] : NULL;
	long *words = to;

	if (!leader || !leader->members || got < 3 * (ssize_t)sizeof(*words))
		return got;
	words[RUNNING] /= setting("SHARE", 1);
	words[VALUE] = counters[fd].rate ? counters[fd].rate * words[RUNNING] :
					   words[VALUE] / setting("SHARE", 1);
	if (leader->members <= setting("COUNTERS", 6) - setting("TAKEN", 0))
		return got;
	words[VALUE] = words[RUNNING] = 0;
	return leader->pinned ? 0 : got;
}

void *mmap64(void *at, size_t size, int prot, int flags, int fd, off64_t offset)
{
	static size_t locked;
	struct perf_event_mmap_page *page;

	if (!is_event(fd) || !getenv("LOCKABLE"))
		return REAL(mmap64)(at, size, prot, flags, fd, offset);
	if (locked + size > (size_t)setting("LOCKABLE", 0) << 10) {
		errno = EPERM;
		return MAP_FAILED;
	}
	locked += size;
	if (offset) {
		note("trace=%zu\n", size >> 10);
		return REAL(mmap64)(NULL, size, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	page = REAL(mmap64)(at, size, prot, flags, fd, offset);
	if (page != MAP_FAILED)
		page->cap_user_time_zero = 1;
	return page;
}
