/* Which files it takes to name a stream on another day or another machine. */
#pragma once

#include "elf/locate.h"
#include "stream/record.h"

/* Gets each of those files. */
struct keeper {
	/* @name is CACHE_EXECUTABLE or CACHE_DEBUGINFO. */
	struct error *(*elf)(void *ctx, const struct image *image, const struct elf_file *f,
			     const char *name);

	/* Kernel symbols, which belong to @image, or a JIT's, for which that is NULL. */
	struct error *(*text)(void *ctx, const struct image *image, const char *name,
			      struct str text);
	void *ctx;
};

struct needs;

/* NULL when memory runs out. */
struct needs *needs_new(void);

/* Accepts NULL. */
void needs_free(struct needs *n);

/* Takes the stream. What counts is the code of the processes that it has addresses of. */
struct sink needs_sink(struct needs *n);

/* Finds all that the stream so far needs. What is missing is only a remark. */
struct error *needs_gather(struct needs *n, const struct locator *l, struct keeper keeper,
			   const struct diag *diag);

/* Hands over @f, with its debug file and what dwz moved out of that. */
struct error *gather_file(const struct locator *l, const struct elf_file *f, struct keeper keeper);
