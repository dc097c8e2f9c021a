#include "symbols/inflate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/file.h"
#include "base/hash.h"
#include "elf/cache.h"

/* No deflate stream expands more, and no real debug section does. */
enum { EXPANSION_MAX = 1032 };

/* A section must not crowd out executables, which may be the last copies. */
#define CACHED_MIN (128 * KIB)
enum { CACHE_SHARE = 32 };

static struct error *unpack(struct compressed in, char *out, bool *whole)
{
	struct libdeflate_decompressor *zlib;

	if (in.method == COMPRESS_ZSTD) {
		*whole = ZSTD_decompress(out, in.size, in.bytes.ptr, in.bytes.len) == in.size;
		return NULL;
	}
	zlib = libdeflate_alloc_decompressor();
	if (!zlib)
		return error_nomem();
	*whole = !libdeflate_zlib_decompress(zlib, in.bytes.ptr, in.bytes.len, out, in.size, NULL);
	libdeflate_free_decompressor(zlib);
	return NULL;
}

static struct error *inflate_afresh(struct compressed in, struct str *out)
{
	char *bytes =
		mmap(NULL, in.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool whole = false;
	struct error *err;

	if (bytes == MAP_FAILED)
		return error_nomem();
	madvise(bytes, in.size, MADV_HUGEPAGE);
	*out = (struct str){ bytes, in.size };
	err = unpack(in, bytes, &whole);
	if (!whole)
		file_unmap(out);
	return err;
}

static bool map_cached(const char *path, uint64_t size, struct str *out)
{
	error_free(file_map(path, out));
	if (out->len == size)
		utimensat(AT_FDCWD, path, NULL, 0); /* which keeps it in the cache */
	else
		file_unmap(out);
	return out->len;
}

/* The copy is named after the compressed bytes, since dwz changes those but not the build ID. */
static struct error *inflate_through(struct cache *cache, const struct elf_file *f,
				     struct compressed in, struct str *out)
{
	const struct image image = { .buildid = f->buildid };
	struct keeper keeper = cache_keeper(cache);
	char *path = str_printf("%s/%s/inflated-%016" PRIx64, cache_path(cache), f->buildid.ptr,
				hash_bytes(in.bytes.ptr, in.bytes.len));
	struct error *err = path ? NULL : error_nomem();

	if (path && !map_cached(path, in.size, out)) {
		err = inflate_afresh(in, out);
		if (out->len)
			error_free(keeper.text(keeper.ctx, &image, str_basename(str_from(path)).ptr,
					       *out));
	}
	free(path);
	return err;
}

struct error *inflate_section(const struct elf_file *f, struct compressed in, struct str *out)
{
	struct cache *cache = NULL;
	struct error *err;

	*out = (struct str){ 0 };
	if ((in.method != COMPRESS_ZLIB && in.method != COMPRESS_ZSTD) || !in.size ||
	    in.size / EXPANSION_MAX > in.bytes.len)
		return NULL;
	/* A cache that cannot be used only costs time. */
	if (in.size >= CACHED_MIN && f->buildid.len)
		error_free(cache_open(&cache));
	if (cache && in.size <= cache_limit(cache) / CACHE_SHARE)
		err = inflate_through(cache, f, in, out);
	else
		err = inflate_afresh(in, out);
	error_free(cache_close(cache));
	return err;
}
