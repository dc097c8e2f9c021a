/* Seeded random streams: they survive each encoding, and a cut at any byte is noticed. */
#include <math.h>

#include "base/file.h"
#include "base/random.h"
#include "harness/unit.h"
#include "stream/reader.h"
#include "stream/text.h"
#include "stream/writer.h"

static const struct form {
	const char *path;
	enum encoding encoding;
} forms[] = {
	{ "text", ENCODING_TEXT },     { "binary", ENCODING_BINARY },
	{ "text.gz", ENCODING_TEXT },  { "binary.gz", ENCODING_BINARY },
	{ "text.zst", ENCODING_TEXT }, { "binary.zst", ENCODING_BINARY },
};

struct maker {
	struct random random;
	struct arena arena;
	struct record rec;
};

static uint64_t below(struct maker *m, uint64_t bound)
{
	return random_below(&m->random, bound);
}

static uint64_t any_number(struct maker *m)
{
	uint64_t number = random_next(&m->random) >> below(m, 64);

	return below(m, 4) ? number : ~number;
}

static struct str any_bytes(struct maker *m, bool with_nul)
{
	static const char awkward[] = "\\\t\n\r;=# x\x7f\x1b\xc3\xa9\xc2\x9b\xff";
	size_t len = below(m, below(m, 3) ? 4 : 70);
	char *bytes = arena_alloc(&m->arena, len + 1);
	bool plain = below(m, 2);

	for (size_t i = 0; i < len; i++) {
		if (plain || below(m, 4))
			bytes[i] = (char)('a' + below(m, 3));
		else if (below(m, 4))
			bytes[i] = awkward[below(m, sizeof(awkward) - !with_nul)];
		else
			bytes[i] = (char)(1 + below(m, 255));
	}
	return (struct str){ bytes, len };
}

static struct str any_sequence(struct maker *m, enum field_kind kind)
{
	struct buf items = { 0 };
	struct str copy;

	for (uint64_t n = below(m, 6); n; n--) {
		if (kind == KIND_LIST)
			list_add(&items, any_bytes(m, false));
		else
			buf_add(&items, &(uint64_t){ any_number(m) }, sizeof(uint64_t));
	}
	/* Text cannot tell one empty item from none. */
	copy = arena_str(&m->arena, items.len > 1 ? buf_str(&items) : STR(""));
	buf_release(&items);
	return copy;
}

static void set_any(struct maker *m, enum field f)
{
	enum field_kind kind = schema_fields[f].kind;
	union value value = { .u = any_number(m) };

	if (kind == KIND_REAL)
		record_set_real(&m->rec, f, isfinite(value.real) ? value.real : -2.5);
	else if (kind == KIND_ADDRS || kind == KIND_LIST)
		record_set_str(&m->rec, f, any_sequence(m, kind));
	else if (kind_is_bytes(kind))
		record_set_str(&m->rec, f, any_bytes(m, true));
	else
		record_set_u64(&m->rec, f, value.u);
}

/* Record @n of @count: the header, then one run of anything. */
static const struct record *make_record(struct maker *m, size_t n, size_t count)
{
	static const char *const keys[] = { "x.a", "config.CC", "x.b c" };
	enum record_type type = n == 1 ? REC_RUN : REC_END;

	arena_clear(&m->arena);
	if (!n) {
		record_init(&m->rec, REC_PSTREAM);
		record_set_u64(&m->rec, F_VERSION, STREAM_VERSION);
		return &m->rec;
	}
	if (n > 1 && n < count - 1)
		type = (enum record_type)(REC_END + 1 + below(m, REC_UNKNOWN - REC_END));
	record_init(&m->rec, type);
	if (type == REC_UNKNOWN)
		m->rec.type_name = below(m, 2) ? STR("x.mine") : STR("future");
	for (size_t i = 0; i < schema_records[type].nfields; i++)
		if (!below(m, 3))
			set_any(m, schema_records[type].fields[i]);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!below(m, 5))
			CHECK_OK(record_add_extra(&m->rec, &m->arena, str_from(keys[i]),
						  any_bytes(m, true)));
	return &m->rec;
}

static void write_stream(const struct form *form, uint64_t seed, size_t count, struct buf *bytes)
{
	struct maker m = { .random = { seed } };
	struct writer *w;

	CHECK_OK(writer_open(form->path, form->encoding, &w));
	for (size_t n = 0; n < count; n++) {
		CHECK_OK(writer_put(w, make_record(&m, n, count)));
		if (n % 7 == 3)
			CHECK_OK(writer_flush(w));
	}
	CHECK_OK(writer_close(w));
	writer_free(w);
	arena_release(&m.arena);
	CHECK_OK(file_read(form->path, GIB, bytes));
}

