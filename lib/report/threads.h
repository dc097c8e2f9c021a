/* How each thread spent its life: the table of pctxsw --summary. */
#pragma once

#include "stream/output.h"
#include "table/format.h"
#include "task/waits.h"

struct error *write_thread_table(struct output *out, enum format format,
				 const struct waits_totals *totals);
