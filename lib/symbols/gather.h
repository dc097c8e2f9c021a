/* Hands an executable and all that describes it to the cache or to an archive. */
#pragma once

#include "elf/keeper.h"
#include "elf/locate.h"

struct gatherer {
	const struct locator *locator;
	struct keeper keeper;
	const struct diag *diag; /* hears of what is missing */
};

/*
 * @executable, which may be NULL, and the debug file of @image, with what dwz and
 * split DWARF moved out of that.
 */
struct error *gather_image_files(const struct gatherer *g, const struct image *image,
				 const struct elf_file *executable);

/* The same, for a file that no stream describes. */
struct error *gather_file(const struct gatherer *g, const struct elf_file *f);

/* The file at @path, under its base name. */
struct error *gather_text(const struct gatherer *g, const struct image *image, const char *path);
