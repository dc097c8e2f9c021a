#include "import/perf/walk.h"

#include <inttypes.h>

#include "base/progress.h"
#include "import/pages.h"
#include "import/perf/auxtrace.h"
#include "import/perf/format.h"
#include "import/perf/simpleperf.h"
#include "import/sizes.h"
#include "stream/wrapper.h"

/*
 * A busy CPU now and then breaks perf's promise about rounds. A file is in no
 * hurry, so there a round is made to last for at least this many bytes.
 */
#define FILE_ROUND_MIN (512 * KIB)

/* A TOOL_TRACING_DATA that is larger is simpleperf's, and has its payload inside. */
enum { TRACING_HEAD_MAX = 16 };

struct record_walk {
	struct recording *r;
	const struct str *mapping; /* that the bytes lie in, or NULL */
	uint64_t offset;	   /* of the record in hand */
	uint64_t round_min, round_start;
	bool stopped;
	struct progress progress;

	enum tool_record payload; /* whose payload comes next, if any is left */
	uint64_t payload_left;
	struct record aux;

	struct unwrapper *zstd; /* one stream runs through all compressed records */
	struct buf inflated;
	struct buf pieces; /* of a record of simpleperf's */
};

static struct error *stop(struct record_walk *w, const char *why)
{
	recording_flaw(w->r, "offset %" PRIu64 ": %s", w->offset, why);
	w->stopped = true;
	return NULL;
}

/* With 2>&1, perf's closing remarks end up after the last record of a pipe. */
static void stop_at_junk(struct record_walk *w, struct perf_event_header junk)
{
	if (!memcmp(&junk, "[ perf r", sizeof(junk)) && !w->inflated.len)
		w->stopped = true;
	else
		stop(w, "damaged: no record starts here");
}

/* Moves the first record of @bytes to @raw. False if it is not all there, or is damaged. */
static inline bool next_record(struct record_walk *w, struct str *bytes, struct str *raw,
			       uint32_t *type)
{
	struct cursor c = cursor_on(bytes->ptr, bytes->len);
	struct perf_event_header header = take_header(&c);

	if (unlikely(c.overrun))
		return false;
	if (unlikely(!header_is_sound(header)) && !header_is_simpleperfs(header)) {
		stop_at_junk(w, header);
		return false;
	}
	if (unlikely(header.size > bytes->len))
		return false;
	*raw = (struct str){ bytes->ptr, header.size };
	*bytes = str_skip(*bytes, header.size);
	*type = header.type;
	return true;
}

static struct error *read_attr(struct recording *r, struct cursor *c)
{
	struct cursor head = *c;
	uint32_t size = (uint32_t)(cursor_u64(&head) >> 32);
	struct str attr = cursor_bytes(c, size ? size : PERF_ATTR_SIZE_VER0);

	if (c->overrun)
		return NULL;
	return error_at(attrs_add(&r->attrs, attr, cursor_bytes(c, cursor_left(c))), "%s", r->name);
}

static struct error *end_round(struct record_walk *w)
{
	if (w->offset - w->round_start < w->round_min)
		return NULL;
	w->round_start = w->offset;
	return recording_end_round(w->r);
}

static struct error *read_tool_body(struct record_walk *w, uint32_t type, struct cursor *c)
{
	struct recording *r = w->r;

	switch (type) {
	case TOOL_FINISHED_ROUND:
		return end_round(w);
	case TOOL_ATTR:
		return read_attr(r, c);
	case TOOL_EVENT_UPDATE:
		return attrs_read_update(&r->attrs, c);
	case TOOL_FEATURE:
		return recording_read_feature(r, cursor_u64(c), c);
	case TOOL_BUILD_ID:
		c->pos -= sizeof(struct perf_event_header);
		return build_ids_read(&r->build_ids, c);
	case TOOL_THREAD_MAP:
		r->run.all_tasks = cursor_u64(c) == 1 && (int32_t)cursor_u64(c) == -1;
		r->run.has_target = true;
		return NULL;
	case TOOL_STAT:
		return counts_read(&r->counts, &r->attrs, c);
	case TOOL_AUXTRACE_INFO:
		auxtrace_read_info(c, &r->attrs, &r->auxinfo);
		r->auxinfo_waits = !c->overrun;
		return NULL;
	default:
		return simpleperf_read(&r->attrs, &w->pieces, type, c);
	}
}

