/*
 * Reading and writing perfpipe streams, as pstream(5) describes them. Build with
 * `pkg-config --cflags --libs perfpipe`.
 *
 * Fields are known by their keys, so a program keeps working as the schema grows.
 * Nothing here exits, prints or holds global state. An object is for one thread
 * at a time.
 */
#ifndef PERFPIPE_STREAM_H
#define PERFPIPE_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct pp_error;
struct pp_reader;
struct pp_record;
struct pp_writer;

/* The release of the library, such as "0.2.0". */
const char *pp_version(void);

/* Errors. A function that can fail returns one, which the caller frees; NULL is success. */

/* Names the file, the line or offset, and the cause. It may quote the input. */
const char *pp_error_message(const struct pp_error *err);

/* Was the input cut short? If so, all that could be read has been delivered. */
bool pp_error_is_cut(const struct pp_error *err);

void pp_error_free(struct pp_error *err);

/* Reading, in any encoding or compression. */

/* NULL or "-" is standard input. */
struct pp_error *pp_reader_open(const char *path, struct pp_reader **out);

/*
 * Lends *@out until the next call; it may be changed and written. NULL marks a
 * clean end. After any error, only free @r.
 */
struct pp_error *pp_reader_next(struct pp_reader *r, struct pp_record **out);

/* Accepts NULL. Never closes standard input. */
void pp_reader_free(struct pp_reader *r);

/* Writing. */

enum pp_encoding { PP_TEXT = 0, PP_BINARY = 1 };

/* NULL or "-" is standard output. A file is private, and compressed if it ends in .gz or .zst. */
struct pp_error *pp_writer_open(const char *path, enum pp_encoding encoding,
				struct pp_writer **out);

/*
 * Makes @w the output of a filter on @r. It is flushed whenever @r has to wait, and
 * like the tools it turns from text to binary if a perfpipe reader is next in the
 * pipeline. Do not read after freeing @w.
 */
void pp_writer_follow(struct pp_writer *w, struct pp_reader *r);

struct pp_error *pp_writer_put(struct pp_writer *w, const struct pp_record *rec);
struct pp_error *pp_writer_flush(struct pp_writer *w);

/* Writes what is left, and frees @w whatever the outcome. Accepts NULL. */
struct pp_error *pp_writer_close(struct pp_writer *w);

/* Records. What a getter lends lasts as long as the record, unless it says otherwise. */

/* An empty record of your own, to free. Give new types a name that starts with "x.". */
struct pp_error *pp_record_new(const char *type, struct pp_record **out);

/* Only for those from pp_record_new(). Accepts NULL. */
void pp_record_free(struct pp_record *rec);

const char *pp_record_type(const struct pp_record *rec);

/* The key of each field that is present, by @index from 0; NULL after the last. */
const char *pp_record_key(const struct pp_record *rec, size_t index);

/* Each is false if the field is absent, or is no such number. */
bool pp_record_u64(const struct pp_record *rec, const char *key, uint64_t *value);
bool pp_record_i64(const struct pp_record *rec, const char *key, int64_t *value);
bool pp_record_real(const struct pp_record *rec, const char *key, double *value);

/* Text, with a NUL after it, or a blob; else NULL. @len may be NULL. */
const char *pp_record_bytes(const struct pp_record *rec, const char *key, size_t *len);

/* A list of addresses, such as "stack"; else NULL, and *@count is 0. */
const uint64_t *pp_record_addresses(const struct pp_record *rec, const char *key, size_t *count);

/* The item after @previous (NULL: the first) of a list of names, such as "frames"; else NULL. */
const char *pp_record_item(const struct pp_record *rec, const char *key, const char *previous);

/* Sets any field, from its value as the text encoding spells it: "0x10;0x20", "a\\tb". */
struct pp_error *pp_record_set(struct pp_record *rec, const char *key, const char *spelling);

/* The same from plain text, which needs no escapes, and from a number. */
struct pp_error *pp_record_set_text(struct pp_record *rec, const char *key, const char *text);
struct pp_error *pp_record_set_u64(struct pp_record *rec, const char *key, uint64_t value);

void pp_record_unset(struct pp_record *rec, const char *key);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
