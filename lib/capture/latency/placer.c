#include "capture/latency/placer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

/* The kernel takes tens of milliseconds to remove each. */
enum { LATE_LINKS_MAX = 64 };

/* The cookie of a site that is not in the plan. */
enum { UNPLANNED = COOKIE_GO - 1 };

enum { ROUTE_MAX = 80 };

static uint64_t cookie_of(size_t index, const struct timed_function *f)
{
	return index | (f->is_go ? COOKIE_GO : 0);
}

const struct probe_site *placer_site(const struct probe_placer *p, uint64_t cookie)
{
	static const struct probe_site unplanned;
	size_t index = cookie & ~COOKIE_GO;

	return index < p->plan->sites.len ? &p->plan->sites.items[index] : &unplanned;
}

static struct error *place_file(struct probe_placer *p, const struct probed_file *file, pid_t pid)
{
	struct uprobe_list list = { 0 };
	struct error *err = NULL;

	vec_for_each(site, &p->plan->sites)
		if (site->file == file && !err &&
		    (!vec_push(&list.offsets, site->offset) ||
		     !vec_push(&list.cookies,
			       cookie_of((size_t)(site - p->plan->sites.items), site->function))))
			err = error_nomem();
	if (!err)
		err = uprobes_attach(&p->uprobes, file->route, pid, &list);
	vec_release(&list.offsets);
	vec_release(&list.cookies);
	return error_at(err, "%s", file->path);
}

static bool has_sites(const struct probe_plan *plan, const struct probed_file *file)
{
	vec_for_each(site, &plan->sites)
		if (site->file == file)
			return true;
	return false;
}

static struct error *place_at_start(struct probe_placer *p, const struct probed_file *file)
{
	if (file->is_program || !probed_file_is_shared(file, p->pids))
		return place_file(p, file, ALL_PROCESSES);
	vec_for_each(pid, p->pids)
		TRY(place_file(p, file, *pid));
	return vec_push(&p->shared, file) ? NULL : error_nomem();
}

struct error *placer_open(struct probe_placer *p)
{
	p->machine = machine_new();
	if (!p->machine)
		return error_nomem();
	TRY(uprobes_open(&p->uprobes, p->pids));
	vec_for_each(file, &p->plan->files.all)
		if (has_sites(p->plan, *file))
			TRY(place_at_start(p, *file));
	return NULL;
}

void placer_release(struct probe_placer *p)
{
	tracer_close(&p->uprobes.tracer);
	machine_free(p->machine);
	vec_release(&p->shared);
	strmap_release(&p->covered);
}

/* It may well have ended by now. */
static void place_in_child(struct probe_placer *p, pid_t pid)
{
	vec_for_each(file, &p->shared) {
		struct error *err =
			p->late_links < LATE_LINKS_MAX ? place_file(p, *file, pid) : NULL;

		p->late_links += !err;
		p->missed_children = true;
		error_free(err);
	}
}

struct error *placer_follow(struct probe_placer *p, const struct record *rec)
{
	if (rec->type == REC_FORK && record_i64(rec, F_PID) == record_i64(rec, F_TID))
		place_in_child(p, (pid_t)record_i64(rec, F_PID));
	return machine_apply(p->machine, rec);
}

/* Returns since when @addr has had a probe, or UINT64_MAX. */
static uint64_t place_late(struct probe_placer *p, const struct timed_function *f, int64_t pid,
			   uint64_t addr)
{
	const struct mapping *map = machine_find(p->machine, pid, addr);
	uint64_t offset = map ? mapping_file_offset(map, addr) : 0,
		 cookie = cookie_of(UNPLANNED, f);
	char route[ROUTE_MAX];
	struct error *err;

	if (!map || !map->executable || map->image->kernel)
		return UINT64_MAX;
	if (probe_plan_has_site(p->plan, map->image->path, offset))
		return 1;
	if (p->late_links >= LATE_LINKS_MAX)
		return UINT64_MAX;
	snprintf(route, sizeof(route), "/proc/%" PRId64 "/map_files/%" PRIx64 "-%" PRIx64, pid,
		 map->start, map->end);
	err = uprobes_attach(&p->uprobes, route, (pid_t)pid,
			     &(struct uprobe_list){ { &offset, 1, 1 }, { &cookie, 1, 1 } });
	p->late_links += !err;
	error_free(err);
	return err ? UINT64_MAX : clock_now();
}

struct error *placer_cover(struct probe_placer *p, const struct timed_function *f, int64_t pid,
			   uint64_t addr, uint64_t time, bool *covered)
{
	const uint64_t key[] = { (uint64_t)pid, addr };
	struct strmap_entry *since = strmap_intern(&p->covered, STRMAP_KEY(key), NULL);

	if (!since)
		return error_nomem();
	if (!since->number)
		since->number = place_late(p, f, pid, addr);
	*covered = since->number <= time;
	return NULL;
}
