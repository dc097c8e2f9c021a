#include "stream/reader.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "stream/binary.h"
#include "stream/text.h"
#include "stream/wrapper.h"

#define HEADER "pstream\tversion=1"

struct reader {
	const char *const *paths; /* yet to be opened, or NULL */
	const struct diag *diag;
	struct pause_hook pause;
	bool may_be_empty;
	struct error *cut; /* the latest */

	/* Of the file being read. */
	struct input *in;
	struct binary_decoder binary;
	bool was_binary, has_header, in_run, lacks_newline;
	bool record_due;       /* the last frame was only there to prepare for one */
	uint64_t line, offset; /* of the current item */
	struct buf run_label;

	struct arena scratch;
	struct record rec;
};

/* What became of an attempt to read one line or frame. */
enum item { ITEM_RECORD, ITEM_OTHER, ITEM_END, ITEM_UNFINISHED };

struct error *reader_on(struct input *in, const struct diag *diag, struct reader **out)
{
	struct reader *r = calloc(1, sizeof(*r));

	if (!r) {
		input_free(in);
		return error_nomem();
	}
	r->in = in;
	r->diag = diag;
	*out = r;
	return NULL;
}

struct error *reader_open(const char *const *paths, const struct diag *diag, struct reader **out)
{
	bool named = paths && *paths;
	struct input *in;

	TRY(input_open(named ? *paths : NULL, &in));
	TRY(reader_on(in, diag, out));
	(*out)->paths = named ? paths + 1 : NULL;
	return NULL;
}

void reader_free(struct reader *r)
{
	if (!r)
		return;
	input_free(r->in);
	error_free(r->cut);
	binary_decoder_release(&r->binary);
	buf_release(&r->run_label);
	arena_release(&r->scratch);
	free(r);
}

void reader_allow_empty(struct reader *r)
{
	r->may_be_empty = true;
}

void reader_on_pause(struct reader *r, struct pause_hook hook)
{
	r->pause = hook;
	if (r->in)
		input_on_pause(r->in, hook);
}

struct error *reader_locate(const struct reader *r, struct error *err)
{
	if (likely(!err) || !r->in)
		return err;
	if (r->was_binary)
		return error_at(err, "%s: offset %" PRIu64, input_name(r->in), r->offset);
	return error_at(err, "%s: line %" PRIu64, input_name(r->in), r->line);
}

static void note_cut(struct reader *r)
{
	struct error *cut =
		r->in_run ?
			error_of(ERROR_CUT, "cut short: %s has no end", buf_cstr(&r->run_label)) :
			error_of(ERROR_CUT, "cut short before the end of the stream");

	diag_error(r->diag, r->cut);
	r->cut = error_remedy(reader_locate(r, cut),
			      "what came before is kept; see why its writer stopped%s",
			      r->lacks_newline ? ", or end the last line with a newline" : "");
	r->in_run = r->lacks_newline = false;
}

static struct error *too_large(const struct reader *r)
{
	return reader_locate(
		r, error_new("a record is larger than the limit of %zu MiB", RECORD_MAX / MIB));
}

static bool is_part_of_header(struct str line)
{
	return line.len <= strlen(HEADER) && !memcmp(line.ptr, HEADER, line.len);
}

/*
 * `cat` joins an unfinished line to the header of the next stream. If that has
 * happened to @line, leaves only the header.
 */
static void split_off_cut(struct reader *r, struct str *line)
{
	if (likely(line->len <= strlen(HEADER) || !str_ends(*line, HEADER)))
		return;
	note_cut(r);
	*line = str_skip(*line, line->len - strlen(HEADER));
}

static struct error *read_line(struct reader *r, struct str window, enum item *item)
{
	const char *newline;
	struct str line;
	size_t seen = 0;

	r->was_binary = false;
	r->line++;
	while (!(newline = memchr(window.ptr + seen, '\n', window.len - seen))) {
		seen = window.len;
		if (seen > RECORD_MAX)
			return too_large(r);
		TRY(input_peek(r->in, seen + 1, &window));
		if (window.len == seen)
			break;
	}
	line = newline ? str_span(window.ptr, newline) : window;
	input_consume(r->in, line.len + (newline != NULL));

	line.len -= str_ends(line, "\r");
	if (!line.len || line.ptr[0] == '#' || (line.ptr[0] <= ' ' && !str_trim(line).len)) {
		*item = ITEM_OTHER;
		return NULL;
	}

	/* Text typed by hand may lack its last newline. A tool's never does. */
	if (!newline && (r->has_header || input_is_cut(r->in) || is_part_of_header(line))) {
		r->lacks_newline = !input_is_cut(r->in);
		*item = ITEM_UNFINISHED;
		return NULL;
	}
	if (r->has_header)
		split_off_cut(r, &line);
	*item = ITEM_RECORD;
	if (!newline && str_count(line, '\r'))
		return reader_locate(r,
				     error_new("lines end in CR alone; save it with LF or CRLF"));
	return reader_locate(r, text_decode((char *)line.ptr, line.len, &r->scratch, &r->rec));
}

static struct error *read_frame(struct reader *r, struct str window, enum item *item)
{
	enum frame_tag tag = (uint8_t)window.ptr[0];
	size_t head, want;
	struct str body;
	uint64_t len;

	r->was_binary = true;
	for (;;) {
		struct cursor c = cursor_on(window.ptr + 1, window.len - 1);

		len = cursor_varint(&c);
		head = (size_t)(c.pos - window.ptr);
		if (unlikely(len > RECORD_MAX || (c.overrun && window.len > VARINT_MAX)))
			return too_large(r);
		want = c.overrun ? window.len + 1 : head + len;
		if (likely(window.len >= want))
			break;
		TRY(input_peek(r->in, want, &window));
		if (window.len < want) {
			*item = ITEM_UNFINISHED;
			return NULL;
		}
	}
	input_consume(r->in, want);
	r->record_due = tag != FRAME_RECORD;
	*item = r->record_due ? ITEM_OTHER : ITEM_RECORD;
	body = (struct str){ window.ptr + head, len };
	return reader_locate(r, binary_decode(&r->binary, tag, body, &r->scratch, &r->rec));
}

