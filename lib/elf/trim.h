/* Keeps the cache at @path within its limit. What is not an image's is left alone. */
#pragma once

#include "base/error.h"

struct cache_usage {
	uint64_t kept, kept_bytes, removed, removed_bytes;
};

/* The work of cache_trim(). */
struct error *trim_now(const char *path, uint64_t limit, struct cache_usage *usage);

/* Counts @added bytes, and looks at the files only if that may have been too many. */
struct error *trim_after_adding(const char *path, uint64_t added, uint64_t limit);

/* Puts the file at @path last in line to be removed. False if it is not there. */
bool trim_mark_used(const char *path);