static void check_same(const struct record *got, const struct record *want)
{
	CHECK(str_eq(got->type_name, want->type_name));
	for (enum field f = 0; f < F_NONE; f++) {
		CHECK_EQ(record_has(got, f), record_has(want, f));
		if (kind_is_bytes(schema_fields[f].kind))
			CHECK(str_eq(record_str(got, f), record_str(want, f)));
		else
			CHECK_EQ(record_u64(got, f), record_u64(want, f));
	}
	CHECK_EQ(got->nextras, want->nextras);
	for (size_t i = 0; i < got->nextras; i++) {
		CHECK(str_eq(got->extras[i].key, want->extras[i].key));
		CHECK(str_eq(got->extras[i].value, want->extras[i].value));
	}
}

static struct reader *open_bytes(struct str bytes)
{
	struct reader *r;
	struct input *in;

	CHECK_OK(input_from_memory("test", bytes, &in));
	CHECK_OK(reader_on(in, NULL, &r));
	return r;
}

/* Checks that @bytes begin the stream of @seed, and tells how many records they hold. */
static struct error *read_stream(struct str bytes, uint64_t seed, size_t count, size_t *n)
{
	struct maker m = { .random = { seed } };
	struct reader *r = open_bytes(bytes);
	struct record *rec;
	struct error *err;

	for (*n = 0; !(err = reader_next(r, &rec)) && rec; ++*n) {
		struct record *copy = record_dup(rec);

		check_same(copy, make_record(&m, *n, count));
		free(copy);
	}
	reader_free(r);
	arena_release(&m.arena);
	return err;
}

static void check_round_trip(const struct form *form, uint64_t seed, size_t count)
{
	struct buf bytes = { 0 };
	size_t n;

	write_stream(form, seed, count, &bytes);
	CHECK_OK(read_stream(buf_str(&bytes), seed, count, &n));
	CHECK_EQ(n, count);
	buf_release(&bytes);
}

TEST(every_value_survives_every_encoding)
{
	for (uint64_t seed = 0; seed < 60; seed++)
		check_round_trip(&forms[seed % ARRAY_SIZE(forms)], seed, 400);
}

TEST(binary_tables_start_afresh_in_band)
{
	check_round_trip(&forms[1], 1, 40000); /* many times the shapes that a writer keeps */
}

static struct error *append_text(void *text, struct record *rec)
{
	return text_encode(text, rec);
}

TEST(any_concatenation_reads_as_the_same_text)
{
	struct buf all = { 0 }, want = { 0 }, got = { 0 };
	struct random random = { 3 };
	struct reader *r;

	for (uint64_t seed = 0; seed < 200; seed++) {
		write_stream(&forms[random_below(&random, ARRAY_SIZE(forms))], seed, 20, &all);
		write_stream(&forms[0], seed, 20, &want);
	}
	r = open_bytes(buf_str(&all));
	CHECK_OK(reader_drain(r, (struct sink){ append_text, &got }));
	CHECK(str_eq(buf_str(&got), buf_str(&want)));
	reader_free(r);
	buf_release(&all);
	buf_release(&want);
	buf_release(&got);
}

static void check_cuts(const struct form *form, uint64_t seed)
{
	enum { COUNT = 14, MAGIC = 4 };
	struct buf bytes = { 0 };
	size_t n, before = 0, clean = 0;

	write_stream(form, seed, COUNT, &bytes);
	for (size_t len = 1; len < bytes.len; len++) {
		struct error *err = read_stream((struct str){ bytes.data, len }, seed, COUNT, &n);

		/* A header alone is a whole, empty stream. */
		if (!err && (n != 1 || clean++))
			FAIL("%s: the cut at %zu goes unnoticed", form->path, len);
		if (err && len >= MAGIC && !error_is_cut(err))
			FAIL("%s: the cut at %zu gives: %s", form->path, len, err->message);
		CHECK(n >= before);
		before = n;
		error_free(err);
	}
	CHECK(before >= COUNT - 1);
	buf_release(&bytes);
}

TEST(a_cut_at_any_byte_is_noticed_and_loses_nothing_before_it)
{
	for (uint64_t seed = 0; seed < 2 * ARRAY_SIZE(forms); seed++)
		check_cuts(&forms[seed % ARRAY_SIZE(forms)], seed);
}
