/* Whatever keeps files in the layout of perfpipe-cache(5): the cache itself, or an archive. */
#pragma once

#include "elf/file.h"
#include "stream/image.h"

/* What the directory of one image holds. */
#define CACHE_EXECUTABLE "executable"
#define CACHE_DEBUGINFO "debuginfo"
#define CACHE_INFLATED "inflated-" /* followed by a hash */
#define CACHE_KALLSYMS "kallsyms"  /* followed by "-" and the boot ID, if that is known */

struct keeper {
	/* @name is CACHE_EXECUTABLE or CACHE_DEBUGINFO. */
	struct error *(*elf)(void *ctx, const struct image *image, const struct elf_file *f,
			     const char *name);

	/* Any other file that belongs to @image; a JIT's symbols, if that is NULL. */
	struct error *(*text)(void *ctx, const struct image *image, const char *name,
			      struct str text);
	void *ctx;
};
