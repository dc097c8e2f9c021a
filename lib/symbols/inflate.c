#include "symbols/inflate.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/hash.h"
#include "base/map.h"
#include "elf/assemble.h"
#include "elf/cache.h"
#include "elf/checksum.h"

/* No deflate stream expands more, and no real debug section does. */
enum { EXPANSION_MAX = 1032 };

/* What is kept is at least this large, and takes at most this part of the cache. */
#define CACHED_MIN (128 * KIB)
enum { CACHE_SHARE = 4 };

/* Compressed bytes end in a checksum of their contents, or at least differ all along. */
#define TELLING_TAIL (64 * KIB)

/* Memory is taken ahead only up to this size, since a damaged header may claim any. */
#define POPULATED_MAX (32 * MIB)

#define SAVER_STACK (256 * KIB)

struct inflated {
	struct elf_file *file;
	struct str bytes; /* a map, of memory or else of the cache's copy */
	bool cached;

	/* What a thread needs to save it, since the first names need not wait for that. */
	struct cache *cache;
	char *buildid, *path;
	pthread_t saver;
	bool saving;
};

struct inflation {
	const struct elf_file *from;
	const struct stored_section *stored;
	struct planned_section planned[INFLATE_SECTIONS_MAX];
	size_t count, size;
};

static struct error *damaged(const struct elf_file *f, const struct stored_section *in)
{
	return error_of(ERROR_NEGATIVE, "%s: .debug_%s is damaged, or compressed in an unknown way",
			f->path, in->name);
}

static struct error *unpack(const struct elf_file *f, const struct stored_section *in, char *out)
{
	struct libdeflate_decompressor *zlib;
	bool whole = false;

	if (in->method == COMPRESS_NONE) {
		whole = memcpy(out, in->bytes.ptr, in->size);
	} else if (in->method == COMPRESS_ZSTD) {
		whole = ZSTD_decompress(out, in->size, in->bytes.ptr, in->bytes.len) == in->size;
	} else if (in->method == COMPRESS_ZLIB) {
		zlib = libdeflate_alloc_decompressor();
		if (!zlib)
			return error_nomem();
		whole = !libdeflate_zlib_decompress(zlib, in->bytes.ptr, in->bytes.len, out,
						    in->size, NULL);
		libdeflate_free_decompressor(zlib);
	}
	return whole ? NULL : damaged(f, in);
}

/*
 * The pages are small ones: a virtual machine gives free huge pages back to its host, and
 * getting them again takes longer than the inflating.
 */
static struct error *inflate_afresh(const struct inflation *job, struct inflated *s)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (job->size <= POPULATED_MAX ? MAP_POPULATE : 0);
	char *bytes = mmap(NULL, job->size, PROT_READ | PROT_WRITE, flags, -1, 0);

	if (bytes == MAP_FAILED)
		return error_nomem();
	s->bytes = (struct str){ bytes, job->size };
	assemble_headers(bytes, job->from->machine, job->planned, job->count);
	for (size_t i = 0; i < job->count; i++)
		TRY(unpack(job->from, &job->stored[i], bytes + job->planned[i].offset));
	return NULL;
}

static bool map_cached(uint64_t size, struct inflated *s)
{
	error_free(file_map(s->path, &s->bytes));
	s->cached = s->bytes.len == size && checksum_verify(s->path, s->bytes) == ENTRY_SOUND;
	if (s->cached)
		trim_mark_used(s->path);
	else
		file_unmap(&s->bytes);
	return s->cached;
}

static void *save(void *inflated)
{
	struct inflated *s = inflated;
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
static struct error *inflate_through_cache(const struct inflation *job, struct inflated *s)
{
	uint64_t hash = 0;

	for (const struct stored_section *in = job->stored; in < job->stored + job->count; in++) {
		size_t len =
			in->method == COMPRESS_NONE ? in->size : MIN(in->bytes.len, TELLING_TAIL);

		hash = hash_u64(hash + in->bytes.len) ^
		       hash_bytes(in->bytes.ptr + in->bytes.len - len, len);
	}
	s->buildid = strdup(job->from->buildid.ptr);
	s->path = str_printf("%s/%s/" CACHE_INFLATED "%016" PRIx64, cache_path(s->cache),
			     job->from->buildid.ptr, hash);
	if (!s->buildid || !s->path)
		return error_nomem();
	if (map_cached(job->size, s))
		return NULL;
	TRY(inflate_afresh(job, s));
	start_saving(s);
	return NULL;
}

static struct error *inflate(struct inflation *job, struct inflated *s)
{
	const struct elf_file *f = job->from;

	for (size_t i = 0; i < job->count; i++) {
		const struct stored_section *in = &job->stored[i];

		if (in->size / EXPANSION_MAX > in->bytes.len)
			return damaged(f, in);
		snprintf(job->planned[i].name, sizeof(job->planned[i].name), ".debug_%s", in->name);
		job->planned[i].size = in->size;
	}
	job->size = assemble_plan(job->planned, job->count);

	/* A cache that cannot be used only costs time. */
	if (job->size >= CACHED_MIN && f->buildid.len && f->type != ET_REL)
		error_free(cache_open(&s->cache));
	if (s->cache && job->size <= cache_limit(s->cache) / CACHE_SHARE)
		TRY(inflate_through_cache(job, s));
	else
		TRY(inflate_afresh(job, s));
	return elf_file_borrow(s->bytes, f->path, &s->file);
}

struct error *inflate_sections(const struct elf_file *f, const struct stored_section *sections,
			       size_t count, struct inflated **out)
{
	struct inflation job = { .from = f, .stored = sections, .count = count };
	struct inflated *s = calloc(1, sizeof(*s));
	struct error *err = s ? inflate(&job, s) : error_nomem();

	if (err)
		inflated_free(s);
	else
		*out = s;
	return err;
}

const struct elf_file *inflated_file(const struct inflated *s)
{
	return s->file;
}

void inflated_free(struct inflated *s)
{
	if (!s)
		return;
	if (s->saving)
		pthread_join(s->saver, NULL);
	error_free(cache_close(s->cache));
	elf_file_free(s->file);
	if (s->cached)
		file_unmap(&s->bytes);
	else if (s->bytes.len)
		munmap((void *)s->bytes.ptr, s->bytes.len);
	free(s->buildid);
	free(s->path);
	free(s);
}
