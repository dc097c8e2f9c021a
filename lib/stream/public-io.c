/* The public API: errors, readers and writers. */
#include "base/version.h"
#include "stream/public.h"
#include "stream/reader.h"
#include "stream/writer.h"

struct pp_reader {
	struct reader *reader;
	struct pp_record current;
};

const char *pp_version(void)
{
	return PERFPIPE_VERSION;
}

const char *pp_error_message(const struct pp_error *err)
{
	return ((const struct error *)err)->message;
}

bool pp_error_is_cut(const struct pp_error *err)
{
	return error_is_cut((const struct error *)err);
}

void pp_error_free(struct pp_error *err)
{
	error_free((struct error *)err);
}

struct pp_error *pp_reader_open(const char *path, struct pp_reader **out)
{
	struct pp_reader *r = calloc(1, sizeof(*r));
	struct input *in;
	struct error *err = r ? input_open(path, &in) : error_nomem();

	if (!err)
		err = reader_on(in, NULL, &r->reader);
	if (err)
		free(r);
	else
		*out = r;
	return publish(err);
}

struct pp_error *pp_reader_next(struct pp_reader *r, struct pp_record **out)
{
	struct error *err = reader_next(r->reader, &r->current.rec);

	arena_clear(&r->current.arena);
	*out = r->current.rec ? &r->current : NULL;
	return publish(err);
}

void pp_reader_free(struct pp_reader *r)
{
	if (!r)
		return;
	reader_free(r->reader);
	arena_release(&r->current.arena);
	free(r);
}

/* A pp_writer is a struct writer under another name. */
static struct writer *writer_of(struct pp_writer *w)
{
	return (struct writer *)w;
}

struct pp_error *pp_writer_open(const char *path, enum pp_encoding encoding, struct pp_writer **out)
{
	struct writer *w;
	struct error *err =
		writer_open(path, encoding == PP_BINARY ? ENCODING_BINARY : ENCODING_TEXT, &w);

	if (!err)
		*out = (struct pp_writer *)w;
	return publish(err);
}

void pp_writer_follow(struct pp_writer *w, struct pp_reader *r)
{
	writer_allow_binary(writer_of(w));
	reader_on_pause(r->reader, writer_flush_hook(writer_of(w)));
}

struct pp_error *pp_writer_put(struct pp_writer *w, const struct pp_record *rec)
{
	return publish(writer_put(writer_of(w), rec->rec));
}

struct pp_error *pp_writer_flush(struct pp_writer *w)
{
	return publish(writer_flush(writer_of(w)));
}

struct pp_error *pp_writer_close(struct pp_writer *w)
{
	struct error *err = w ? writer_close(writer_of(w)) : NULL;

	writer_free(writer_of(w));
	return publish(err);
}
