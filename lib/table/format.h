/* The forms that a report can take. */
#pragma once

#include "base/util.h"

enum format {
	/* Those of a sheet. */
	FORMAT_TEXT,
	FORMAT_TSV,
	FORMAT_JSON,
	FORMAT_MARKDOWN,

	FORMAT_SVG,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_TRACE,
	FORMAT_UNSET,
};

/* For OPT_CHOICE: it ends in NULL. */
extern const char *const format_names[];

/* What the name of a file calls for, whether it is compressed or not; else text. Accepts NULL. */
enum format format_by_suffix(const char *path);

static inline bool format_is_sheet(enum format format)
{
	return format <= FORMAT_MARKDOWN;
}

static inline bool format_is_for_people(enum format format)
{
	return format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
}
