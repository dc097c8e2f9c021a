/* Any bytes as .debug_line and its strings; and as a package of split DWARF with its index. */
#include "harness/fuzz.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/package.h"

static void read_lines(struct str bytes)
{
	const struct line_sections sections = { bytes, bytes, bytes };
	struct line_table table = { 0 };
	struct arena arena = { 0 };
	struct line_position at;
	struct buf path = { 0 };

	error_free(line_table_open(&table, &sections, 0, STR("/src")));
	error_free(line_table_find(&table, 0, &arena, &at));
	vec_for_each(span, &table.stretches.all) {
		error_free(line_table_find(&table, span->end - 1, &arena, &at));
		buf_clear(&path);
		line_table_put_path(&table, at.file, &path);
	}
	buf_release(&path);
	line_table_release(&table);
	arena_release(&arena);
}

static void read_index(struct str bytes)
{
	struct split_file package = { .file = &(struct elf_file){ 0 }, .index = bytes };
	struct str parts[SPLIT_PARTS];

	for (size_t i = 0; i < SPLIT_PARTS; i++)
		package.sections[i] = bytes;
	if (split_file_parts(&package, 1, parts) && parts[PART_INFO].len > bytes.len)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_lines((struct str){ (const char *)data, size });
	read_index((struct str){ (const char *)data, size });
	return 0;
}
