/* Hardware traces in perf.data. */
#pragma once

#include "import/perf/attrs.h"

/* Makes an `auxinfo` record, all but its cpuid, from the body of a TOOL_AUXTRACE_INFO. */
void auxtrace_read_info(struct cursor *c, const struct attrs *attrs, struct record *info);

/*
 * Makes an `aux` record without data from the body of a TOOL_AUXTRACE, and
 * returns the size of the trace that follows it.
 */
uint64_t auxtrace_read_head(struct cursor *c, struct record *aux);
