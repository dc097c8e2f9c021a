/* From what a code object of CPython holds to the names and lines that a profile shows. */
#pragma once

#include "stream/record.h"

struct python_source {
	uint64_t bytecode, size; /* where that is, and how many bytes */
	uint64_t first_line;
	struct str name, file, lines; /* co_qualname, co_filename and co_linetable */
};

/* A copy that owns its strings, in one block to free(). NULL when memory runs out. */
struct python_source *python_source_dup(const struct python_source *code);

/* Writes a `jit` record to go before @sample. It covers two more bytes, which are of no line. */
struct error *python_source_describe(const struct python_source *code, const struct record *sample,
				     struct sink out);
