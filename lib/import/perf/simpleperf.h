/* The records that Android's simpleperf adds to perf.data. */
#pragma once

#include "abi/header.h"
#include "import/perf/attrs.h"

enum simpleperf_record {
	SIMPLEPERF_FIRST = 32769,
	SIMPLEPERF_PIECE = 32772, /* of a record that is too large for its header */
	SIMPLEPERF_PIECES_END = 32773,
	SIMPLEPERF_EVENT_IDS = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
	SIMPLEPERF_END = 32832, /* with room for those to come */
};

static inline bool header_is_simpleperfs(struct perf_event_header header)
{
	return header.size >= sizeof(header) && header.type >= SIMPLEPERF_FIRST &&
	       header.type < SIMPLEPERF_END;
}

/*
 * Takes the body of one, or of a TOOL_TRACING_DATA that holds its own payload, and
 * marks @c if it is damaged. @pieces is kept from call to call.
 */
struct error *simpleperf_read(struct attrs *attrs, struct buf *pieces, uint32_t type,
			      struct cursor *c);
