/* The line number program of DWARF 5, section 6.2, and the older header of versions 2 to 4. */
#include "symbols/dwarf/lines.h"

#include <dwarf.h>

#include "base/cursor.h"

/* Keeping every row takes as much memory as the rest of a large unit; a lookup replays a few. */
enum { ROWS_PER_STRETCH = 32 };

enum { LAST_OPCODE = 255 };

struct header_reader {
	struct cursor c;
	const struct line_sections *sections;
	size_t offset_size;
};

static struct str string_at(struct header_reader *r, struct str section)
{
	struct cursor c = cursor_on(section.ptr, section.len);

	cursor_skip(&c, cursor_uint(&r->c, r->offset_size));
	return cursor_cstring(&c);
}

/* clang-format off */
static void read_form(struct header_reader *r, uint64_t form, struct line_file *value)
{
	switch (form) {
	case DW_FORM_string:	value->name = cursor_cstring(&r->c); break;
	case DW_FORM_line_strp:	value->name = string_at(r, r->sections->line_str); break;
	case DW_FORM_strp:	value->name = string_at(r, r->sections->str); break;
	case DW_FORM_udata:	value->dir = cursor_varint(&r->c); break;
	case DW_FORM_data1:	value->dir = cursor_u8(&r->c); break;
	case DW_FORM_data2:	value->dir = cursor_u16(&r->c); break;
	case DW_FORM_data4:	cursor_skip(&r->c, 4); break;
	case DW_FORM_data8:	cursor_skip(&r->c, 8); break;
	case DW_FORM_data16:	cursor_skip(&r->c, 16); break;
	case DW_FORM_block:	cursor_skip(&r->c, cursor_varint(&r->c)); break;
	default:		cursor_fail(&r->c);
	}
}
/* clang-format on */

/* The directories or the files of version 5, each list after a description of its fields. */
static struct error *read_entries(struct header_reader *r, line_file_list *list)
{
	uint8_t nfields = cursor_u8(&r->c);
	struct cursor fields = r->c;

	for (unsigned i = 0; i < 2U * nfields; i++)
		cursor_varint(&r->c);
	for (uint64_t left = cursor_varint(&r->c); left && nfields && !r->c.overrun; left--) {
		struct line_file entry = { STR(""), 0 };
		struct cursor field = fields;

		for (unsigned i = 0; i < nfields; i++) {
			uint64_t content = cursor_varint(&field);
			struct line_file value = { STR(""), 0 };

			read_form(r, cursor_varint(&field), &value);
			if (content == DW_LNCT_path)
				entry.name = value.name;
			else if (content == DW_LNCT_directory_index)
				entry.dir = value.dir;
		}
		if (!vec_push(list, entry))
			return error_nomem();
	}
	return NULL;
}

/* Before version 5, both lists count from 1, and end in an empty name. */
static struct error *read_old_entries(struct cursor *c, struct str dir, struct line_table *t)
{
	struct line_file entry = { dir, 0 };

	do {
		if (!vec_push(&t->dirs, entry))
			return error_nomem();
	} while ((entry.name = cursor_cstring(c)).len);
	while (vec_push(&t->files, entry)) {
		entry.name = cursor_cstring(c);
		if (!entry.name.len)
			return NULL;
		entry.dir = cursor_varint(c);
		cursor_varint(c); /* its time */
		cursor_varint(c); /* and size */
	}
	return error_nomem();
}

