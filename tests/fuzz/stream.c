/* Both encodings and their wrappers. Whatever is read must write and read back the same. */
#include "harness/fuzz.h"
#include "stream/binary.h"
#include "stream/jsonl.h"
#include "stream/reader.h"
#include "stream/text.h"
#include "task/waits.h"

struct copies {
	struct buf text, binary, json;
	struct binary_encoder encoder;
	struct waits *waits;
};

static struct error *discard(void *ctx UNUSED, struct record *rec UNUSED)
{
	return NULL;
}

static struct error *append_text(void *text, struct record *rec)
{
	return text_encode(text, rec);
}

static struct error *copy(void *ctx, struct record *rec)
{
	struct copies *c = ctx;

	if (c->text.len > 4 * MIB)
		return error_new("enough");
	TRY(text_encode(&c->text, rec));
	TRY(binary_encode(&c->encoder, &c->binary, rec));
	TRY(jsonl_encode(&c->json, rec));
	return sink_put(waits_sink(c->waits), rec);
}

static void drain(struct str bytes, struct sink sink)
{
	struct reader *reader;
	struct input *in;

	if (input_from_memory("fuzz", bytes, &in) || reader_on(in, NULL, &reader))
		abort();
	error_free(reader_drain(reader, sink));
	reader_free(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct copies c = { .waits = waits_new(WAITS_WALL, (struct sink){ discard, NULL }) };
	const struct waits_totals *totals;
	struct buf again = { 0 };

	drain((struct str){ (const char *)data, size }, (struct sink){ copy, &c });
	error_free(waits_finish(c.waits, NULL, &totals));
	drain(buf_str(&c.binary), (struct sink){ append_text, &again });
	if (!str_eq(buf_str(&again), buf_str(&c.text)))
		abort();

	waits_free(c.waits);
	binary_encoder_release(&c.encoder);
	buf_release(&c.text);
	buf_release(&c.binary);
	buf_release(&c.json);
	buf_release(&again);
	return 0;
}
