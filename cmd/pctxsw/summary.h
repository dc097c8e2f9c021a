#pragma once

#include "stream/output.h"
#include "table/format.h"
#include "task/waits.h"

/* Writes a row for each thread. */
struct error *write_summary(struct output *out, enum format format,
			    const struct waits_totals *totals);
