/*
 * How a `map` record tells one file from another: by `buildid`, or else by `dev`
 * (MAJOR:MINOR, in decimal), `ino`, `size` and `mtime` (in nanoseconds).
 */
#pragma once

#include "base/buf.h"
#include "elf/file.h"
#include "stream/image.h"

static inline uint64_t nanoseconds_of(struct timespec t)
{
	return (uint64_t)t.tv_sec * NSEC_PER_SEC + (uint64_t)t.tv_nsec;
}

static inline uint64_t stat_mtime(const struct stat *st)
{
	return nanoseconds_of(st->st_mtim);
}

/* Room for a `dev` and its NUL. */
enum { DEV_TEXT_MAX = 24 };

/* Sets the identity of @image to that of @f. It points into @f and @dev. */
void image_identify(struct image *image, const struct elf_file *f, char dev[DEV_TEXT_MAX]);

/* Is @f the file of @image, by all that is known of that? True if nothing is. */
bool image_is_file(const struct image *image, const struct elf_file *f);

/*
 * Appends the name of the cache's directory for @image. False if too little is
 * known: it takes a build ID, or else `ino` and `mtime`.
 */
bool image_key(const struct image *image, struct buf *key);

/* Could image_key() have made @name? */
bool is_image_key(struct str name);
