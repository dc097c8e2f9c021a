/* Telling result files apart by their content. */
#pragma once

#include "formats/formats.h"

enum result_format {
	RESULT_UNKNOWN,
	RESULT_EMPTY, /* nothing but white space and comments */
	RESULT_STREAM,
	RESULT_BUILDPERF,
	RESULT_GO_BENCH,
	RESULT_GOOGLE_BENCHMARK,
	RESULT_HYPERFINE,
	RESULT_JUNIT,
	RESULT_OEQA,
	RESULT_PTEST_LOG,
	RESULT_TAP,
};

/*
 * Looks at the start of @in, and consumes nothing. A stream is known by its first
 * line, so that a live one is not held up. JSON or XML that breaks before it can
 * be told is an error.
 */
struct error *result_sniff(struct input *in, enum result_format *format);

/* Reads @file in a @format that is neither unknown, empty nor a stream. */
struct error *result_read(const struct result_file *file, enum result_format format);
