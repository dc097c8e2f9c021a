/* A tracepoint's `format` file, from tracefs or from a recording. */
#pragma once

#include <event-parse.h>

#include "base/error.h"
#include "base/str.h"

/* Lists its fields, but for the common ones. They live in @tep, which must be new. */
struct error *trace_format_fields(struct tep_handle *tep, struct str format,
				  const struct tep_format_field **fields);
