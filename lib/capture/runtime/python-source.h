/* From what a code object of CPython holds to the names and lines that a profile shows. */
#pragma once

#include "stream/record.h"

/*
 * Writes the `jit` record for @code, to go before @sample. @code has the `addr` and `len` of the
 * bytecode, the `name`, `file` and `line` as they are in the object, and its co_linetable in
 * `lineinfo`. The record covers two more bytes, which are of no line.
 */
struct error *python_source_describe(const struct record *code, const struct record *sample,
				     struct sink out);
