#include "symbols/dwarf/split.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "symbols/dwarf/attribute.h"

/* Of one unit. A damaged table could repeat a long string without end. */
#define STRINGS_MAX GIB

bool unit_is_skeleton(Dwarf_Die *unit)
{
	uint8_t type;

	return !dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) &&
	       type == DW_UT_skeleton;
}

/* A package has one table of strings for all its units, which is too large to copy for each. */
static struct error *extract_strings(const struct split_unit *u, struct str parts[SPLIT_PARTS],
				     struct buf *offsets, struct buf *strings)
{
	struct cursor c = cursor_on(parts[PART_STR_OFFSETS].ptr, parts[PART_STR_OFFSETS].len);

	buf_put_str(offsets, cursor_bytes(&c, split_header_size(u, 4)));
	while (cursor_left(&c) && strings->len < STRINGS_MAX) {
		struct cursor string = cursor_on(parts[PART_STR].ptr, parts[PART_STR].len);
		uint64_t offset = strings->len;

		cursor_skip(&string, cursor_uint(&c, u->offset_size));
		buf_add(offsets, &offset, u->offset_size);
		buf_put_str(strings, cursor_cstring(&string));
		buf_putc(strings, '\0');
	}
	parts[PART_STR_OFFSETS] = buf_str(offsets);
	parts[PART_STR] = buf_str(strings);
	return error_worst(buf_error(offsets), buf_error(strings));
}

static struct error *begin(struct split_unit *u, const struct elf_file *f,
			   struct str parts[SPLIT_PARTS])
{
	struct buf offsets = { 0 }, strings = { 0 };
	struct error *err = extract_strings(u, parts, &offsets, &strings);
	const struct named_bytes sections[] = {
		{ ".debug_info.dwo", parts[PART_INFO] },
		{ ".debug_abbrev.dwo", parts[PART_ABBREV] },
		{ ".debug_str_offsets.dwo", parts[PART_STR_OFFSETS] },
		{ ".debug_str.dwo", parts[PART_STR] },
	};

	if (!err)
		err = session_assemble(&u->session, f, sections, ARRAY_SIZE(sections));
	buf_release(&offsets);
	buf_release(&strings);
	return err;
}

static bool find_top(struct split_unit *u, uint64_t id)
{
	Dwarf_CU *cu = NULL;
	uint64_t found;
	uint8_t type;

	while (!dwarf_get_units(u->session.dwarf, cu, &cu, NULL, &type, &u->top, NULL)) {
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &found, NULL, NULL) && found == id)
			return true;
	}
	return false;
}

/* Sets `path` if @f has the unit @id. The unit borrows nothing from @f. */
static struct error *try_file(struct split_unit *u, const struct split_file *f, uint64_t id)
{
	struct arena *arena = &u->session.sections.arena;
	struct str parts[SPLIT_PARTS];

	if (!split_file_parts(f, id, parts))
		return NULL;
	TRY(begin(u, f->file, parts));
	if (!find_top(u, id)) {
		session_close(&u->session);
		u->session = (struct dwarf_session){ 0 };
		return NULL;
	}
	u->path = u->session.plain->path;
	u->info = sections_debug(u->session.plain, "info.dwo");
	if (u->version >= 5)
		u->ranges = arena_str(arena, parts[PART_RNGLISTS]);
	return u->ranges.ptr ? NULL : error_nomem();
}

static struct error *try_paths(struct split_unit *u, const strvec *paths, uint64_t id)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && !u->path && i < paths->len; i++) {
		struct split_file f = { 0 };

		err = split_file_open(&f, paths->items[i]);
		if (!err)
			err = try_file(u, &f, id);
		split_file_close(&f);
	}
	return err;
}

static struct error *add_places(const struct split_source *s, const char *name, struct arena *arena,
				strvec *paths)
{
	if (!name)
		return error_nomem();
	return locate_companions(s->locator, s->image, s->skeletons->plain->path, name, arena,
				 paths);
}

