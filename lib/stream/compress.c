#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "stream/wrapper.h"

/* A capture must keep up with the kernel, so speed comes before size. */
enum { GZIP_LEVEL = 1, ZSTD_LEVEL = 1 };

enum wrapper wrapper_by_suffix(const char *path)
{
	if (str_ends(str_from(path), ".gz"))
		return WRAPPER_GZIP;
	return str_ends(str_from(path), ".zst") ? WRAPPER_ZSTD : WRAPPER_NONE;
}

static bool put_gzip_member(struct str in, struct buf *out)
{
	z_stream z = { .next_in = (const Bytef *)in.ptr, .avail_in = (uInt)in.len };
	bool done;

	if (deflateInit2(&z, GZIP_LEVEL, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	z.avail_out = (uInt)deflateBound(&z, in.len);
	z.next_out = (Bytef *)buf_reserve(out, z.avail_out);
	done = deflate(&z, Z_FINISH) == Z_STREAM_END;
	out->len += z.total_out;
	deflateEnd(&z);
	return done;
}

static bool put_zstd_frame(struct str in, struct buf *out)
{
	size_t len = ZSTD_compressBound(in.len);
	char *at = buf_reserve(out, len);
	ZSTD_CCtx *z = at ? ZSTD_createCCtx() : NULL;

	if (!z)
		return false;
	ZSTD_CCtx_setParameter(z, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setParameter(z, ZSTD_c_checksumFlag, 1);
	len = ZSTD_compress2(z, at, len, in.ptr, in.len);
	ZSTD_freeCCtx(z);
	out->len += ZSTD_isError(len) ? 0 : len;
	return !ZSTD_isError(len);
}

struct error *wrapper_compress(enum wrapper wrapper, struct str in, struct buf *out)
{
	do {
		struct str piece = { in.ptr, MIN(in.len, GIB) }; /* zlib counts in 32 bits */

		if (!(wrapper == WRAPPER_GZIP ? put_gzip_member : put_zstd_frame)(piece, out))
			return error_nomem();
		in = str_skip(in, piece.len);
	} while (in.len);
	return NULL;
}
