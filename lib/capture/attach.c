#include "capture/attach.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/refusal.h"
#include "capture/relax.h"
#include "capture/residency.h"
#include "capture/uncounted.h"
#include "events/tracefs.h"

/* How often to look for threads that were born while we attached to the others. */
enum { ATTACH_ROUNDS = 8 };

enum { ANY_TASK = -1, ANY_CPU = -1 };

/* One task on one CPU. Groups are formed here. */
struct open_target {
	pid_t process; /* if it was attached to */
	pid_t pid;
	int cpu;
	unsigned group;
	int group_fd;
	bool gone;
};

static bool belongs_at(const struct attachment *a, const struct probe *p,
		       const struct open_target *target)
{
	bool for_cpus = target->pid == ANY_TASK;

	if (p->refusal || (p->standby && !a->probes->items[0].refusal))
		return false;
	if (p->cpus.len && target->cpu != ANY_CPU && !cpus_have(&p->cpus, target->cpu))
		return false;
	if (p->event.whole_cpus)
		return for_cpus;
	if (for_cpus != watches_cpus(a->opts))
		return false;
	if (!for_cpus && !a->rings->all.len)
		return (target->cpu == ANY_CPU) == (p->role != PROBE_RESIDENCY);

	/* A task that we sample may have been set up on any CPU, and outside the cgroup. */
	return !for_cpus || p->role == PROBE_TRACKER || cpus_have(&a->scope->cpus, target->cpu);
}

