/*
 * Buffered bytes to a file or to standard output, compressed if the name ends
 * in .gz or .zst. Append to output_buf(), and call output_commit() between items.
 *
 * A file that exists is not touched until the first bytes are written, so a
 * tool that fails before then leaves it as it was.
 */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

struct output;

/* Streams may hold stack memory, so their files are private. Reports follow the umask. */
enum { OUTPUT_PRIVATE = 0600, OUTPUT_SHARED = 0666 };

/* NULL or "-" is standard output. */
struct error *output_open(const char *path, mode_t mode, struct output **out);

struct buf *output_buf(struct output *out);

/* Binary is written in larger pieces: what counts is how often the reader is woken, not copying. */
void output_set_dense(struct output *out, bool dense);

/* Writes if enough has gathered. Behind a full pipe, that is up to 4 MiB. */
struct error *output_commit(struct output *out);

/* Writes all, so that it can be read even if we are killed next. */
struct error *output_flush(struct output *out);

/* Writes all and ends the file. Only output_free() may follow. */
struct error *output_close(struct output *out);

/* Drops what is unwritten, and removes a new file that never got any. Accepts NULL. */
void output_free(struct output *out);

const char *output_name(const struct output *out);
int output_fd(const struct output *out);
bool output_is_empty(const struct output *out);
bool output_is_terminal(const struct output *out);

/* The width of the terminal; 0 if it is none, or does not say. */
size_t output_columns(const struct output *out);

/* A terminal, and NO_COLOR is not set. */
bool output_wants_colour(const struct output *out);

/* Hands the final bytes to @write, which sees to it that output_write() gets them. */
void output_divert(struct output *out, struct error *(*write)(void *ctx, struct str bytes),
		   void *ctx);

/* Writes straight to the file, and waits for it. Another thread may call this. */
struct error *output_write(const struct output *out, struct str bytes);
