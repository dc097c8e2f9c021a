#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/utf8.h"
#include "stream/wrapper.h"

#define STEP (256 * KIB)

struct unwrapper {
	enum wrapper wrapper;
	z_stream gzip;
	ZSTD_DStream *zstd;
	uint32_t surrogate; /* the first of a UTF-16 pair, or 0 */
};

enum wrapper wrapper_by_magic(struct str start)
{
	if (str_starts(start, "\x1f\x8b"))
		return WRAPPER_GZIP;
	if (str_starts(start, "\x28\xb5\x2f\xfd"))
		return WRAPPER_ZSTD;
	if (str_starts(start, "\xff\xfe"))
		return WRAPPER_UTF16LE;
	return str_starts(start, "\xfe\xff") ? WRAPPER_UTF16BE : WRAPPER_NONE;
}

struct unwrapper *unwrapper_new(enum wrapper wrapper)
{
	struct unwrapper *u = calloc(1, sizeof(*u));

	if (!u)
		return NULL;
	u->wrapper = wrapper;
	if (wrapper == WRAPPER_ZSTD)
		u->zstd = ZSTD_createDStream();
	if ((wrapper == WRAPPER_ZSTD && !u->zstd) ||
	    (wrapper == WRAPPER_GZIP && inflateInit2(&u->gzip, 16 + MAX_WBITS) != Z_OK)) {
		free(u);
		return NULL;
	}
	return u;
}

static struct error *run_gzip(z_stream *z, struct str *in, struct buf *out, bool *ended)
{
	int status;

	z->next_in = (const Bytef *)in->ptr;
	z->avail_in = (uInt)MIN(in->len, GIB);
	z->next_out = (Bytef *)out->data + out->len;
	z->avail_out = STEP;
	status = inflate(z, Z_SYNC_FLUSH);
	*in = str_span((const char *)z->next_in, in->ptr + in->len);
	buf_advance_to(out, (const char *)z->next_out);
	*ended = status == Z_STREAM_END;
	if (status == Z_OK || status == Z_BUF_ERROR || *ended)
		return NULL;
	return error_new("damaged gzip data: %s", z->msg ? z->msg : zError(status));
}

static struct error *run_zstd(ZSTD_DStream *z, struct str *in, struct buf *out, bool *ended)
{
	ZSTD_inBuffer from = { in->ptr, in->len, 0 };
	ZSTD_outBuffer to = { out->data + out->len, STEP, 0 };
	size_t status = ZSTD_decompressStream(z, &to, &from);

	if (ZSTD_isError(status))
		return error_new("damaged zstd data: %s", ZSTD_getErrorName(status));
	*in = str_skip(*in, from.pos);
	out->len += to.pos;
	*ended = !status;
	return NULL;
}

static struct error *run_utf16(struct unwrapper *u, struct str *in, struct buf *out)
{
	unsigned high = u->wrapper == WRAPPER_UTF16LE;

	for (size_t n = 0; n < STEP && in->len >= 2; n++, *in = str_skip(*in, 2)) {
		uint32_t unit = (uint32_t)((uint8_t)in->ptr[high] << 8 | (uint8_t)in->ptr[!high]);
		bool second = (unit & 0xfc00) == 0xdc00;

		if (second != (u->surrogate != 0))
			return error_new("damaged UTF-16 text: half of a surrogate pair");
		if (second)
			unit = 0x10000 + ((u->surrogate & 0x3ff) << 10 | (unit & 0x3ff));
		u->surrogate = !second && (unit & 0xfc00) == 0xd800 ? unit : 0;
		if (!u->surrogate)
			utf8_encode(out, unit);
	}
	return buf_error(out);
}

struct error *unwrapper_run(struct unwrapper *u, struct str *in, struct buf *out, bool *ended)
{
	*ended = false;
	if (!buf_reserve(out, STEP))
		return error_nomem();
	if (u->wrapper == WRAPPER_GZIP)
		return run_gzip(&u->gzip, in, out, ended);
	if (u->wrapper == WRAPPER_ZSTD)
		return run_zstd(u->zstd, in, out, ended);
	return run_utf16(u, in, out);
}

bool unwrapper_may_stop(const struct unwrapper *u)
{
	return u->wrapper >= WRAPPER_UTF16LE && !u->surrogate;
}

void unwrapper_free(struct unwrapper *u)
{
	if (!u)
		return;
	if (u->wrapper == WRAPPER_GZIP)
		inflateEnd(&u->gzip);
	ZSTD_freeDStream(u->zstd);
	free(u);
}
