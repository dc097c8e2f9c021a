/* Where a report or a comparison goes, and in what format. */
#pragma once

#include "common/tool.h"
#include "stream/output.h"
#include "table/sheet.h"

struct destination {
	const char *path;
	enum format format; /* starts as FORMAT_UNSET */
	bool quiet;
	struct output *out;
};

/* clang-format off */
#define DESTINATION_OPTIONS(d, formats) \
	OPT_CHOICE('f', "format", "FORMAT", &(d)->format, format_names, formats), \
	OPT_STRING('o', "output", "FILE", &(d)->path, "write to FILE, in the format of its suffix"), \
	OPT_FLAG('q', "quiet", &(d)->quiet, "print no remarks on standard error")
/* clang-format on */

/* Settles the format, by the path if none was given. */
enum format destination_format(struct destination *d);

/* The path must be none of @sources. Call destination_close() whatever the outcome. */
struct error *destination_open(struct destination *d, char **sources);

void destination_sheet(const struct destination *d, struct sheet *sheet);

/* NULL if it is to be quiet. */
const struct diag *destination_diag(const struct destination *d);

/* Returns the gravest error, @err included. Trouble leaves an existing file as it was. */
struct error *destination_close(struct destination *d, struct error *err);
