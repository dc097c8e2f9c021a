#include "symbols/gather.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/file.h"
#include "elf/identity.h"

/* Files @f under its own build ID if it has one, since that of @image may be inexact. */
static struct image filing_of(const struct image *image, const struct elf_file *f)
{
	return f->buildid.len ? (struct image){ .buildid = f->buildid } : *image;
}

static struct error *keep(const struct gatherer *g, const struct image *image,
			  const struct elf_file *f, const char *name)
{
	const struct image filing = filing_of(image, f);

	return g->keeper.elf(g->keeper.ctx, &filing, f, name);
}

static struct error *gather_alt(const struct gatherer *g, const struct image *image,
				const struct elf_file *debug)
{
	struct elf_file *alt;
	struct error *err;

	TRY(locate_alt(g->locator, debug, &alt));
	err = alt ? keep(g, image, alt, CACHE_DEBUGINFO) : NULL;
	elf_file_free(alt);
	return err;
}

/* Would libdw look for @name beside the debug file, and no further up? */
static bool stays_beside(const char *name)
{
	struct str rest = str_from(name), part;

	while (str_split(&rest, '/', &part))
		if (!part.len || str_is(part, ".."))
			return false;
	return str_ends(str_from(name), ".dwo");
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr(die, name, &attr));
}

/* Looks where libdw does: beside @debug, then where it was compiled. */
static struct elf_file *open_dwo(const struct elf_file *debug, const char *dir, const char *name)
{
	struct str beside = str_span(debug->path, str_basename(str_from(debug->path)).ptr);
	struct elf_file *dwo = NULL;
	struct buf path = { 0 };

	buf_printf(&path, "%.*s%s", STR_ARG(beside), name);
	error_free(elf_file_open(buf_cstr(&path), &dwo));
	if (!dwo && dir) {
		buf_clear(&path);
		buf_printf(&path, "%s/%s", dir, name);
		error_free(elf_file_open(buf_cstr(&path), &dwo));
	}
	buf_release(&path);
	return dwo;
}

/* Whoever reads a .dwo checks that it belongs to its skeleton. */
static struct error *gather_dwo(const struct gatherer *g, const struct image *filing,
				const struct elf_file *debug, Dwarf_Die *skeleton, size_t *left_out)
{
	const char *name = string_of(skeleton, DW_AT_dwo_name);
	struct elf_file *dwo = NULL;
	struct error *err;

	if (!name)
		name = string_of(skeleton, DW_AT_GNU_dwo_name);
	if (!name)
		return NULL;
	if (stays_beside(name))
		dwo = open_dwo(debug, string_of(skeleton, DW_AT_comp_dir), name);
	*left_out += !dwo;
	err = dwo ? g->keeper.text(g->keeper.ctx, filing, name, dwo->bytes) : NULL;
	elf_file_free(dwo);
	return err;
}

static struct error *gather_dwos(const struct gatherer *g, const struct image *image,
				 const struct elf_file *debug)
{
	const struct image filing = filing_of(image, debug);
	struct error *err = NULL;
	size_t left_out = 0;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	Dwarf *dwarf;

	/* All split DWARF has this section, and without it nothing need be inflated. */
	if (!elf_file_section(debug, ".debug_addr", NULL))
		return NULL;
	dwarf = dwarf_begin_elf(debug->elf, DWARF_C_READ, NULL);
	while (!err && dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		err = gather_dwo(g, &filing, debug, &die, &left_out);
	dwarf_end(dwarf);
	if (left_out)
		diag_say(g->diag,
			 "%s: left out %zu of its .dwo files, which are missing or have no "
			 "relative name; inlined functions may go unnamed",
			 debug->path, left_out);
	return err;
}

static struct error *gather_moved(const struct gatherer *g, const struct image *image,
				  const struct elf_file *debug)
{
	TRY(gather_alt(g, image, debug));
	return gather_dwos(g, image, debug);
}

struct error *gather_image_files(const struct gatherer *g, const struct image *image,
				 const struct elf_file *executable)
{
	struct elf_file *debug;
	struct error *err;

	if (executable)
		TRY(keep(g, image, executable,
			 elf_file_has_code(executable) ? CACHE_EXECUTABLE : CACHE_DEBUGINFO));
	TRY(locate_debug(g->locator, image, executable, &debug));
	if (!debug)
		return executable ? gather_moved(g, image, executable) : NULL;
	err = keep(g, image, debug, CACHE_DEBUGINFO);
	if (!err)
		err = gather_moved(g, image, debug);
	elf_file_free(debug);
	return err;
}

struct error *gather_file(const struct gatherer *g, const struct elf_file *f)
{
	struct image image = { .path = str_from(f->path) };
	char dev[DEV_TEXT_MAX];

	image_identify(&image, f, dev);
	return gather_image_files(g, &image, f);
}

struct error *gather_text(const struct gatherer *g, const struct image *image, const char *path)
{
	struct buf text = { 0 };
	struct error *err = file_read(path, GIB, &text);

	if (!err)
		err = g->keeper.text(g->keeper.ctx, image, str_basename(str_from(path)).ptr,
				     buf_str(&text));
	buf_release(&text);
	return err;
}
