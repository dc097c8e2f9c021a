/* The forms that a sheet can take. */
#pragma once

#include "base/str.h"

enum format {
	FORMAT_TEXT,
	FORMAT_TSV,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
	FORMAT_UNSET,
	FORMAT_HTML, /* only ever a part of a page, so it has no name */
};

/* For OPT_CHOICE: it ends in NULL. */
extern const char *const format_names[];

/* What the name of a file calls for; else text. Accepts NULL. */
enum format format_by_suffix(const char *path);

/* Does @path end in one of the words of @suffixes, letter case and compression aside? */
bool has_suffix(const char *path, const char *suffixes);

static inline bool format_is_for_people(enum format format)
{
	return format != FORMAT_TSV && format != FORMAT_JSON;
}