/* Any record but those that are compressed or have a payload. */
static inline struct error *take_plain(struct record_walk *w, uint32_t type, struct str raw,
				       const struct str *mapping)
{
	struct cursor body;

	if (likely(type < TOOL_ATTR))
		return recording_add(w->r, raw, mapping);
	body = cursor_on(raw.ptr, raw.len);
	take_header(&body);
	TRY(read_tool_body(w, type, &body));
	w->r->malformed += body.overrun;
	return NULL;
}

/* A record may lie across two compressed ones, so what is left of one waits. */
static struct error *take_inflated(struct record_walk *w)
{
	struct str rest = buf_str(&w->inflated), raw;
	uint32_t type;

	while (next_record(w, &rest, &raw, &type))
		TRY(take_plain(w, type, raw, NULL));
	buf_drop(&w->inflated, w->inflated.len - rest.len);
	return NULL;
}

static struct error *inflate(struct record_walk *w, struct str packed)
{
	for (bool more = true; more && !w->stopped;) {
		size_t had = w->inflated.len, left = packed.len;
		struct error *damage;
		bool ended = false;

		if (!w->zstd)
			TRY(unwrapper_new(WRAPPER_ZSTD, &w->zstd));
		damage = unwrapper_run(w->zstd, &packed, &w->inflated, &ended);
		if (damage)
			stop(w, damage->message);
		error_free(damage);
		if (ended) {
			unwrapper_free(w->zstd);
			w->zstd = NULL;
		}
		more = w->inflated.len > had || packed.len < left;
		TRY(take_inflated(w));
	}
	return NULL;
}

/* @raw may be cut short: zstd still gives the blocks that are whole. */
static struct error *take_compressed(struct record_walk *w, struct str raw)
{
	struct cursor c = cursor_on(raw.ptr, raw.len);
	uint32_t type = take_header(&c).type;
	uint64_t size = type == TOOL_COMPRESSED2 ? cursor_u64(&c) : UINT64_MAX;

	if (type != TOOL_COMPRESSED && type != TOOL_COMPRESSED2)
		return NULL;
	return inflate(w, cursor_bytes(&c, MIN(size, cursor_left(&c))));
}

static struct error *expect_payload(struct record_walk *w, enum tool_record type, struct str raw)
{
	struct cursor c = cursor_on(raw.ptr, raw.len);

	take_header(&c);
	w->payload = type;
	w->payload_left = type == TOOL_AUXTRACE ? auxtrace_read_head(&c, &w->aux) : cursor_u32(&c);
	if (c.overrun)
		return stop(w, "damaged: a record is shorter than its fields");
	if (type == TOOL_TRACING_DATA && w->payload_left > TRACING_DATA_MAX)
		return stop(w, "the tracepoint formats are larger than the limit");
	return NULL;
}

static struct error *take_payload(struct record_walk *w, struct str piece)
{
	struct cursor c = cursor_on(piece.ptr, piece.len);
	struct record aux;

	w->payload_left -= piece.len;
	if (w->payload == TOOL_TRACING_DATA) {
		TRY(recording_read_feature(w->r, FEATURE_TRACING_DATA, &c));
		w->r->malformed += c.overrun;
		return NULL;
	}
	aux = w->aux;
	record_set_str(&aux, F_DATA, piece);
	record_set_u64(&w->aux, F_OFFSET, record_u64(&aux, F_OFFSET) + piece.len);
	TRY(recording_announce(w->r));
	return sink_put(w->r->sink, &aux);
}

