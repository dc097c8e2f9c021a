#include "symbols/dwarf/debuginfo.h"

#include <dwarf.h>

#include "base/idmap.h"
#include "stream/record.h"
#include "symbols/dwarf/aranges.h"
#include "symbols/dwarf/attribute.h"
#include "symbols/dwarf/unique-name.h"

/*
 * With more, to look through every unit would take longer than naming most profiles. What the
 * system has installed is in every profile, and is seldom what the user works on.
 */
#define SURVEYED_MAX (32 * MIB)
#define SURVEYED_MAX_OF_SYSTEM (512 * KIB)

struct unit_slot {
	uint64_t offset;	   /* of its header */
	struct compile_unit *unit; /* NULL until it is hit */
};

struct debuginfo {
	struct dwarf_file file;
	struct elf_file *alt_file; /* what dwz moved out, or NULL */
	struct dwarf_session alt;
	struct known_names names;
	bool surveyed;

	struct idmap slots; /* by offset */
	struct spans slot_spans;
	bool all_units;		   /* those that .debug_aranges leaves out are there too */
	struct idmap callee_names; /* by the entry that calls refer to, to the first call */
	struct buf scratch;
};

static struct unit_slot *intern_slot(struct debuginfo *d, uint64_t offset)
{
	struct unit_slot *slot = idmap_get(&d->slots, offset);

	if (slot)
		return slot;
	slot = arena_copy(&d->file.arena, &(struct unit_slot){ .offset = offset }, sizeof(*slot));
	return slot && idmap_put(&d->slots, offset, slot) ? slot : NULL;
}

static struct error *index_listed_units(struct debuginfo *d)
{
	struct str bytes = sections_debug(d->file.session.plain, "aranges");
	struct arange_set set;
	uint64_t start, end;

	for (struct cursor c = cursor_on(bytes.ptr, bytes.len); aranges_next_set(&c, &set);) {
		struct unit_slot *slot = intern_slot(d, set.unit);

		if (!slot)
			return error_nomem();
		while (aranges_next(&set, &start, &end))
			TRY(spans_add(&d->slot_spans, start, end, slot));
	}
	spans_sort(&d->slot_spans);
	return NULL;
}

static struct error *open_alt(struct debuginfo *d, const struct locator *locator)
{
	TRY(locate_alt(locator, d->file.file, &d->alt_file));
	return d->alt_file ? session_open(&d->alt, d->alt_file) : NULL;
}

/* Given none, libdw takes any file at the path that dwz noted. So it gets an empty one. */
static struct error *set_alt(struct debuginfo *d, const struct locator *locator)
{
	const struct named_bytes nothing = { ".debug_info", STR("\0") };

	TRY(dwarf_file_excuse(&d->file, open_alt(d, locator)));
	if (!d->alt.dwarf)
		TRY(session_assemble(&d->alt, d->file.file, &nothing, 1));
	dwarf_setalt(d->file.session.dwarf, d->alt.dwarf);
	return NULL;
}

static struct error *begin(struct debuginfo *d, const struct locator *locator)
{
	TRY(session_open(&d->file.session, d->file.file));
	TRY(set_alt(d, locator));
	return index_listed_units(d);
}

struct error *debuginfo_open(const struct locator *locator, const struct image *image,
			     const struct elf_file *f, struct namesakes *symbols,
			     struct debuginfo **out)
{
	struct debuginfo *d = calloc(1, sizeof(*d));
	struct error *err;

	if (!d)
		return error_nomem();
	d->file.file = f;
	d->file.split = (struct split_source){ locator, image, .skeletons = &d->file.session };
	d->names.symbols = symbols;
	err = dwarf_file_excuse(&d->file, begin(d, locator));
	if (err)
		debuginfo_free(d);
	else
		*out = d;
	return err;
}

void debuginfo_free(struct debuginfo *d)
{
	if (!d)
		return;
	idmap_for_each(entry, &d->slots) {
		struct unit_slot *slot = entry->value;

		if (slot->unit)
			unit_release(slot->unit);
	}
	idmap_release(&d->slots);
	idmap_release(&d->callee_names);
	known_names_release(&d->names);
	spans_release(&d->slot_spans);
	buf_release(&d->scratch);
	split_source_release(&d->file.split);
	arena_release(&d->file.arena);
	session_close(&d->file.session);
	session_close(&d->alt);
	elf_file_free(d->alt_file);
	error_free(d->file.trouble);
	free(d);
}

