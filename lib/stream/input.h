/*
 * Bytes from a file, a pipe or memory, with gzip, zstd, UTF-16 and a byte order mark undone. No
 * other place knows of these. A parser peeks at a window of bytes and consumes what it has used.
 */
#pragma once

#include "base/buf.h"

struct input;

enum { INPUT_SLACK = 32 };

/* Called when a read is about to block: the moment to flush one's own output. */
struct pause_hook {
	struct error *(*call)(void *ctx);
	void *ctx;
};

/* NULL or "-" is standard input. If one of our tools writes to that pipe, it may send binary. */
struct error *input_open(const char *path, struct input **out);

/* @bytes must outlive the input. */
struct error *input_from_memory(const char *name, struct str bytes, struct input **out);

/* Accepts NULL. Never closes standard input. */
void input_free(struct input *in);

/* The same for a file that was opened only to see what it is. An output may replace it. */
void input_dismiss(struct input *in);

/* An output may not replace @path, which another program reads for us. */
void input_claim(const char *path);

const char *input_name(const struct input *in);
void input_on_pause(struct input *in, struct pause_hook hook);

/*
 * Lends all that is buffered until the next peek: at least @want bytes, unless
 * the input ends first. The window and INPUT_SLACK bytes after it are writable.
 * Where compressed data stops short, an empty window comes with an ERROR_CUT.
 */
struct error *input_peek(struct input *in, size_t want, struct str *window);

/* The same window, without reading. */
struct str input_buffered(struct input *in);

void input_consume(struct input *in, size_t len);

/* How many bytes have been consumed. */
uint64_t input_offset(const struct input *in);

/* Has compressed data stopped short? */
bool input_is_cut(const struct input *in);

/* If one of these starts at this point, as after `cat a b.gz`, undoes it too and sets *@found. */
struct error *input_unwrap(struct input *in, bool *found);

/* Lends all the rest. Refuses more than @limit bytes. */
struct error *input_slurp(struct input *in, size_t limit, struct str *all);

/* The same for @bytes that are read already, in place. */
struct error *input_decode(const char *name, size_t limit, struct buf *bytes);
