/* The formats of results, told apart by their content. */
#pragma once

#include "formats/format.h"

/* What a file is, if none of the formats. */
enum file_kind {
	FILE_RESULTS,
	FILE_STREAM,
	FILE_EMPTY,	 /* nothing but white space and comments */
	FILE_MARKUP,	 /* JSON or XML of some other purpose */
	FILE_UNREADABLE, /* JSON or XML that has tests or benchmarks, in no layout of ours */
	FILE_OTHER,
};

/*
 * Looks at the start of file->in, consumes nothing, and sets file->format if it is one.
 * A stream is known by its first line, so that a live one is not held up. JSON or XML
 * that breaks before it can be told is an error; it is FILE_MARKUP if it goes on after.
 */
struct error *result_identify(struct result_file *file, enum file_kind *kind);

/* The format that a file called @name has to be in, or NULL. */
const struct result_format *result_format_by_suffix(struct str name);

/* The one whose runs have this `source`, or NULL. */
const struct result_format *result_format_called(struct str name);

/* Appends their names, for a message. */
void result_formats_list(struct buf *out);

/* Gives an ERROR_CUT if the producer stopped early, after all that there is. */
struct error *result_read(struct result_file *file);
