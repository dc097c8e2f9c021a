/* Records to an output. A stream gets its header with its first record. */
#pragma once

#include "stream/input.h"
#include "stream/output.h"
#include "stream/record.h"

enum encoding {
	ENCODING_TEXT,
	ENCODING_BINARY,
	ENCODING_JSON, /* JSON Lines, for other programs: we do not read it */
};

struct writer;

/* Writes to @path, as for output_open(). The file is private. Binary to a terminal is refused. */
struct error *writer_open(const char *path, enum encoding encoding, struct writer **out);

/* Before the first record, takes on the encoding of a filter's input. A terminal gets text. */
void writer_answer(struct writer *w, bool binary);

struct error *writer_put(struct writer *w, const struct record *rec);

/* As for output_flush(), output_close() and output_free(). */
struct error *writer_flush(struct writer *w);
struct error *writer_close(struct writer *w);
void writer_free(struct writer *w);

struct pause_hook writer_flush_hook(struct writer *w);
struct sink writer_sink(struct writer *w);
struct output *writer_output(struct writer *w);
