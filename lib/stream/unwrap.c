#define ZLIB_CONST
#include <errno.h>
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include "stream/wrapper.h"

#define STEP (256 * KIB)

struct unwrapper {
	enum wrapper wrapper;
	z_stream gzip;
	ZSTD_DStream *zstd;
	iconv_t iconv;
};

enum wrapper wrapper_by_magic(struct str start)
{
	if (str_starts(start, "\x1f\x8b"))
		return WRAPPER_GZIP;
	if (str_starts(start, "\x28\xb5\x2f\xfd"))
		return WRAPPER_ZSTD;
	return str_starts(start, "\xff\xfe") || str_starts(start, "\xfe\xff") ? WRAPPER_UTF16 :
										WRAPPER_NONE;
}

static bool prepare(struct unwrapper *u)
{
	if (u->wrapper == WRAPPER_GZIP)
		return inflateInit2(&u->gzip, 16 + MAX_WBITS) == Z_OK;
	if (u->wrapper == WRAPPER_ZSTD)
		return (u->zstd = ZSTD_createDStream());
	u->iconv = iconv_open("UTF-8", "UTF-16");
	return (intptr_t)u->iconv != -1;
}

struct error *unwrapper_new(enum wrapper wrapper, struct unwrapper **out)
{
	struct unwrapper *u = calloc(1, sizeof(*u));

	if (!u)
		return error_nomem();
	u->wrapper = wrapper;
	if (prepare(u)) {
		*out = u;
		return NULL;
	}
	free(u);
	return wrapper == WRAPPER_UTF16 ?
		       error_new("iconv cannot read UTF-16 here; save the file as UTF-8") :
		       error_nomem();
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

static struct error *run_iconv(iconv_t from, struct str *in, struct buf *out)
{
	char *to = out->data + out->len;
	size_t room = STEP, status = iconv(from, (char **)&in->ptr, &in->len, &to, &room);

	buf_advance_to(out, to);
	return status == SIZE_MAX && errno == EILSEQ ? error_new("damaged UTF-16 text") : NULL;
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
	return run_iconv(u->iconv, in, out);
}

bool unwrapper_may_stop(const struct unwrapper *u)
{
	return u->wrapper == WRAPPER_UTF16;
}

void unwrapper_free(struct unwrapper *u)
{
	if (!u)
		return;
	if (u->wrapper == WRAPPER_GZIP)
		inflateEnd(&u->gzip);
	if (u->wrapper == WRAPPER_UTF16)
		iconv_close(u->iconv);
	ZSTD_freeDStream(u->zstd);
	free(u);
}