static const char *package_name(struct str path, struct arena *arena)
{
	return arena_printf(arena, "%.*s.dwp", STR_ARG(str_basename(path)));
}

static struct error *find_package(struct split_source *s, struct arena *arena, strvec *paths)
{
	s->searched = true;
	TRY(add_places(s, package_name(s->image->path, arena), arena, paths));
	TRY(add_places(s, package_name(str_from(s->skeletons->plain->path), arena), arena, paths));
	for (size_t i = 0; !s->package.file && i < paths->len; i++)
		TRY(split_file_open(&s->package, paths->items[i]));
	paths->len = 0;
	return NULL;
}

static const char *name_by_id(uint64_t id, struct arena *arena)
{
	return arena_printf(arena, "%016" PRIx64 ".dwo", id);
}

static struct error *find_dwo(struct split_unit *u, const struct split_source *s,
			      Dwarf_Die *skeleton, uint64_t id, struct arena *arena, strvec *paths)
{
	const char *dir = die_string(skeleton, DW_AT_comp_dir), *compiled;
	const char *name = die_string(skeleton, DW_AT_dwo_name);

	if (!name)
		name = str_from(die_string(skeleton, DW_AT_GNU_dwo_name)).ptr;
	compiled = dir && *name != '/' ? arena_printf(arena, "%s/%s", dir, name) : name;
	if (!compiled || !vec_push(paths, compiled))
		return error_nomem();
	TRY(add_places(s, *name == '/' ? str_basename(str_from(name)).ptr : name, arena, paths));
	TRY(add_places(s, name_by_id(id, arena), arena, paths));
	TRY(try_paths(u, paths, id));
	if (u->path)
		return NULL;
	return error_of(ERROR_NEGATIVE,
			"%s is missing or from another build; put the .dwo files where they were "
			"compiled, or them or their .dwp beside the program",
			name);
}

static struct error *find_entries(struct split_unit *u, struct split_source *s, Dwarf_Die *skeleton,
				  uint64_t id, struct arena *scratch, strvec *paths)
{
	if (!s->searched)
		TRY(find_package(s, scratch, paths));
	TRY(try_file(u, &s->package, id));
	if (u->path) {
		u->kept_name = package_name(s->image->path, &u->session.sections.arena);
	} else {
		TRY(find_dwo(u, s, skeleton, id, scratch, paths));
		u->kept_name = name_by_id(id, &u->session.sections.arena);
	}
	return u->kept_name ? NULL : error_nomem();
}

/* From the offset that the attribute @name gives, or else from the start. */
static struct str section_from(const struct split_source *s, const char *section,
			       Dwarf_Die *skeleton, unsigned name)
{
	struct str all = sections_debug(s->skeletons->plain, section);

	return str_skip(all, MIN(die_number(skeleton, name), all.len));
}

struct error *split_unit_open(struct split_unit *u, struct split_source *source,
			      Dwarf_Die *skeleton)
{
	struct arena scratch = { 0 };
	strvec paths = { 0 };
	struct error *err;
	uint64_t id;

	if (dwarf_cu_info(skeleton->cu, &u->version, NULL, NULL, NULL, &id, &u->address_size,
			  &u->offset_size))
		return session_failure(source->skeletons->plain->path);
	if (dwarf_lowpc(skeleton, &u->base))
		u->base = 0;
	u->addresses = section_from(source, "addr", skeleton,
				    u->version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	u->ranges = section_from(source, "ranges", skeleton, DW_AT_GNU_ranges_base);
	err = find_entries(u, source, skeleton, id, &scratch, &paths);
	vec_release(&paths);
	arena_release(&scratch);
	return err;
}

void split_unit_close(struct split_unit *u)
{
	session_close(&u->session);
}

void split_source_release(struct split_source *source)
{
	split_file_close(&source->package);
}
