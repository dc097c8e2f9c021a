#include "import/perf/maps.h"

#include "import/perf/format.h"
#include "task/machine.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* A byte after the field gives the length of the ID. Before Linux 5.10 that is 0. */
enum { ID_FIELD = 20 };

struct listed_id {
	struct str hex;
	bool contested; /* the path was listed with another ID too */
};

static struct error *list_id(struct build_ids *ids, struct str path, struct str id)
{
	struct listed_id *listed = strmap_value(&ids->by_path, path, sizeof(*listed));
	struct buf hex = { 0 };
	bool failed;

	if (!listed)
		return error_nomem();
	buf_put_hex_bytes(&hex, id.ptr, id.len);
	if (!listed->hex.ptr)
		listed->hex = arena_str(&ids->by_path.arena, buf_str(&hex));
	else if (!str_eq(listed->hex, buf_str(&hex)))
		listed->contested = true;
	failed = hex.failed || !listed->hex.ptr;
	buf_release(&hex);
	return failed ? error_nomem() : NULL;
}

static bool is_zero(struct str bytes)
{
	while (bytes.len && !bytes.ptr[0])
		bytes = str_skip(bytes, 1);
	return !bytes.len;
}

struct error *build_ids_read(struct build_ids *ids, struct cursor *c)
{
	struct perf_event_header header = take_header(c);
	struct cursor entry = cursor_split(c, header.size - sizeof(header));
	unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct str id, path;
	size_t len;

	cursor_skip(&entry, sizeof(uint32_t)); /* a guest's pid */
	id = cursor_bytes(&entry, ID_FIELD);
	len = (uint8_t)cursor_u32(&entry);
	path = take_padded(&entry, cursor_left(&entry));
	if (entry.overrun)
		cursor_fail(c);
	if (len && len < id.len && is_zero(str_skip(id, len)))
		id.len = len;
	if (entry.overrun || is_zero(id) || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;

	TRY(list_id(ids, path, id));
	if (mode == PERF_RECORD_MISC_KERNEL && str_starts(str_basename(path), "vmlinu"))
		ids->vmlinux = strmap_find(&ids->by_path, path);
	return NULL;
}

void build_ids_release(struct build_ids *ids)
{
	strmap_release(&ids->by_path);
}

/* perf's field holds 20 bytes, so an ID that fills it may have been padded or cut. */
static void mark_if_full(struct record *map)
{
	if (record_str(map, F_BUILDID).len == 2 * (size_t)ID_FIELD)
		record_set_u64(map, F_INEXACT, 1);
}

static void identify(struct record *map, const struct strmap_entry *entry)
{
	const struct listed_id *listed = entry ? entry->ptr : NULL;

	if (!listed || listed->contested || record_has(map, F_BUILDID))
		return;
	record_set_str(map, F_BUILDID, listed->hex);
	record_unset(map, F_DEV);
	record_unset(map, F_INO);
	mark_if_full(map);
}

/* perf calls it "[kernel.kallsyms]SYMBOL", and gives the symbol's address as the offset. */
static bool complete_kernel(const struct build_ids *ids, struct record *map, struct str anchor)
{
	uint64_t address = record_u64(map, F_OFFSET);

	if (!address && !record_u64(map, F_START)) /* kptr_restrict hid them */
		return false;
	record_set_i64(map, F_PID, KERNEL_PID);
	record_set_text(map, F_PATH, KERNEL_PATH);
	if (anchor.len && address)
		record_set_str(map, F_ANCHOR, anchor);

	/* Old versions start it in user space, where it would claim every unmapped address. */
	if (address > record_u64(map, F_START) && address < record_u64(map, F_END))
		record_set_u64(map, F_START, address);

	identify(map, strmap_find(&ids->by_path, STR(KERNEL_PATH)));
	if (ids->vmlinux) {
		identify(map, ids->vmlinux);
		record_set_str(map, F_FILE, ids->vmlinux->key);
	}
	return true;
}

/* A 32-bit process on a 64-bit kernel has a vDSO of its own, under the same name. */
static struct str listed_path(const struct build_ids *ids, const struct record *map)
{
	struct str path = record_str(map, F_PATH);

	if (str_is(path, "[vdso]") && record_u64(map, F_END) <= UINT32_MAX &&
	    strmap_find(&ids->by_path, STR("[vdso32]")))
		return STR("[vdso32]");
	return path;
}

bool perf_map_complete(const struct build_ids *ids, struct record *map)
{
	struct str path = record_str(map, F_PATH);

	if (!record_has(map, F_TIME)) /* made up by perf; the kernel's own IDs are exact */
		mark_if_full(map);
	if (str_eat(&path, KERNEL_PATH))
		return complete_kernel(ids, map, path);
	if (record_i64(map, F_PID) == KERNEL_PID && !record_u64(map, F_START))
		return false;
	identify(map, strmap_find(&ids->by_path, listed_path(ids, map)));
	return true;
}
