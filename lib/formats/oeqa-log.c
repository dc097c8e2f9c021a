#include "formats/oeqa-log.h"

#include <zlib.h>

#include "base/base64.h"
#include "base/escape.h"

#define STEP (64 * KIB)

/* Well below the longest name that file systems take. */
enum { SUITE_NAME_MAX = 200 };

const struct oeqa_raw_log oeqa_raw_logs[] = {
	{ "ptestresult.rawlogs", "ptestresult.sections", "ptest-raw.log" },
	{ "ltpposixresult.rawlogs", "ltpposixresult.sections", "ltpposix-raw.log" },
	{ "ltpresult.rawlogs", "ltpresult.sections", "ltp-raw.log" },
	{ 0 },
};

static struct error *inflate_all(z_stream *z, struct quota *quota, struct buf *out)
{
	int status;

	do {
		z->next_out = (Bytef *)buf_reserve(out, STEP);
		z->avail_out = STEP;
		if (!z->next_out)
			return error_nomem();
		status = inflate(z, Z_NO_FLUSH);
		buf_advance_to(out, (const char *)z->next_out);
		TRY(quota_take(quota, STEP - z->avail_out));
	} while (status == Z_OK);
	if (status == Z_STREAM_END)
		return NULL;
	return error_new("a compressed log is damaged: %s", z->msg ? z->msg : "it ends early");
}

struct error *oeqa_inflate(struct str base64, struct quota *quota, struct buf *out)
{
	char *bytes = malloc(base64.len + 1);
	z_stream z = { .next_in = (Bytef *)bytes };
	struct error *err;
	size_t len;

	if (!bytes || inflateInit(&z) != Z_OK) {
		free(bytes);
		return error_nomem();
	}
	if (base64_decode(str_trim(base64), bytes, &len)) {
		z.avail_in = (uInt)MIN(len, GIB);
		err = inflate_all(&z, quota, out);
	} else {
		err = error_new("a compressed log is not base64");
	}
	inflateEnd(&z);
	free(bytes);
	return err;
}

struct error *oeqa_decode_log(const struct json *log, struct quota *quota, struct buf *out)
{
	const struct json *compressed = json_get(log, "compressed");

	if (json_is(compressed, JSON_STRING))
		return oeqa_inflate(compressed->text, quota, out);
	if (json_is(log, JSON_STRING))
		buf_put_str(out, log->text);
	return buf_error(out);
}

void oeqa_suite_log_name(struct buf *out, struct str suite)
{
	buf_clear(out);
	buf_puts(out, "ptest-");
	escape_file_name(out, suite);
	out->len = MIN(out->len, SUITE_NAME_MAX);

	/* "ptest-raw.log" is taken. */
	buf_puts(out, str_is(suite, "raw") ? "%.log" : ".log");
}
