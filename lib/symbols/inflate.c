#include "symbols/inflate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <pthread.h>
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

/* Memory is taken ahead only up to this size, since a damaged header may claim any. */
#define POPULATED_MAX (32 * MIB)

#define SAVER_STACK (256 * KIB)

struct inflated {
	struct str bytes; /* a map */

	/* What a thread needs to save it, since the first names need not wait for that. */
	struct cache *cache;
	char *buildid, *path;
	pthread_t saver;
	bool saving;
};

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

/*
 * Leaves @out empty if @in is damaged. The pages are small ones: a virtual machine gives free huge
 * pages back to its host, and getting them again takes longer than the inflating.
 */
static struct error *inflate_afresh(struct compressed in, struct str *out)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (in.size <= POPULATED_MAX ? MAP_POPULATE : 0);
	char *bytes = mmap(NULL, in.size, PROT_READ | PROT_WRITE, flags, -1, 0);
	bool whole = false;
	struct error *err;

	if (bytes == MAP_FAILED)
		return error_nomem();
	*out = (struct str){ bytes, in.size };
	err = unpack(in, bytes, &whole);
	if (!whole)
		file_unmap(out);
	return err;
}

static bool map_cached(uint64_t size, struct inflated *s)
{
	error_free(file_map(s->path, &s->bytes));
	if (s->bytes.len != size) {
		file_unmap(&s->bytes);
		return false;
	}
	utimensat(AT_FDCWD, s->path, NULL, 0); /* which keeps it in the cache */
	return true;
}

static void *save(void *section)
{
	struct inflated *s = section;
	const struct image image = { .buildid = str_from(s->buildid) };
	struct keeper keeper = cache_keeper(s->cache);

	error_free(keeper.text(keeper.ctx, &image, str_basename(str_from(s->path)).ptr, s->bytes));
	error_free(cache_close(s->cache));
	s->cache = NULL;
	return NULL;
}

static void start_saving(struct inflated *s)
{
	pthread_attr_t attr;

	if (!pthread_attr_init(&attr)) {
		pthread_attr_setstacksize(&attr, SAVER_STACK);
		s->saving = !pthread_create(&s->saver, &attr, save, s);
		pthread_attr_destroy(&attr);
	}
	if (!s->saving)
		save(s);
}

/* The copy is named after the compressed bytes, since dwz changes those but not the build ID. */
static struct error *inflate_through_cache(const struct elf_file *f, struct compressed in,
					   struct inflated *s)
{
	s->buildid = strdup(f->buildid.ptr);
	s->path = str_printf("%s/%s/inflated-%016" PRIx64, cache_path(s->cache), f->buildid.ptr,
			     hash_bytes(in.bytes.ptr, in.bytes.len));
	if (!s->buildid || !s->path)
		return error_nomem();
	if (map_cached(in.size, s))
		return NULL;
	TRY(inflate_afresh(in, &s->bytes));
	if (s->bytes.len)
		start_saving(s);
	return NULL;
}

struct error *inflate_section(const struct elf_file *f, struct compressed in, struct inflated **out)
{
	struct inflated *s;
	struct error *err;

	*out = NULL;
	if ((in.method != COMPRESS_ZLIB && in.method != COMPRESS_ZSTD) || !in.size ||
	    in.size / EXPANSION_MAX > in.bytes.len)
		return NULL;
	s = calloc(1, sizeof(*s));
	if (!s)
		return error_nomem();
	/* A cache that cannot be used only costs time. */
	if (in.size >= CACHED_MIN && f->buildid.len)
		error_free(cache_open(&s->cache));
	if (s->cache && in.size <= cache_limit(s->cache) / CACHE_SHARE)
		err = inflate_through_cache(f, in, s);
	else
		err = inflate_afresh(in, &s->bytes);
	if (s->bytes.len)
		*out = s;
	else
		inflated_free(s);
	return err;
}

struct str inflated_bytes(const struct inflated *section)
{
	return section->bytes;
}

void inflated_free(struct inflated *section)
{
	if (!section)
		return;
	if (section->saving)
		pthread_join(section->saver, NULL);
	error_free(cache_close(section->cache));
	file_unmap(&section->bytes);
	free(section->buildid);
	free(section->path);
	free(section);
}