struct error *line_table_open(struct line_table *t, const struct line_sections *sections,
			      uint64_t offset, struct str dir)
{
	struct cursor all = cursor_on(sections->line.ptr, sections->line.len), unit;
	struct header_reader r = { .sections = sections };
	uint16_t version;
	uint64_t len;

	cursor_skip(&all, offset);
	len = cursor_u32(&all);
	r.offset_size = len == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
	unit = cursor_split(&all, len == UINT32_MAX ? cursor_u64(&all) : len);
	version = cursor_u16(&unit);
	cursor_skip(&unit, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	r.c = cursor_split(&unit, cursor_uint(&unit, r.offset_size));

	t->instruction_size = cursor_u8(&r.c);
	cursor_skip(&r.c, version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
	t->line_base = (int8_t)cursor_u8(&r.c);
	t->line_range = cursor_u8(&r.c);
	t->operand_counts = cursor_bytes(&r.c, (uint64_t)cursor_u8(&r.c) - 1);
	if (version >= 5) {
		TRY(read_entries(&r, &t->dirs));
		TRY(read_entries(&r, &t->files));
	} else {
		TRY(read_old_entries(&r.c, dir, t));
	}
	t->damaged = r.c.overrun || version < 2 || version > 5 || !t->line_range;
	t->program = t->damaged ? STR("") : str_span(unit.pos, unit.end);
	return NULL;
}

/* The registers that matter here, and the rest of the program. */
struct line_state {
	struct cursor c;
	uint64_t addr;
	struct line_position at;
	bool ends_sequence;
};

static void advance(const struct line_table *t, struct line_state *s, uint64_t instructions)
{
	s->addr += instructions * t->instruction_size;
}

static void run_extended(struct line_state *s)
{
	struct cursor op = cursor_split(&s->c, cursor_varint(&s->c));
	uint8_t code = cursor_u8(&op);

	s->ends_sequence = code == DW_LNE_end_sequence;
	if (code == DW_LNE_set_address)
		s->addr = cursor_uint(&op, MIN(cursor_left(&op), sizeof(s->addr)));
}

/* Any but those that add a row. */
static void run_standard(const struct line_table *t, struct line_state *s, uint8_t op)
{
	switch (op) {
	case DW_LNS_advance_pc:
		advance(t, s, cursor_varint(&s->c));
		break;
	case DW_LNS_advance_line:
		s->at.line += (uint32_t)cursor_sleb128(&s->c);
		break;
	case DW_LNS_set_file:
		s->at.file = (uint32_t)cursor_varint(&s->c);
		break;
	case DW_LNS_const_add_pc:
		advance(t, s, (LAST_OPCODE - 1 - t->operand_counts.len) / t->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		s->addr += cursor_u16(&s->c);
		break;
	default:
		for (uint8_t left = (uint8_t)t->operand_counts.ptr[op - 1]; left; left--)
			cursor_varint(&s->c);
	}
}

/* False at the end of the program. */
static bool next_row(const struct line_table *t, struct line_state *s)
{
	if (s->ends_sequence)
		*s = (struct line_state){ .c = s->c, .at = { 1, 1 } };
	while (cursor_left(&s->c) && !s->ends_sequence) {
		uint8_t op = cursor_u8(&s->c);

		if (op > t->operand_counts.len) {
			unsigned special = op - 1U - (unsigned)t->operand_counts.len;

			advance(t, s, special / t->line_range);
			s->at.line += (uint32_t)t->line_base + special % t->line_range;
			return true;
		}
		if (op == DW_LNS_copy)
			return true;
		if (op)
			run_standard(t, s, op);
		else
			run_extended(s);
	}
	return s->ends_sequence;
}

/* @s is at the first row of a sequence, and is left at its last. */
static struct error *index_sequence(struct line_table *t, struct line_state *s, struct arena *arena)
{
	bool discarded = address_is_discarded(s->addr), more = true;

	while (more && !s->ends_sequence) {
		const struct line_state first = *s;
		void *copy;

		for (unsigned i = 0; i < ROWS_PER_STRETCH && more && !s->ends_sequence; i++)
			more = next_row(t, s);
		if (discarded)
			continue;
		copy = arena_copy(arena, &first, sizeof(first));
		TRY(copy ? spans_add(&t->stretches, first.addr, s->addr, copy) : error_nomem());
	}
	return NULL;
}

static struct error *index_program(struct line_table *t, struct arena *arena)
{
	struct line_state s = { cursor_on(t->program.ptr, t->program.len), .ends_sequence = true };

	t->indexed = true;
	while (next_row(t, &s))
		TRY(index_sequence(t, &s, arena));
	t->damaged |= s.c.overrun;
	spans_sort(&t->stretches);
	return NULL;
}

struct error *line_table_find(struct line_table *t, uint64_t addr, struct arena *arena,
			      struct line_position *out)
{
	const struct line_state *first;
	struct line_state s;

	*out = (struct line_position){ 0 };
	if (!t->indexed)
		TRY(index_program(t, arena));
	first = spans_find(&t->stretches, addr);
	if (!first)
		return NULL;
	s = *first;
	do
		*out = s.at;
	while (next_row(t, &s) && !s.ends_sequence && s.addr <= addr);
	return NULL;
}

struct str line_table_file(const struct line_table *t, uint64_t file)
{
	return file < t->files.len ? str_basename(t->files.items[file].name) : STR("");
}

static struct str dir_at(const struct line_table *t, uint64_t dir)
{
	return dir < t->dirs.len ? t->dirs.items[dir].name : STR("");
}

/* A build that maps its paths to relative ones may repeat the unit's directory in the others. */
static bool needs_prefix(struct str path, struct str dir)
{
	return dir.len && !str_starts(path, "/") &&
	       !(str_starts(path, dir.ptr) && (!path.ptr[dir.len] || path.ptr[dir.len] == '/'));
}

void line_table_put_path(const struct line_table *t, uint64_t file, struct buf *out)
{
	struct str name, dir;

	if (file >= t->files.len || !t->files.items[file].name.len)
		return;
	name = t->files.items[file].name;
	dir = str_starts(name, "/") ? STR("") : dir_at(t, t->files.items[file].dir);
	if (dir.len && needs_prefix(dir, dir_at(t, 0))) {
		buf_put_str(out, dir_at(t, 0));
		buf_putc(out, '/');
		if (!str_eat(&dir, "./") && str_is(dir, "."))
			dir.len = 0;
	}
	buf_put_str(out, dir);
	if (dir.len) {
		buf_putc(out, '/');
		str_eat(&name, "./");
	}
	buf_put_str(out, name);
}

void line_table_release(struct line_table *t)
{
	vec_release(&t->dirs);
	vec_release(&t->files);
	spans_release(&t->stretches);
}
