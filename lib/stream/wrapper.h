/* What a file may be wrapped in: gzip, zstd, or the UTF-16 that Windows tools save. */
#pragma once

#include "base/buf.h"

enum wrapper { WRAPPER_NONE, WRAPPER_GZIP, WRAPPER_ZSTD, WRAPPER_UTF16 };

enum { WRAPPER_MAGIC_MAX = 4 };

/* Could a wrapper or a byte order mark start with this byte? No record does. */
static inline bool wrapper_may_start(char first)
{
	return first == 0x1f || first == 0x28 || (uint8_t)first == 0xef || (uint8_t)first >= 0xfe;
}

enum wrapper wrapper_by_magic(struct str start);
enum wrapper wrapper_by_suffix(const char *path);

struct unwrapper;

/* Undoes one gzip member, one zstd frame, or UTF-16 text. */
struct error *unwrapper_new(enum wrapper wrapper, struct unwrapper **out);

/* Consumes some of @in and appends a bounded amount to @out. Sets *@ended at the end. */
struct error *unwrapper_run(struct unwrapper *u, struct str *in, struct buf *out, bool *ended);

/* May the input stop here, with no end marked? */
bool unwrapper_may_stop(const struct unwrapper *u);

void unwrapper_free(struct unwrapper *u);

/* Appends @in as whole gzip members or zstd frames, so that anything may follow them. */
struct error *wrapper_compress(enum wrapper wrapper, struct str in, struct buf *out);
