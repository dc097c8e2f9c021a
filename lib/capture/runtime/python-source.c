#include "capture/runtime/python-source.h"

#include <inttypes.h>
#include <unistd.h>

#include "abi/jit-lines.h"
#include "base/cursor.h"
#include "capture/runtime/runtime.h"

enum { CODE_UNIT = 2 };

/* The forms of an entry of co_linetable. Those below the first stay on their line. */
enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, ENTRY_START = 0x80 };

static struct str move_to(char **room, struct str text)
{
	*room = mempcpy(*room, text.ptr, text.len);
	return (struct str){ *room - text.len, text.len };
}

struct python_source *python_source_dup(const struct python_source *code)
{
	struct python_source *copy =
		malloc(sizeof(*copy) + code->name.len + code->file.len + code->lines.len);
	char *room;

	if (!copy)
		return NULL;
	*copy = *code;
	room = (char *)(copy + 1);
	copy->name = move_to(&room, code->name);
	copy->file = move_to(&room, code->file);
	copy->lines = move_to(&room, code->lines);
	return copy;
}

/* Six bits a byte, the lowest first, and the sign in the lowest of all. */
static int64_t read_signed(struct cursor *c)
{
	enum { BITS = 6, MORE = 1 << BITS, SHIFT_MAX = 36 };
	uint64_t value = 0, byte = MORE;

	for (unsigned shift = 0; byte & MORE && shift < SHIFT_MAX; shift += BITS) {
		byte = cursor_u8(c);
		value |= byte % MORE << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Instructions without a place of their own count for the line before. */
static bool read_lines(const struct python_source *code, struct jit_lines *out)
{
	struct cursor c = cursor_on(code->lines.ptr, code->lines.len);
	uint64_t addr = code->bytecode, end = addr + code->size;
	int64_t line = (int64_t)code->first_line;

	while (cursor_left(&c) && addr < end) {
		unsigned head = cursor_u8(&c), form = head >> 3 & 15;

		if (!(head & ENTRY_START))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += read_signed(&c);
		else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_ONE_LINE;
		if (!jit_lines_add(out, addr, (uint64_t)MAX(line, 1)))
			return false;
		addr += (uint64_t)((head & 7) + 1) * CODE_UNIT;
	}
	return jit_lines_add(out, end, 0);
}

static struct str folder_of(struct str path)
{
	return str_span(path.ptr, MAX(str_basename(path).ptr - 1, path.ptr));
}

static bool is_package(struct str folder, struct buf *scratch)
{
	buf_clear(scratch);
	buf_printf(scratch, "%.*s/__init__.py", STR_ARG(folder));
	return !access(buf_cstr(scratch), F_OK);
}

/* The end of @path by which it is imported: that is short, and the same in any checkout. */
static struct str module_of(struct str path, struct buf *scratch)
{
	struct str top = path;

	for (struct str folder = folder_of(path); folder.len; folder = folder_of(folder)) {
		struct str name = str_basename(folder);

		if (str_ends(name, "-packages") ||
		    (str_starts(name, "python3.") && str_ends(folder_of(folder), "lib")))
			return str_skip(path, folder.len + 1);
	}
	while (folder_of(top).len && is_package(folder_of(top), scratch))
		top = folder_of(top);
	return str_span(str_basename(top).ptr, path.ptr + path.len);
}

/* What has no name of its own is known by its place. */
static void spell_name(const struct python_source *code, struct str module, struct buf *out)
{
	struct str name = code->name;

	buf_clear(out);
	buf_put_str(out, name);
	if (str_is(name, "<module>"))
		buf_printf(out, " (%.*s)", STR_ARG(module));
	else if (str_starts(name, "<") && str_ends(name, ">"))
		buf_printf(out, " (%.*s:%" PRIu64 ")", STR_ARG(module), code->first_line);
}

struct error *python_source_describe(const struct python_source *code, const struct record *sample,
				     struct sink out)
{
	struct jit_lines lines = { 0 };
	struct buf name = { 0 };
	struct str module = module_of(code->file, &name);
	struct error *err;
	struct record rec;

	spell_name(code, module, &name);
	err = read_lines(code, &lines) ? buf_error(&name) : error_nomem();
	if (!err) {
		jit_record_init(&rec, sample, code->bytecode, code->size + CODE_UNIT,
				buf_str(&name));
		record_set_str(&rec, F_DSO, module);
		record_set_str(&rec, F_FILE, code->file);
		record_set_u64(&rec, F_LINE, code->first_line);
		jit_lines_lend(&lines, &rec);
		err = sink_put(out, &rec);
	}
	jit_lines_release(&lines);
	buf_release(&name);
	return err;
}
