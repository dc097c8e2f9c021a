#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "stream/wrapper.h"

#define STEP (128 * KIB)

/* A capture must keep up with the kernel, so speed comes before size. */
enum { GZIP_LEVEL = 1, ZSTD_LEVEL = 1 };

struct compressor {
	ZSTD_CStream *zstd; /* NULL for gzip */
	z_stream gzip;
};

enum wrapper wrapper_by_suffix(const char *path)
{
	if (str_ends(str_from(path), ".gz"))
		return WRAPPER_GZIP;
	return str_ends(str_from(path), ".zst") ? WRAPPER_ZSTD : WRAPPER_NONE;
}

struct compressor *compressor_new(enum wrapper wrapper)
{
	struct compressor *c = calloc(1, sizeof(*c));

	if (!c)
		return NULL;
	if (wrapper == WRAPPER_GZIP) {
		if (deflateInit2(&c->gzip, GZIP_LEVEL, Z_DEFLATED, 16 + MAX_WBITS, 8,
				 Z_DEFAULT_STRATEGY) == Z_OK)
			return c;
	} else if ((c->zstd = ZSTD_createCStream())) {
		ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
		ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_checksumFlag, 1);
		return c;
	}
	free(c);
	return NULL;
}

static struct error *run_gzip(z_stream *z, struct str in, enum squeeze how, struct buf *out)
{
	static const int flushes[] = { Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH };
	const char *end = in.ptr + in.len;

	z->next_in = (const Bytef *)in.ptr;
	do {
		size_t left = (size_t)(end - (const char *)z->next_in);

		z->next_out = (Bytef *)buf_reserve(out, STEP);
		if (!z->next_out)
			return error_nomem();
		z->avail_out = STEP;
		z->avail_in = (uInt)MIN(left, GIB);
		deflate(z, left > GIB ? Z_NO_FLUSH : flushes[how]);
		buf_advance_to(out, (const char *)z->next_out);
	} while (!z->avail_out || (const char *)z->next_in < end);
	return NULL;
}

static struct error *run_zstd(ZSTD_CStream *z, struct str in, enum squeeze how, struct buf *out)
{
	static const ZSTD_EndDirective flushes[] = { ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end };
	ZSTD_inBuffer from = { in.ptr, in.len, 0 };
	size_t pending;

	do {
		ZSTD_outBuffer to = { buf_reserve(out, STEP), STEP, 0 };

		if (!to.dst)
			return error_nomem();
		pending = ZSTD_compressStream2(z, &to, &from, flushes[how]);
		if (ZSTD_isError(pending))
			return error_new("cannot compress: %s", ZSTD_getErrorName(pending));
		out->len += to.pos;
	} while (from.pos < from.size || (pending && how != SQUEEZE_MORE));
	return NULL;
}

struct error *compressor_run(struct compressor *c, struct str in, enum squeeze how, struct buf *out)
{
	return c->zstd ? run_zstd(c->zstd, in, how, out) : run_gzip(&c->gzip, in, how, out);
}

void compressor_free(struct compressor *c)
{
	if (!c)
		return;
	if (c->zstd)
		ZSTD_freeCStream(c->zstd);
	else
		deflateEnd(&c->gzip);
	free(c);
}