/* Sets *@next to the offset of the unit after the one at @offset, or to 0 at the end. */
static struct error *read_unit(struct debuginfo *d, uint64_t offset, Dwarf_Off *next,
			       Dwarf_Off *top)
{
	size_t header = 0;
	int status = dwarf_nextcu(d->file.session.dwarf, offset, next, &header, NULL, NULL, NULL);

	*top = offset + header;
	if (status || *next <= offset)
		*next = 0;
	return status < 0 ? session_failure(d->file.file->path) : NULL;
}

static struct error *unit_at(struct debuginfo *d, Dwarf_Off top, struct compile_unit *out)
{
	*out = (struct compile_unit){ .file = &d->file };
	if (dwarf_offdie(d->file.session.dwarf, top, &out->die))
		return NULL;
	return session_failure(d->file.file->path);
}

/* clang lists none by default. To ask a unit itself takes parsing its abbreviations. */
static struct error *add_unlisted_units(struct debuginfo *d)
{
	struct compile_unit unit;
	Dwarf_Off next, top;

	for (uint64_t offset = 0;; offset = next) {
		TRY(read_unit(d, offset, &next, &top));
		if (!next)
			return NULL;
		if (idmap_get(&d->slots, offset))
			continue;
		TRY(unit_at(d, top, &unit));
		TRY(unit_add_ranges(&unit, &unit.die, &d->slot_spans, intern_slot(d, offset)));
	}
}

static struct error *load_unit(struct debuginfo *d, struct unit_slot *slot)
{
	struct compile_unit unit;
	Dwarf_Off next, top;

	TRY(read_unit(d, slot->offset, &next, &top));
	TRY(unit_at(d, top, &unit));
	slot->unit = arena_copy(&d->file.arena, &unit, sizeof(unit));
	return slot->unit ? NULL : error_nomem();
}

static struct error *need_all_units(struct debuginfo *d)
{
	if (d->all_units || !d->file.session.dwarf)
		return NULL;
	d->all_units = true;
	TRY(dwarf_file_excuse(&d->file, add_unlisted_units(d)));
	spans_sort(&d->slot_spans);
	return NULL;
}

static struct error *find_unit(struct debuginfo *d, uint64_t addr, struct compile_unit **out)
{
	struct unit_slot *slot = spans_find(&d->slot_spans, addr);

	if (!slot) {
		TRY(need_all_units(d));
		slot = spans_find(&d->slot_spans, addr);
	}
	if (slot && !slot->unit)
		TRY(dwarf_file_excuse(&d->file, load_unit(d, slot)));
	*out = slot ? slot->unit : NULL;
	return NULL;
}

static bool is_of_system(const struct image *image)
{
	return str_starts(image->path, "/usr/lib") || str_starts(image->path, "/usr/bin/") ||
	       str_starts(image->path, "/lib");
}

/* The size of a split unit is not known before it is opened. */
static struct error *survey_names(struct debuginfo *d)
{
	size_t most = is_of_system(d->file.split.image) ? SURVEYED_MAX_OF_SYSTEM : SURVEYED_MAX;
	size_t size = sections_debug(d->file.session.plain, "info").len;

	if (size > most)
		return NULL;
	TRY(need_all_units(d));
	idmap_for_each(entry, &d->slots) {
		struct unit_slot *slot = entry->value;

		if (!slot->unit)
			TRY(dwarf_file_excuse(&d->file, load_unit(d, slot)));
		if (!slot->unit)
			continue;
		TRY(unique_name_survey(&d->names, slot->unit));
		size += slot->unit->split ? slot->unit->split->info.len : 0;
		if (size > most)
			return NULL;
	}
	d->names.whole = true;
	return NULL;
}

static struct error *keep_name(struct debuginfo *d, struct compile_unit *u, Dwarf_Die *die,
			       struct str *out)
{
	if (!d->surveyed && dwarf_srclang(&u->top) != DW_LANG_Rust) {
		d->surveyed = true;
		TRY(survey_names(d));
	}
	buf_clear(&d->scratch);
	TRY(unique_name(&d->names, u, die, &d->scratch));
	*out = arena_str(&d->file.arena, buf_str(&d->scratch));
	return out->ptr ? NULL : error_nomem();
}

