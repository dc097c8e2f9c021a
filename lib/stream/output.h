/*
 * Buffered bytes to a file or to standard output, compressed if the name ends
 * in .gz or .zst. Append to output_buf(), and call output_commit() between items.
 *
 * An output never overwrites a file that the process reads while it is open, so open it first.
 * A file takes the place of the old one only in output_close(), unless it is OUTPUT_LIVE.
 */
#pragma once

#include "base/buf.h"

struct output;

enum output_kind {
	OUTPUT_SHARED,	/* a report, whose mode follows the umask */
	OUTPUT_PRIVATE, /* what may hold a program's memory */
	OUTPUT_LIVE,	/* the same, and it cannot be had again: in place from the first write */
};

/* NULL or "-" is standard output. */
struct error *output_open(const char *path, enum output_kind kind, struct output **out);

/* Before the first write, has a regular file compressed whatever its name. False for others. */
bool output_compress_file(struct output *out);

/* An error if @path, which is yet to be read, is the old file. Live output cannot wait to see. */
struct error *output_check_input(const struct output *out, const char *path);

struct buf *output_buf(struct output *out);

/* Binary is written in larger pieces: what counts is how often the reader is woken, not copying. */
void output_set_dense(struct output *out, bool dense);

/* Writes if enough has gathered. Behind a full pipe, that is up to 4 MiB. */
struct error *output_commit(struct output *out);

/* Writes all, so that it can be read even if we are killed next. */
struct error *output_flush(struct output *out);

/* Writes all and ends the file. Only output_free() may follow. */
struct error *output_close(struct output *out);

/*
 * Closes @out as far as the work's outcome @err allows, and returns the graver error. What came
 * before a failure is kept, unless it would replace a file: only a cut stream does that.
 */
struct error *output_finish(struct output *out, struct error *err);

/* Drops what is unwritten, and a file that is not yet in place. Accepts NULL. */
void output_free(struct output *out);

const char *output_name(const struct output *out);
int output_fd(const struct output *out);
bool output_is_file(const struct output *out); /* a regular one, and not standard output */
bool output_would_replace(const struct output *out);
bool output_is_empty(const struct output *out);
bool output_is_terminal(const struct output *out);

/* The width of the terminal; 0 if it is none, or does not say. */
size_t output_columns(const struct output *out);

/* Is it a pipe, whose reader takes the binary encoding, from us alone? */
bool output_accept_binary(const struct output *out);

/* Is it a pipe, whose reader only adds samples up? */
bool output_is_asked_for_sums(const struct output *out);

/* A terminal, and NO_COLOR is not set. */
bool output_wants_colour(const struct output *out);

/* Hands the final bytes to @write, which sees to it that output_write() gets them. */
void output_divert(struct output *out, struct error *(*write)(void *ctx, struct str bytes),
		   void *ctx);

/* Writes straight to the file, and waits for it. Another thread may call this. */
struct error *output_write(const struct output *out, struct str bytes);
