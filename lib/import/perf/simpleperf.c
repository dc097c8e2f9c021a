#include "import/perf/simpleperf.h"

#include "import/perf/format.h"
#include "import/sizes.h"

static struct error *read_ids(struct attrs *attrs, struct cursor *c)
{
	for (uint64_t left = cursor_u64(c); left; left--) {
		uint64_t index = cursor_u64(c), id = cursor_u64(c);

		if (index >= attrs->entries.len)
			cursor_fail(c);
		if (c->overrun)
			break;
		TRY(attrs_add_id(attrs, attrs->entries.items[index], id));
	}
	return NULL;
}

static struct error *read_whole(struct attrs *attrs, uint32_t type, struct cursor *c)
{
	if (type == SIMPLEPERF_EVENT_IDS)
		return read_ids(attrs, c);
	if (type != SIMPLEPERF_TRACING_DATA && type != TOOL_TRACING_DATA)
		return NULL;
	cursor_skip(c, sizeof(uint32_t)); /* the size again */
	return attrs_read_formats(attrs, c);
}

static struct error *read_joined(struct attrs *attrs, struct buf *pieces, struct cursor *end)
{
	struct str bytes = buf_str(pieces);
	struct cursor c = cursor_on(bytes.ptr, bytes.len);
	uint32_t type = take_header(&c).type;

	TRY(read_whole(attrs, type, &c));
	if (c.overrun)
		cursor_fail(end);
	buf_clear(pieces);
	return NULL;
}

struct error *simpleperf_read(struct attrs *attrs, struct buf *pieces, uint32_t type,
			      struct cursor *c)
{
	if (type == SIMPLEPERF_PIECES_END)
		return read_joined(attrs, pieces, c);
	if (type != SIMPLEPERF_PIECE)
		return read_whole(attrs, type, c);
	if (pieces->len < TRACING_DATA_MAX)
		buf_put_str(pieces, str_span(c->pos, c->end));
	return buf_error(pieces);
}
