/*
 * The symbols tell most namesakes, and a survey of all units those that are only inlined. Without
 * that we can know the ones in a unit's own source file. Each unit has other parts of a header,
 * so a function that is defined there would get a different name in each.
 */
#include "symbols/dwarf/unique-name.h"

#include <dwarf.h>

#include "base/idmap.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/attribute.h"
#include "symbols/dwarf/die-name.h"

/* One unit's entry for a function. The last three are filled in as they are needed. */
struct defined_function {
	struct defined_function *next; /* whose name ends alike */
	struct compile_unit *unit;
	Dwarf_Die die;
	const char *linkage; /* NULL unless it is mangled */
	uint64_t stem, name_hash;
};

/* What it takes to tell a function from the others. */
struct name_marks {
	bool parameters, file;
	struct idmap earlier_units; /* whose source has the same base name */
	struct idmap positions;	    /* of the overloads that have no linkage name */
};

static bool is_rust(struct compile_unit *u)
{
	return dwarf_srclang(&u->top) == DW_LANG_Rust;
}

static bool is_static(Dwarf_Die *die)
{
	return !die_attribute(die, DW_AT_external, &(Dwarf_Attribute){ 0 });
}

static struct str source_of(struct compile_unit *u)
{
	return str_from(die_string(&u->top, DW_AT_name));
}

/* Copies of one function agree in this, and overloads do not. */
static uint64_t position_of(Dwarf_Die *die)
{
	return die_number(die, DW_AT_decl_line) << 32 | die_number(die, DW_AT_decl_column);
}

/* The base name of the file that has it; empty if only another unit's lines would tell. */
static struct error *file_of(struct defined_function *d, struct str *out)
{
	Dwarf_Attribute attr;
	Dwarf_Word file;

	*out = STR("");
	if (!die_attribute(&d->die, DW_AT_decl_file, &attr) || attr.cu != d->unit->top.cu ||
	    dwarf_formudata(&attr, &file))
		return NULL;
	TRY(unit_need_lines(d->unit));
	*out = line_table_file(&d->unit->lines, file);
	return NULL;
}

static bool is_source_of(const struct defined_function *d, struct str file)
{
	return str_eq(file, str_basename(source_of(d->unit)));
}

struct error *unique_name_survey(struct known_names *known, struct compile_unit *u)
{
	struct defined_function d = { .unit = u };

	if (u->surveyed)
		return NULL;
	u->surveyed = true;
	TRY(unit_need_functions(u));
	vec_for_each(offset, &u->defined) {
		struct strmap_entry *entry;

		if (!dwarf_offdie(dwarf_cu_getdwarf(u->top.cu), *offset, &d.die) ||
		    !die_string(&d.die, DW_AT_name))
			continue;
		entry = strmap_intern(&known->functions, str_from(die_string(&d.die, DW_AT_name)),
				      NULL);
		d.next = entry ? entry->ptr : NULL;
		if (!entry || !(entry->ptr = arena_copy(&known->functions.arena, &d, sizeof(d))))
			return error_nomem();
	}
	return NULL;
}

static void need_stem(struct defined_function *d)
{
	const char *linkage = d->stem ? NULL : die_linkage_name(&d->die);

	if (linkage && is_mangled(str_from(linkage)))
		d->linkage = linkage;
	if (!d->stem)
		d->stem = (d->linkage ? stem_hash(str_from(d->linkage)) : 0) | 1;
}

static uint64_t name_hash(struct known_names *known, struct defined_function *d)
{
	if (!d->name_hash) {
		buf_clear(&known->scratch);
		die_put_name(&known->scratch, &d->die);
		d->name_hash = hash_bytes(known->scratch.data, known->scratch.len) | 1;
	}
	return d->name_hash;
}

static bool is_namesake(struct known_names *known, struct defined_function *a,
			struct defined_function *b)
{
	need_stem(a);
	need_stem(b);
	if (a->linkage && b->linkage && a->stem != b->stem)
		return false;
	return name_hash(known, a) == name_hash(known, b);
}

/* @own is in @file. */
static struct error *compare(struct known_names *known, struct defined_function *own,
			     struct str file, struct defined_function *other,
			     struct name_marks *marks)
{
	struct str other_file;

