#include "stream/writer.h"

#include "stream/binary.h"
#include "stream/jsonl.h"
#include "stream/text.h"

#define HANDSHAKE_INTERVAL (32 * KIB)

struct writer {
	struct output *out;
	struct buf *buf;
	enum encoding encoding;
	bool started;
	uint64_t written, next_handshake;
	struct binary_encoder binary;
	struct text_moment moment;
};

static void set_encoding(struct writer *w, enum encoding encoding)
{
	w->encoding = encoding;
	output_set_dense(w->out, encoding == ENCODING_BINARY);
}

struct error *writer_on(struct output *to, enum encoding encoding, struct writer **out)
{
	bool refused = encoding == ENCODING_BINARY && output_is_terminal(to);
	struct writer *w = refused ? NULL : calloc(1, sizeof(*w));

	if (!w) {
		output_free(to);
		return refused ?
			       error_new(
				       "will not write binary to a terminal; use -o FILE or a pipe") :
			       error_nomem();
	}
	if (encoding == ENCODING_COMPACT)
		encoding = output_compress_file(to) ? ENCODING_BINARY : ENCODING_AUTO;
	w->out = to;
	w->buf = output_buf(to);
	set_encoding(w, encoding);
	*out = w;
	return NULL;
}

struct error *writer_open(const char *path, enum encoding encoding, struct writer **out)
{
	struct output *to;

	TRY(output_open(path, OUTPUT_LIVE, &to));
	return writer_on(to, encoding, out);
}

void writer_allow_binary(struct writer *w)
{
	if (w->encoding == ENCODING_TEXT)
		set_encoding(w, ENCODING_AUTO);
}

/* The next tool may start later than we do. */
static void try_handshake(struct writer *w)
{
	w->next_handshake = w->written + HANDSHAKE_INTERVAL;
	if (!output_accept_binary(w->out))
		return;
	set_encoding(w, ENCODING_BINARY);
	w->binary.repeats_stacks = true;
}

static struct error *encode(struct writer *w, const struct record *rec)
{
	if (w->encoding == ENCODING_BINARY)
		return binary_encode(&w->binary, w->buf, rec);
	if (w->encoding == ENCODING_JSON)
		return jsonl_encode(w->buf, rec);
	return text_encode_after(&w->moment, w->buf, rec);
}

static struct error *put_header(struct writer *w)
{
	struct record header;

	record_init(&header, REC_PSTREAM);
	record_set_u64(&header, F_VERSION, STREAM_VERSION);
	return encode(w, &header);
}

struct error *writer_put(struct writer *w, const struct record *rec)
{
	struct error *err;
	size_t before;

	if (w->encoding == ENCODING_AUTO && w->written >= w->next_handshake)
		try_handshake(w);
	if (unlikely(!w->started) && rec->type != REC_PSTREAM)
		TRY(put_header(w));
	w->started = true;

	before = w->buf->len;
	err = encode(w, rec);
	w->written += w->buf->len - before;
	if (unlikely(w->buf->len - before > RECORD_MAX) && !err)
		err = error_new("%s: a %.*s record is larger than the limit of %zu MiB",
				output_name(w->out), STR_ARG(rec->type_name), RECORD_MAX / MIB);

	/* If we are killed, what has been written must not end where a whole stream could. */
	if (likely(!err))
		return rec->type == REC_END ? buf_error(w->buf) : output_commit(w->out);

	/* Take it back, and with it whatever it added to the binary tables. */
	w->buf->len = before;
	w->binary.started = false;
	return err;
}

struct error *writer_flush(struct writer *w)
{
	return output_flush(w->out);
}

struct error *writer_close(struct writer *w)
{
	return output_close(w->out);
}

void writer_free(struct writer *w)
{
	if (!w)
		return;
	output_free(w->out);
	binary_encoder_release(&w->binary);
	free(w);
}

static struct error *flush(void *w)
{
	return writer_flush(w);
}

struct pause_hook writer_flush_hook(struct writer *w)
{
	return (struct pause_hook){ flush, w };
}

static struct error *put_record(void *w, struct record *rec)
{
	return writer_put(w, rec);
}

struct sink writer_sink(struct writer *w)
{
	return (struct sink){ put_record, w };
}

struct output *writer_output(struct writer *w)
{
	return w->out;
}
