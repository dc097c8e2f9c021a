#include "symbols/gather.h"

#include "base/file.h"
#include "base/map.h"
#include "elf/identity.h"
#include "symbols/dwarf/split.h"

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
	struct elf_file *alt = NULL;
	struct error *err = locate_alt(g->locator, debug, &alt);

	if (alt)
		err = keep(g, image, alt, CACHE_DEBUGINFO);
	elf_file_free(alt);
	return err;
}

struct split_gatherer {
	const struct gatherer *gatherer;
	struct split_source source;
	bool has_package;
	size_t left_out;
};

static struct error *keep_split_file(const struct gatherer *g, const struct image *image,
				     const struct split_unit *unit)
{
	struct str bytes;
	struct error *err;

	TRY(file_map(unit->path, &bytes));
	err = g->keeper.text(g->keeper.ctx, image, unit->kept_name, bytes);
	file_unmap(&bytes);
	return err;
}

static struct error *gather_split_unit(struct split_gatherer *s, Dwarf_Die *skeleton)
{
	struct split_unit unit = { 0 };
	struct error *err = split_unit_open(&unit, &s->source, skeleton);
	bool packaged = !err && str_ends(str_from(unit.kept_name), ".dwp");

	if (!err && !(packaged && s->has_package))
		err = keep_split_file(s->gatherer, s->source.image, &unit);
	s->has_package |= packaged;
	split_unit_close(&unit);
	if (!err || err->kind != ERROR_NEGATIVE)
		return err;
	s->left_out++;
	error_free(err);
	return NULL;
}

static struct error *gather_split(const struct gatherer *g, const struct image *image,
				  const struct elf_file *debug)
{
	struct image filing = filing_of(image, debug);
	struct dwarf_session session = { 0 };
	struct split_gatherer s = { g, .source = { g->locator, &filing, .skeletons = &session } };
	Dwarf_CU *unit = NULL;
	struct error *err;
	Dwarf_Die die;

	/* All split DWARF has this section, and without it nothing need be inflated. */
	if (!elf_file_section(debug, ".debug_addr", NULL))
		return NULL;
	filing.path = image->path;
	err = session_open(&session, debug);
	while (!err && !dwarf_get_units(session.dwarf, unit, &unit, NULL, NULL, &die, NULL))
		err = unit_is_skeleton(&die) ? gather_split_unit(&s, &die) : NULL;
	split_source_release(&s.source);
	session_close(&session);
	if (s.left_out)
		diag_say(g->diag,
			 "%s: %zu of its .dwo files are missing; inlined functions may go unnamed",
			 debug->path, s.left_out);
	return err;
}

/* What is missing or damaged is only a remark. */
static struct error *excuse(const struct gatherer *g, struct error *err)
{
	if (err && err->kind != ERROR_NEGATIVE)
		return err;
	diag_error(g->diag, err);
	return NULL;
}

static struct error *gather_moved(const struct gatherer *g, const struct image *image,
				  const struct elf_file *debug)
{
	TRY(excuse(g, gather_alt(g, image, debug)));
	return excuse(g, gather_split(g, image, debug));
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
