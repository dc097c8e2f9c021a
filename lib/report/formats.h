/* The table of output formats. */
#pragma once

#include "base/options.h"
#include "report/format.h"

/* The setter for an OPT_CALL whose target is a pointer to a format. */
struct error *option_report_format(const struct option_spec *spec, const char *text);

/* What the name of a file calls for; else text. NULL for a well-known kind that we do not write. */
const struct report_format *report_format_by_suffix(const char *path);
