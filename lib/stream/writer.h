/* Records to an output. A stream gets its header with its first record. */
#pragma once

#include "stream/input.h"
#include "stream/output.h"
#include "stream/record.h"

enum encoding {
	ENCODING_AUTO,	  /* text, but binary into a pipe that one of our tools reads */
	ENCODING_COMPACT, /* the same, but compressed binary into a file */
	ENCODING_TEXT,
	ENCODING_BINARY,
	ENCODING_JSON, /* JSON Lines, for other programs: we do not read it */
};

struct writer;

/* Takes over @to, even on failure. Binary to a terminal is refused. */
struct error *writer_on(struct output *to, enum encoding encoding, struct writer **out);

/* The same on an OUTPUT_LIVE. */
struct error *writer_open(const char *path, enum encoding encoding, struct writer **out);

/* Turns ENCODING_TEXT into ENCODING_AUTO. */
void writer_allow_binary(struct writer *w);

struct error *writer_put(struct writer *w, const struct record *rec);

/* As for output_flush(), output_close() and output_free(). */
struct error *writer_flush(struct writer *w);
struct error *writer_close(struct writer *w);
void writer_free(struct writer *w);

struct pause_hook writer_flush_hook(struct writer *w);
struct sink writer_sink(struct writer *w);
struct output *writer_output(struct writer *w);
