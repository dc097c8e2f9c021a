/* The options that say where a report or a comparison goes, and in what format. */
#pragma once

#include "common/tool.h"
#include "report/formats.h"

/* clang-format off */
#define DESTINATION_INIT { .limit = LIMIT_UNSET }

#define DESTINATION_OPTIONS(d, formats) \
	OPT_CALL('f', "format", "FORMAT", option_report_format, &(d)->format, formats), \
	OPT_STRING('o', "output", "FILE", &(d)->path, \
		   "write to FILE, in the format of its suffix"), \
	OPT_NUMBER('l', "limit", "N", &(d)->limit, 0, UINT32_MAX, \
		   "at most N rows a table; 0 is all"), \
	OPT_FLAG('q', "quiet", &(d)->quiet, "print no remarks on standard error")
#define TREE_OPTIONS(d, help) \
	OPT_FLAG(0, "tree", &(d)->tree, help), \
	OPT_FLAG(0, "reverse", &(d)->reverse, "that tree from the leaves")
/* clang-format on */

/* Settles the format, by the path if none was given. Exits if the options disagree. */
void destination_settle(struct destination *d, const struct usage *usage);

/* The path must be none of @sources. Call destination_close() whatever the outcome. */
struct error *destination_open(struct destination *d, char **sources);

/* NULL if it is to be quiet. */
const struct diag *destination_diag(const struct destination *d);

/* Returns the gravest error, @err included. Trouble leaves an existing file as it was. */
struct error *destination_close(struct destination *d, struct error *err);
