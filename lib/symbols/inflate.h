/*
 * Compressed sections, made into a file of plain ones. Inflating those of the C library takes
 * longer than naming most profiles, so the larger results are kept in the user's cache.
 */
#pragma once

#include "elf/file.h"

/* The last two as ELF numbers them. */
enum { COMPRESS_NONE = -1, COMPRESS_ZLIB = 1, COMPRESS_ZSTD = 2 };

enum { INFLATE_SECTIONS_MAX = 12 };

struct stored_section {
	const char *name; /* what follows ".debug_" */
	int64_t method;
	struct str bytes;
	uint64_t size; /* once inflated */
};

struct inflated;

/* @sections are parts of @f. Damage gives an ERROR_NEGATIVE. */
struct error *inflate_sections(const struct elf_file *f, const struct stored_section *sections,
			       size_t count, struct inflated **out);

/* If @f is relocatable, the caller may write to the sections of this one. */
const struct elf_file *inflated_file(const struct inflated *s);

/* Waits until the cache has its copy. Accepts NULL. */
void inflated_free(struct inflated *s);
