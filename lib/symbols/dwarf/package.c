/* The index is that of DWARF 5, section 7.3.5.3. GNU's for DWARF 4 agrees in all that we read. */
#include "symbols/dwarf/package.h"

#include <dwarf.h>

#include "base/cursor.h"

struct error *split_file_open(struct split_file *f, const char *path)
{
	static const char *const names[] = {
		[PART_INFO] = "info.dwo",
		[PART_ABBREV] = "abbrev.dwo",
		[PART_STR_OFFSETS] = "str_offsets.dwo",
		[PART_RNGLISTS] = "rnglists.dwo",
		[PART_STR] = "str.dwo",
		[SPLIT_PARTS] = "cu_index",
		NULL,
	};
	const struct elf_file *plain;

	error_free(elf_file_open(path, &f->file));
	if (!f->file)
		return NULL;
	TRY(sections_unpack(f->file, names, &f->store, &plain));
	for (size_t i = 0; i < SPLIT_PARTS; i++)
		f->sections[i] = sections_debug(plain, names[i]);
	f->index = sections_debug(plain, names[SPLIT_PARTS]);
	return NULL;
}

void split_file_close(struct split_file *f)
{
	section_store_release(&f->store);
	elf_file_free(f->file);
	*f = (struct split_file){ 0 };
}

static uint32_t entry_at(struct str table, uint64_t index)
{
	struct cursor c = cursor_on(table.ptr, table.len);

	cursor_array(&c, index, sizeof(uint32_t));
	return cursor_u32(&c);
}

/* From 1; 0 if there is none. */
static uint32_t row_of(struct str ids, struct str rows, uint64_t id)
{
	struct cursor c = cursor_on(ids.ptr, ids.len);

	for (uint64_t slot = 0; cursor_left(&c); slot++) {
		if (cursor_u64(&c) == id)
			return entry_at(rows, slot);
	}
	return 0;
}

static bool cut_parts(struct str index, uint64_t id, struct str parts[SPLIT_PARTS])
{
	static const uint32_t kinds[PART_STR] = { DW_SECT_INFO, DW_SECT_ABBREV, DW_SECT_STR_OFFSETS,
						  DW_SECT_RNGLISTS };
	struct cursor c = cursor_on(index.ptr, index.len);
	uint64_t version = cursor_u32(&c), columns = cursor_u32(&c);
	uint64_t units = cursor_u32(&c), slots = cursor_u32(&c);
	struct str ids = cursor_array(&c, slots, sizeof(uint64_t));
	uint64_t row = row_of(ids, cursor_array(&c, slots, sizeof(uint32_t)), id);
	struct str heading = cursor_array(&c, columns, sizeof(uint32_t));
	struct str offsets = cursor_array(&c, units * columns, sizeof(uint32_t));
	struct str sizes = cursor_array(&c, units * columns, sizeof(uint32_t));

	if (c.overrun || !row || (version != 2 && version != 5))
		return false;
	for (size_t part = 0; part < PART_STR; part++) {
		struct cursor section = cursor_on(parts[part].ptr, parts[part].len);
		uint64_t column = 0;

		while (column < columns && entry_at(heading, column) != kinds[part])
			column++;
		cursor_skip(&section, entry_at(offsets, (row - 1) * columns + column));
		parts[part] = cursor_bytes(
			&section,
			column < columns ? entry_at(sizes, (row - 1) * columns + column) : 0);
	}
	return true;
}

bool split_file_parts(const struct split_file *f, uint64_t id, struct str parts[SPLIT_PARTS])
{
	memcpy(parts, f->sections, sizeof(f->sections));
	return f->file && (!f->index.len || cut_parts(f->index, id, parts)) && parts[PART_INFO].len;
}
