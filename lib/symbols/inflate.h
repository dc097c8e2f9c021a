/*
 * Compressed sections. Inflating those of the C library takes longer than naming
 * most profiles, so the larger ones are kept, inflated, in the user's cache.
 */
#pragma once

#include "elf/file.h"

/* As ELF numbers them. */
enum { COMPRESS_ZLIB = 1, COMPRESS_ZSTD = 2 };

struct compressed {
	uint32_t method;
	struct str bytes;
	uint64_t size; /* once inflated */
};

struct inflated;

/* *@out is NULL if @in, a part of @f, is damaged. */
struct error *inflate_section(const struct elf_file *f, struct compressed in,
			      struct inflated **out);

struct str inflated_bytes(const struct inflated *section);

/* Waits until the cache has its copy. Accepts NULL. */
void inflated_free(struct inflated *section);