	if (!is_namesake(known, own, other))
		return NULL;
	TRY(file_of(other, &other_file));
	if (!known->whole && !str_eq(file, other_file))
		return NULL;
	if (own->linkage && other->linkage &&
	    !same_signature(known->symbols, str_from(own->linkage), str_from(other->linkage))) {
		marks->parameters = true;
		return NULL;
	}
	if (!is_static(&own->die) || !file.len || !other_file.len)
		return NULL;
	if (!str_eq(file, other_file)) {
		marks->file = true;
	} else if (is_source_of(own, file) && is_source_of(other, file) &&
		   !str_eq(source_of(own->unit), source_of(other->unit))) {
		marks->file = true;
		if (str_compare(source_of(other->unit), source_of(own->unit)) < 0 &&
		    !idmap_put(&marks->earlier_units, (uintptr_t)other->unit, other))
			return error_nomem();
	} else if (!own->linkage && die_has_scopes(&own->die) &&
		   !idmap_put(&marks->positions, position_of(&other->die), other)) {
		return error_nomem();
	}
	return NULL;
}

/* Without a linkage name there are no parameters to be had, so the order has to do. */
static void put_marks(struct defined_function *own, struct str file, const struct name_marks *marks,
		      struct buf *name)
{
	unsigned rank = 1;

	if (marks->parameters) {
		buf_clear(name);
		demangle_signature(name, str_from(own->linkage));
	}
	idmap_for_each(slot, &marks->positions)
		rank += slot->key < position_of(&own->die);
	if (marks->positions.len > 1)
		buf_printf(name, "#%u", rank);
	if (marks->file)
		buf_printf(name, " (%.*s)", STR_ARG(file));
	if (marks->earlier_units.len)
		buf_printf(name, "#%zu", marks->earlier_units.len + 1);
}

/* With link-time optimization, a function is defined in another unit than it is inlined in. */
static void find_unit(struct defined_function *first, struct defined_function *own)
{
	Dwarf_Die declared = die_declaration(&own->die);

	for (; first && declared.cu != own->unit->top.cu; first = first->next)
		if (first->unit->top.cu == declared.cu)
			own->unit = first->unit;
}

/* @taken: a symbol of another file has its name. */
static struct error *mark(struct known_names *known, struct defined_function *own, bool taken,
			  struct buf *name)
{
	const struct strmap_entry *entry =
		strmap_find(&known->functions, str_from(die_string(&own->die, DW_AT_name)));
	struct defined_function *other = entry ? entry->ptr : NULL;
	struct name_marks marks = { 0 };
	struct error *err = NULL;
	struct str file;

	if (!taken && (!other || !other->next))
		return NULL;
	if (known->whole)
		find_unit(other, own);
	TRY(file_of(own, &file));
	if (!known->whole && !is_source_of(own, file))
		return NULL;
	marks.file = taken && is_source_of(own, file);
	for (; other && !err; other = other->next)
		if (known->whole || other->unit == own->unit)
			err = compare(known, own, file, other, &marks);
	put_marks(own, file, &marks, name);
	idmap_release(&marks.earlier_units);
	idmap_release(&marks.positions);
	return err ? err : buf_error(&known->scratch);
}

struct error *unique_name(struct known_names *known, struct compile_unit *u, Dwarf_Die *die,
			  struct buf *out)
{
	const char *linkage = is_rust(u) ? NULL : die_linkage_name(die);
	struct str source = is_static(die) ? str_basename(source_of(u)) : STR("");
	enum name_owner match = SYMBOLS_NONE;

	if (linkage)
		TRY(namesakes_put_inlined(known->symbols, linkage, source, out, &match));
	else
		die_put_name(out, die);
	if (!out->len || match == SYMBOLS_OWN || is_rust(u))
		return buf_error(out);
	if (die_has_scopes(die))
		TRY(unique_name_survey(known, u));
	TRY(mark(known, &(struct defined_function){ .unit = u, .die = *die },
		 match == SYMBOLS_FOREIGN && source.len, out));
	return buf_error(out);
}

void known_names_release(struct known_names *known)
{
	strmap_release(&known->functions);
	buf_release(&known->scratch);
}
