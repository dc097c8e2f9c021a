#pragma once

#include "elf/cache.h"

/* The work of cache_trim(), on the directory at @path. It leaves alone what is not an image's. */
struct error *trim_directory(const char *path, uint64_t limit, struct cache_usage *usage);