static int try_open(const struct attachment *a, struct probe *p, const struct open_target *target,
		    int group_fd)
{
	bool in_cgroup = a->opts->cgroup && p->role != PROBE_TRACKER && !p->event.whole_cpus;
	bool on_command = target->pid != ANY_TASK && !target->process;

	p->attr.disabled = group_fd < 0;
	p->attr.inherit = target->pid != ANY_TASK;
	p->attr.enable_on_exec =
		on_command && (p->role == PROBE_TRACKER || starts_enabled(a->opts));
	return perf_open(&p->attr, in_cgroup ? a->scope->cgroup_fd : target->pid, target->cpu,
			 group_fd, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

/*
 * Returns a descriptor or a negated errno. Only the first opening may change the probe.
 * *@group_fd becomes -1 unless the event has joined the group, or fails only for its sake.
 */
static int negotiate(const struct attachment *a, struct probe *p, const struct open_target *target,
		     int *group_fd)
{
	for (;;) {
		int fd = try_open(a, p, target, *group_fd), errnum = errno;

		if (fd >= 0)
			return fd;
		if (errnum == EINVAL && *group_fd >= 0) {
			fd = try_open(a, p, target, -1);
			if (fd >= 0 && !p->event.weak_group) {
				close(fd);
				return -errnum;
			}
		}
		if (fd >= 0 || p->decoded || !probe_relax(p, errnum)) {
			*group_fd = -1;
			return fd >= 0 ? fd : -errnum;
		}
	}
}

static struct error *refused(struct probe *p, const struct open_target *target, int errnum,
			     bool alone)
{
	struct refusal refusal = {
		.errnum = errnum,
		.event = p->standby || probe_is_software(p, PERF_COUNT_SW_DUMMY) ? NULL :
										   p->event.name,
		.pid = target->process,
		.whole_cpus = target->pid == ANY_TASK,
		.in_kernel = !p->attr.exclude_kernel,
		.sampled = probe_is_sampled(p),
		.unsupported = (alone || errnum != EINVAL) && probe_is_unsupported(p, errnum),
	};

	refusal_survey(&refusal);
	if (p->decoded || !(p->optional || (p->role == PROBE_EVENT && refusal.unsupported)))
		return refusal_explain(&refusal);
	p->refusal = refusal_explain(&refusal);
	return NULL;
}

/* Without its format a tracepoint still has its raw data. */
static void describe_tracepoint(const struct attachment *a, const struct probe *p)
{
	struct buf name = { 0 }, format = { 0 };
	int fd = -1;
	struct error *err = tracefs_open(NULL, &fd);

	if (!err) {
		err = tracefs_format_by_id(fd, p->attr.config, &name, &format);
		close(fd);
	}
	if (!err)
		err = abi_set_format(p->decoded, buf_str(&format));
	diag_error(a->diag, error_at(err, "%s: its fields stay raw", p->event.name));
	buf_release(&name);
	buf_release(&format);
}

static struct error *introduce(const struct attachment *a, struct probe *p)
{
	TRY(abi_add_event(a->decoder, &p->attr, str_from(p->event.name), &p->decoded));
	if (p->attr.type == PERF_TYPE_TRACEPOINT && p->attr.sample_type & PERF_SAMPLE_RAW)
		describe_tracepoint(a, p);
	if (p->standby)
		diag_say(a->diag, "this machine cannot %s cycles; using %s",
			 probe_is_sampled(p) ? "sample" : "count", p->event.name);
	return NULL;
}

static struct error *connect_ring(struct attachment *a, struct probe *p, int fd, int cpu)
{
	struct ring *ring = rings_find(a->rings, cpu);
	uint64_t id;

	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) || ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return error_os(errno, "%s: cannot connect it to a ring buffer", p->event.name);
	if (!idmap_put(&a->ids, id, p))
		return error_nomem();
	TRY(abi_add_id(a->decoder, p->decoded, id));
	if (!p->addon || !p->addon->attach || (ring->has_addon && !p->event.whole_cpus))
		return NULL;
	ring->has_addon |= !p->event.whole_cpus;
	return p->addon->attach(p->addon, fd, ring);
}

static struct error *open_probe(struct attachment *a, struct probe *p, struct open_target *target)
{
	int group_fd = p->event.group && p->event.group == target->group ? target->group_fd : -1;
	int fd = negotiate(a, p, target, &group_fd);

	target->gone = fd == -ESRCH;
	if (fd < 0)
		return target->gone ? NULL : refused(p, target, -fd, group_fd < 0);
	TRY(event_fds_add(&a->fds, (struct event_fd){ fd, p, group_fd < 0, target->cpu }));
	if (p->event.group != target->group) {
		target->group = p->event.group;
		target->group_fd = fd;
	}
	if (!p->decoded)
		TRY(introduce(a, p));
	return probe_writes_to_ring(p) ? connect_ring(a, p, fd, target->cpu) : NULL;
}

static struct error *open_on_target(struct attachment *a, pid_t process, pid_t pid, int cpu)
{
	struct open_target target = { .process = process, .pid = pid, .cpu = cpu };

	TRY(event_fds_make_room(&a->fds, a->probes->len, a->descriptors));
	vec_for_each(p, a->probes)
		if (!target.gone && belongs_at(a, p, &target))
			TRY(open_probe(a, p, &target));
	return NULL;
}

/* The kernel lets an inherited event write to a ring only if it keeps to one CPU. */
static struct error *open_task(struct attachment *a, pid_t process, pid_t pid)
{
	if (pid != ANY_TASK && !a->rings->all.len)
		TRY(open_on_target(a, process, pid, ANY_CPU));
	vec_for_each(cpu, &a->scope->online)
		TRY(open_on_target(a, process, pid, *cpu));
	return NULL;
}

static struct error *open_new_threads(struct attachment *a, pid_t process, struct idmap *known)
{
	pidvec threads = { 0 };
	struct error *err = proc_threads(process, &threads) ? NULL : error_nomem();

	vec_for_each(tid, &threads)
		if (!err && !idmap_get(known, (uint64_t)*tid))
			err = idmap_put(known, (uint64_t)*tid, a) ? open_task(a, process, *tid) :
								    error_nomem();
	vec_release(&threads);
	return err;
}

static struct error *open_round(struct attachment *a, struct idmap *known, bool *found)
{
	size_t before = a->fds.all.len;

	vec_for_each(pid, &a->scope->pids)
		TRY(open_new_threads(a, *pid, known));
	*found = a->fds.all.len > before;
	return NULL;
}

/*
 * A thread that is born while we attach inherits all of its parent's events, some
 * or none, and nothing tells which. So it gets its own as well.
 */
static struct error *open_processes_for_records(struct attachment *a, struct idmap *known)
{
	bool found = true;

	for (int round = 0; found && round < ATTACH_ROUNDS; round++) {
		TRY(open_round(a, known, &found));
		a->has_duplicates |= round && found;
	}
	return NULL;
}

/* A count cannot be told from its duplicate, so this starts over until no thread is born. */
static struct error *open_processes_for_counts(struct attachment *a, struct idmap *known)
{
	bool found;

	for (int round = 0; round < ATTACH_ROUNDS; round++) {
		TRY(open_round(a, known, &found));
		TRY(open_round(a, known, &found));
		if (!found)
			return NULL;
		event_fds_release(&a->fds);
		idmap_release(known);
	}
	diag_say(a->diag, "threads keep starting; one that started just now may not be counted");
	return open_round(a, known, &found);
}

static struct error *open_processes(struct attachment *a)
{
	struct idmap known = { 0 };
	struct error *err = a->rings->all.len ? open_processes_for_records(a, &known) :
						open_processes_for_counts(a, &known);

	idmap_release(&known);
	if (!err && scope_has_ended(a->scope))
		return error_new("process %d has ended", a->scope->pids.items[0]);
	return err;
}

struct error *attach_open(struct attachment *a, pid_t command)
{
	a->descriptors = descriptor_limit() / 4;
	if (!watches_cpus(a->opts))
		TRY(residency_plan(a->probes));
	if (a->scope->pids.len)
		TRY(open_processes(a));
	else if (watches_command(a->opts))
		TRY(open_task(a, 0, command));
	TRY(open_task(a, 0, ANY_TASK));
	return uncounted_tell_refused(a->probes, a->diag);
}

void attach_release(struct attachment *a)
{
	event_fds_release(&a->fds);
	idmap_release(&a->ids);
}

static void start_tracker(void *ctx UNUSED, const struct event_fd *opened)
{
	if (opened->probe->role == PROBE_TRACKER && !opened->probe->attr.enable_on_exec)
		ioctl(opened->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void attach_track(struct attachment *a)
{
	event_fds_visit(&a->fds, start_tracker, NULL);
}

static void set_enabled(void *on, const struct event_fd *opened)
{
	if (opened->leader && opened->probe->role != PROBE_TRACKER)
		ioctl(opened->fd, *(bool *)on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void note_enabled(struct attachment *a, bool on)
{
	uint64_t now = clock_now();

	a->wall_time += a->enabled_since ? now - a->enabled_since : 0;
	a->enabled_since = on ? now : 0;
}

void attach_enable(struct attachment *a, bool on)
{
	note_enabled(a, on);
	event_fds_visit(&a->fds, set_enabled, &on);
}

static void enable_unless_on_exec(void *ctx UNUSED, const struct event_fd *opened)
{
	if (!opened->probe->attr.enable_on_exec)
		set_enabled(&(bool){ true }, opened);
}

void attach_enable_early(struct attachment *a)
{
	note_enabled(a, true);
	event_fds_visit(&a->fds, enable_unless_on_exec, NULL);
}

static void enable_probe(void *probe, const struct event_fd *opened)
{
	if (opened->probe == probe)
		set_enabled(&(bool){ true }, opened);
}

void attach_revive(struct attachment *a, struct probe *probe)
{
	event_fds_visit(&a->fds, enable_probe, probe);
}

static void add_up(void *ctx UNUSED, const struct event_fd *opened)
{
	struct {
		uint64_t value, enabled, running, lost;
	} got = { 0 };
	struct probe *p = opened->probe;

	if (p->role == PROBE_TRACKER)
		ioctl(opened->fd, PERF_EVENT_IOC_DISABLE, 0);
	p->evicted |= !read(opened->fd, &got, sizeof(got));
	p->value += got.value;
	p->enabled += got.enabled;
	p->running += got.running;
	p->lost += got.lost;
}

static size_t cpus_watched(const struct attachment *a, const struct probe *p)
{
	size_t count = 0;

	vec_for_each(cpu, &a->scope->online)
		count += !p->cpus.len || cpus_have(&p->cpus, *cpu);
	return count ? count : 1;
}

/* A software event runs whenever it is enabled, unless its group has to wait for counters. */
static bool waits_for_group(const struct attachment *a, const struct probe *p)
{
	vec_for_each(member, a->probes)
		if (p->event.group && member->event.group == p->event.group && member->decoded &&
		    member->attr.type != PERF_TYPE_SOFTWARE)
			return true;
	return false;
}

void attach_read(struct attachment *a)
{
	attach_enable(a, false);
	event_fds_visit(&a->fds, add_up, NULL);
	vec_for_each(p, a->probes) {
		/* Each CPU's copy of a task's event is enabled wherever the task runs. */
		if (p->attr.inherit && a->rings->all.len)
			p->enabled /= cpus_watched(a, p);
		if (p->enabled < p->running ||
		    (p->attr.type == PERF_TYPE_SOFTWARE && !waits_for_group(a, p)))
			p->enabled = p->running;
		p->wall_time = a->wall_time;
	}
	residency_apply(a->probes);
	uncounted_tell_starved(a->probes, a->diag);
}
