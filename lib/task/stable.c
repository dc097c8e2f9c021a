#include "task/stable.h"

#include "base/strmap.h"
#include "stream/regroup.h"
#include "task/machine.h"

enum { BASE_SHIFT = 32 };

struct stable {
	struct sink next;
	struct machine *machine;
	struct regroup *threads;
	struct strmap ids, bases; /* of this run; an entry's index is what matters */
	struct arena scratch;
};

struct stable *stable_new(struct sink next)
{
	struct stable *s = calloc(1, sizeof(*s));

	if (!s)
		return NULL;
	s->next = next;
	s->machine = machine_new();
	s->threads = regroup_new();
	if (s->machine && s->threads)
		return s;
	stable_free(s);
	return NULL;
}

void stable_free(struct stable *s)
{
	if (!s)
		return;
	machine_free(s->machine);
	regroup_free(s->threads);
	strmap_release(&s->ids);
	strmap_release(&s->bases);
	arena_release(&s->scratch);
	free(s);
}

static bool is_dropped(const struct record *rec)
{
	switch (rec->type) {
	case REC_AUX:
	case REC_AUXINFO:
	case REC_EXIT:
	case REC_SCHED:
	case REC_SCHEDSTAT:
	case REC_SLICE:
	case REC_SWITCH:
	case REC_SWITCHES:
	case REC_THROTTLE:
	case REC_WAKEUP:
		return true;
	case REC_COUNT:
		return str_is(record_str(rec, F_UNIT), "ns") ||
		       str_is(record_str(rec, F_EVENT), "max-rss");
	default:
		return false;
	}
}

static bool is_grouped(const struct record *rec)
{
	return rec->type == REC_SAMPLE || rec->type == REC_INSN || rec->type == REC_BRANCH ||
	       rec->type == REC_CALL || rec->type == REC_RETURN || rec->type == REC_GAP;
}

/* Anonymous memory has no offsets, so each such region counts from its own start. */
static struct error *rebase(struct stable *s, const struct mapping *map, uint64_t *addr)
{
	struct str path = map->image->path;
	bool file = str_starts(path, "/") && !str_starts(path, "//") && !map->image->kernel;
	uint64_t key[] = { map->image->index, file ? 0 : map->start };
	const struct strmap_entry *entry = strmap_intern(&s->bases, STRMAP_KEY(key), NULL);

	if (!entry)
		return error_nomem();
	*addr = ((entry->index + UINT64_C(1)) << BASE_SHIFT) +
		(file ? mapping_file_offset(map, *addr) : *addr - map->start);
	return NULL;
}

static struct error *rebase_address(struct stable *s, const struct record *rec, uint64_t *addr)
{
	const struct mapping *map = machine_find(s->machine, record_i64(rec, F_PID), *addr);

	return map ? rebase(s, map, addr) : NULL;
}

static struct error *rebase_map(struct stable *s, struct record *rec)
{
	uint64_t start = record_u64(rec, F_START), len = record_u64(rec, F_END) - start;

	/* The kernel's offset is an address, and anonymous memory's may be. */
	if (record_has(rec, F_ANCHOR) || record_u64(rec, F_OFFSET) == start)
		record_unset(rec, F_OFFSET);
	record_unset(rec, F_ANCHOR);
	TRY(rebase_address(s, rec, &start));
	record_set_u64(rec, F_START, start);
	record_set_u64(rec, F_END, start + len);
	return NULL;
}

static struct error *rebase_code(struct stable *s, struct record *rec)
{
	static const enum field single[] = { F_IP, F_TARGET },
				lists[] = { F_STACK, F_BRFROM, F_BRTO };

	for (size_t i = 0; i < ARRAY_SIZE(single); i++)
		if (record_has(rec, single[i]))
			TRY(rebase_address(s, rec, &rec->values[single[i]].u));

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct addrs old = record_addrs(rec, lists[i]);
		uint64_t *new;

		if (!old.len)
			continue;
		new = arena_copy(&s->scratch, old.at, old.len * sizeof(*new));
		if (!new)
			return error_nomem();
		for (size_t j = 0; j < old.len; j++)
			TRY(rebase_address(s, rec, &new[j]));
		record_set_addrs(rec, lists[i], new, old.len);
	}
	return NULL;
}

static struct error *renumber(struct stable *s, struct record *rec)
{
	static const enum field ids[] = { F_PID, F_TID, F_PPID, F_PTID };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		int64_t id = record_i64(rec, ids[i]);
		const struct strmap_entry *entry;

		if (id <= 0)
			continue;
		entry = strmap_intern(&s->ids, STRMAP_KEY(id), NULL);
		if (!entry)
			return error_nomem();
		record_set_i64(rec, ids[i], entry->index + INT64_C(1));
	}
	return NULL;
}

static void drop_fields(struct record *rec)
{
	/* Without `exec`, the maps of a program outlast it, as its regrouped records need. */
	static const enum field fields[] = {
		F_TIME,	   F_CPU,    F_STARTED, F_BOOT,	    F_EXEC,  F_ENABLED,
		F_RUNNING, F_REGS,   F_REGMASK, F_IREGMASK, F_IREGS, F_DURATION,
		F_USTACK,  F_USPLIT, F_ADDR,	F_PHYSADDR,
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		record_unset(rec, fields[i]);
	if (rec->type == REC_GAP)
		record_unset(rec, F_OFFSET);
}

struct error *stable_finish(struct stable *s)
{
	strmap_clear(&s->ids);
	strmap_clear(&s->bases);
	return regroup_drain(s->threads, s->next);
}

static struct error *put(void *ctx, struct record *rec)
{
	struct stable *s = ctx;

	if (rec->type == REC_RUN || rec->type == REC_END)
		TRY(stable_finish(s));
	TRY(machine_apply(s->machine, rec));
	if (is_dropped(rec))
		return NULL;

	arena_clear(&s->scratch);
	TRY(rec->type == REC_MAP ? rebase_map(s, rec) : rebase_code(s, rec));
	TRY(renumber(s, rec));
	drop_fields(rec);
	if (is_grouped(rec))
		return regroup_add(s->threads, (size_t)MAX(record_i64(rec, F_TID), 0), rec);
	return sink_put(s->next, rec);
}

struct sink stable_sink(struct stable *s)
{
	return (struct sink){ put, s };
}