static inline struct error *take_record(struct record_walk *w, uint32_t type, struct str raw)
{
	if (likely(type < TOOL_ATTR))
		return take_plain(w, type, raw, w->mapping);
	if (type == TOOL_COMPRESSED || type == TOOL_COMPRESSED2)
		return take_compressed(w, raw);

	/* The pipes of early Chrome OS start with features, under numbers that perf has since used.
	 */
	if (type > TOOL_FINISHED_ROUND && type < TOOL_FEATURE && !w->r->attrs.entries.len)
		return NULL;
	if (type == TOOL_AUXTRACE || (type == TOOL_TRACING_DATA && raw.len <= TRACING_HEAD_MAX))
		return expect_payload(w, type, raw);
	return take_plain(w, type, raw, NULL);
}

static size_t payload_piece(const struct record_walk *w)
{
	return w->payload == TOOL_AUXTRACE ? MIN(w->payload_left, AUX_CHUNK) : w->payload_left;
}

/* Consumes what is whole of @bytes, but starts on nothing after the first @enough of them. */
static struct error *walk_some(struct record_walk *w, struct str *bytes, size_t enough)
{
	uint64_t until = w->offset + enough;

	while (w->offset < until && !w->stopped) {
		struct str raw;
		uint32_t type;

		if (unlikely(w->payload_left)) {
			raw = (struct str){ bytes->ptr, payload_piece(w) };
			if (raw.len > bytes->len)
				break;
			*bytes = str_skip(*bytes, raw.len);
			TRY(take_payload(w, raw));
		} else if (next_record(w, bytes, &raw, &type)) {
			TRY(take_record(w, type, raw));
		} else {
			break;
		}
		w->offset += raw.len;
	}
	return NULL;
}

/* The data ends with @rest, which holds nothing whole. */
static struct error *walk_last(struct record_walk *w, struct str rest)
{
	if (w->stopped || (!rest.len && !w->payload_left && !w->inflated.len))
		return NULL;
	if (!w->payload_left)
		TRY(take_compressed(w, rest));
	else if (w->payload == TOOL_AUXTRACE && rest.len)
		TRY(take_payload(w, rest));
	return stop(w, "cut short inside a record");
}

static struct error *walk_release(struct record_walk *w, struct error *err)
{
	progress_end(&w->progress);
	unwrapper_free(w->zstd);
	buf_release(&w->inflated);
	buf_release(&w->pieces);
	return err;
}

static struct error *walk_windows(struct record_walk *w, struct str data)
{
	const char *kept = data.ptr;
	size_t before;

	do {
		before = data.len;
		TRY(walk_some(w, &data, PAGE_WINDOW));
		progress_add(&w->progress, before - data.len);

		/* The order drops the windows that it uses, but may hold them long. */
		for (; w->mapping && window_of(kept) + 2 < window_of(data.ptr); kept += PAGE_WINDOW)
			window_drop(*w->mapping, kept);
	} while (data.len < before);
	return walk_last(w, data);
}

struct error *perf_walk_file(struct recording *r, const struct walk_source *source)
{
	struct record_walk w = {
		.r = r,
		.mapping = source->mapped ? &source->file : NULL,
		.offset = (uint64_t)(source->data.ptr - source->file.ptr),
		.round_min = source->alone ? FILE_ROUND_MIN : UINT64_MAX,
		.progress = { r->diag, "importing", .total = source->data.len },
	};

	return walk_release(&w, walk_windows(&w, source->data));
}

static struct error *walk_input(struct record_walk *w, struct input *in)
{
	struct str rest = STR("");

	while (!w->stopped) {
		size_t had = rest.len;
		struct error *err = input_peek(in, had + 1, &rest);

		if (error_is_cut(err))
			error_free(err);
		else if (err)
			return err;
		if (rest.len <= had)
			break;
		TRY(walk_some(w, &rest, rest.len));
		progress_add(&w->progress, w->offset - input_offset(in));
		input_consume(in, w->offset - input_offset(in));
	}
	TRY(walk_last(w, rest));
	return input_is_cut(in) ? stop(w, "cut short inside compressed data") : NULL;
}

struct error *perf_walk_pipe(struct recording *r, struct input *in)
{
	struct record_walk w = { .r = r,
				 .offset = input_offset(in),
				 .progress = { r->diag, .doing = "importing" } };

	return walk_release(&w, walk_input(&w, in));
}