static struct error *read_item(struct reader *r, enum item *item)
{
	struct str window;
	struct error *err = input_peek(r->in, 1, &window);

	r->offset = input_offset(r->in);
	if (unlikely(err || !window.len)) {
		*item = err ? ITEM_UNFINISHED : ITEM_END;
		if (!error_is_cut(err))
			return err;
		error_free(err);
		return NULL;
	}
	if (is_frame_tag(window.ptr[0]))
		return read_frame(r, window, item);
	if (unlikely(wrapper_may_start(window.ptr[0]))) {
		bool found;

		*item = ITEM_OTHER;
		TRY(input_unwrap(r->in, &found));
		if (found)
			return NULL;
		TRY(input_peek(r->in, 1, &window));
	}
	return read_line(r, window, item);
}

static void label_run(struct buf *label, const struct record *run)
{
	buf_clear(label);
	buf_puts(label, "the run");
	if (record_has(run, F_NAME))
		buf_printf(label, " '%.*s'", STR_ARG(record_str(run, F_NAME)));
	if (record_has(run, F_HOST))
		buf_printf(label, " on %.*s", STR_ARG(record_str(run, F_HOST)));
}

/* Keeps track of headers and runs. */
static inline struct error *follow(struct reader *r, const struct record *rec)
{
	switch (rec->type) {
	case REC_PSTREAM:
		r->has_header = true;
		return reader_locate(r, stream_check_version(record_u64(rec, F_VERSION)));
	case REC_RUN:
		if (r->in_run)
			note_cut(r);
		r->in_run = true;
		label_run(&r->run_label, rec);
		return NULL;
	case REC_END:
		r->in_run = false;
		return NULL;
	default:
		return NULL;
	}
}

/* A producer that is killed before its first byte leaves nothing else to tell it by. */
static void note_emptiness(struct reader *r)
{
	diag_error(r->diag, r->cut);
	r->cut = error_of(ERROR_CUT, "%s is empty; see why its writer stopped", input_name(r->in));
}

static struct error *next_file(struct reader *r, bool unfinished)
{
	if (unfinished || r->in_run || r->record_due)
		note_cut(r);
	else if (!input_offset(r->in) && !r->may_be_empty)
		note_emptiness(r);
	input_free(r->in);
	r->in = NULL;
	r->has_header = r->record_due = r->binary.started = false;
	r->line = 0;
	if (!r->paths || !*r->paths)
		return NULL;
	TRY(input_open(*r->paths++, &r->in));
	input_on_pause(r->in, r->pause);
	return NULL;
}

/* Without an @err, the latest cut is the outcome. */
static struct error *stop_at(struct reader *r, struct error *err)
{
	if (err)
		diag_error(r->diag, r->cut);
	else
		err = r->cut;
	r->cut = NULL;
	return err;
}

struct error *reader_next(struct reader *r, struct record **out)
{
	enum item item = ITEM_OTHER;
	struct error *err = NULL;

	*out = NULL;
	arena_clear(&r->scratch);
	while (r->in && !err) {
		err = read_item(r, &item);
		if (!err && item == ITEM_RECORD) {
			err = follow(r, &r->rec);
			if (likely(!err)) {
				*out = &r->rec;
				return NULL;
			}
		} else if (!err && item != ITEM_OTHER) {
			err = next_file(r, item == ITEM_UNFINISHED);
		}
	}
	return stop_at(r, err);
}

struct error *reader_give(const struct reader *r, struct record *rec, struct sink sink)
{
	struct error *err = sink_put(sink, rec);

	return err && err->kind == ERROR_TROUBLE && !err->errnum ? reader_locate(r, err) : err;
}

/* The body of the record that @window starts with; its ptr is NULL unless all of one is there. */
static inline struct str buffered_record(struct str window)
{
	struct cursor c = cursor_on(window.ptr, window.len);
	struct str body = cursor_u8(&c) == FRAME_RECORD ? cursor_bytes(&c, cursor_varint(&c)) :
							  (struct str){ 0 };

	return c.overrun || body.len > RECORD_MAX ? (struct str){ 0 } : body;
}

/* A shortcut for nearly all of a binary stream. Call it after a binary record. */
static struct error *give_buffered_records(struct reader *r, struct sink sink)
{
	struct str window = input_buffered(r->in), rest = window, body = buffered_record(rest);
	uint64_t start = input_offset(r->in);
	struct error *err = NULL;

	while (body.ptr && !err) {
		r->offset = start + (window.len - rest.len);
		rest = str_span(body.ptr + body.len, window.ptr + window.len);
		arena_clear(&r->scratch);
		err = binary_decode(&r->binary, FRAME_RECORD, body, &r->scratch, &r->rec);
		err = err ? reader_locate(r, err) : follow(r, &r->rec);
		body = buffered_record(rest);
		err = err ? stop_at(r, err) : reader_give(r, &r->rec, sink);
	}
	input_consume(r->in, window.len - rest.len);
	return err;
}

struct error *reader_drain(struct reader *r, struct sink sink)
{
	for (;;) {
		struct record *rec;

		TRY(reader_next(r, &rec));
		if (!rec)
			return NULL;
		TRY(reader_give(r, rec, sink));
		if (r->was_binary)
			TRY(give_buffered_records(r, sink));
	}
}
