/* perf.data, read whole and as it arrives. A run has its `end` if and only if all went well. */
#include "harness/fuzz.h"
#include "import/perf/file.h"
#include "stream/text.h"

enum { RECORDS_ENOUGH = 20000 };

struct observer {
	struct buf text;
	size_t records;
	bool ended;
};

static struct error *observe(void *ctx, struct record *rec)
{
	struct observer *o = ctx;

	if (o->ended || (rec->type == REC_RUN) != !o->records)
		abort();
	if (++o->records > RECORDS_ENOUGH)
		return error_new("enough");
	o->ended = rec->type == REC_END;
	buf_clear(&o->text);
	return text_encode(&o->text, rec);
}

static void conclude(struct observer *o, struct error *err)
{
	if (o->ended != !err)
		abort();
	error_free(err);
	buf_release(&o->text);
	*o = (struct observer){ 0 };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct perf_file file = { .name = "fuzz", .bytes = { (const char *)data, size } };
	enum perf_kind kind = perf_kind_of(file.bytes);
	struct observer o = { 0 };
	struct sink sink = { observe, &o };
	struct input *in;
	struct str start;

	if (kind == PERF_FILE || kind == PERF_PIPE)
		conclude(&o, perf_import_file(&file, NULL, sink));
	if (kind != PERF_PIPE)
		return 0;
	if (input_from_memory("fuzz", file.bytes, &in) || input_peek(in, PERF_PIPE_HEADER, &start))
		abort();
	conclude(&o, perf_import_pipe(in, NULL, sink));
	input_free(in);
	return 0;
}