/* A unit has many calls of one function, which is named once. */
static struct error *name_call(struct debuginfo *d, struct compile_unit *u,
			       struct inlined_call *call)
{
	const struct inlined_call *first;
	Dwarf_Die callee;

	if (!die_origin(&call->die, &callee))
		return keep_name(d, u, &call->die, &call->name);
	first = idmap_get(&d->callee_names, (uintptr_t)callee.addr);
	if (first) {
		call->name = first->name;
		return NULL;
	}
	TRY(keep_name(d, u, &call->die, &call->name));
	return idmap_put(&d->callee_names, (uintptr_t)callee.addr, call) ? NULL : error_nomem();
}

static struct error *put_call_line(struct compile_unit *u, struct inlined_call *call,
				   struct buf *out)
{
	uint64_t line = die_number(&call->die, DW_AT_call_line);
	size_t before = out->len;

	TRY(unit_need_lines(u));
	if (line)
		line_table_put_path(&u->lines, die_number(&call->die, DW_AT_call_file), out);
	if (out->len > before) {
		buf_putc(out, ':');
		buf_put_u64(out, line);
	}
	return NULL;
}

enum call_detail { CALL_NAME, CALL_LINE };

/* A call without a name is left out of both lists. */
static struct error *list_calls(struct debuginfo *d, struct compile_unit *u,
				struct inlined_call *call, enum call_detail detail, struct buf *out)
{
	if (!call)
		return NULL;
	TRY(list_calls(d, u, call->caller, detail, out));
	if (!call->name.ptr)
		TRY(name_call(d, u, call));
	if (!call->name.len)
		return NULL;
	if (detail == CALL_LINE)
		TRY(put_call_line(u, call, out));
	list_add(out, detail == CALL_NAME ? call->name : STR(""));
	return buf_error(out);
}

static struct error *list_calls_at(struct debuginfo *d, uint64_t addr, enum call_detail detail,
				   struct buf *out)
{
	struct inlined_call *call = NULL;
	struct compile_unit *unit;

	TRY(find_unit(d, addr, &unit));
	if (unit)
		TRY(unit_call_at(unit, addr, &call));
	return list_calls(d, unit, call, detail, out);
}

struct error *debuginfo_inlined(struct debuginfo *d, uint64_t addr, struct buf *names)
{
	return list_calls_at(d, addr, CALL_NAME, names);
}

struct error *debuginfo_call_lines(struct debuginfo *d, uint64_t addr, struct buf *srcs)
{
	return list_calls_at(d, addr, CALL_LINE, srcs);
}

struct error *debuginfo_function(struct debuginfo *d, uint64_t addr, struct buf *name,
				 uint64_t *start, uint64_t *end)
{
	const struct span *range = NULL;
	struct dwarf_function *function;
	struct compile_unit *unit;

	TRY(find_unit(d, addr, &unit));
	if (unit)
		TRY(unit_function_at(unit, addr, &range));
	if (!range)
		return NULL;
	*start = range->start;
	*end = range->end;
	function = range->value;
	if (!function->name.ptr)
		TRY(keep_name(d, unit, &function->die, &function->name));
	buf_put_str(name, function->name);
	return buf_error(name);
}

struct error *debuginfo_line(struct debuginfo *d, uint64_t addr, struct buf *file, uint32_t *line)
{
	struct line_position at;
	struct compile_unit *unit;

	*line = 0;
	TRY(find_unit(d, addr, &unit));
	if (!unit)
		return NULL;
	TRY(unit_need_lines(unit));
	TRY(line_table_find(&unit->lines, addr, &d->file.arena, &at));
	if (unit->lines.damaged && !d->file.trouble)
		d->file.trouble = error_new("%s: .debug_line is damaged", d->file.file->path);
	if (at.line)
		line_table_put_path(&unit->lines, at.file, file);
	*line = at.line;
	return buf_error(file);
}

const char *debuginfo_trouble(const struct debuginfo *d)
{
	return d->file.trouble ? d->file.trouble->message : NULL;
}
