/* The records of a perf.data: their order, their compression, and what survives a cut. */
#include <zstd.h>

#include "base/random.h"
#include "import/perf/file.h"
#include "import/support/recipe.h"

static struct recipe recipe;
static struct buf bytes, out, plain;

/* Samples are forged with their rank in time, from 1, as their ip. */
struct tally {
	uint64_t samples;
	bool ended;
};

static struct error *count_in_order(void *ctx, struct record *rec)
{
	struct tally *tally = ctx;

	if (rec->type == REC_SAMPLE)
		CHECK_EQ(record_u64(rec, F_IP), ++tally->samples);
	tally->ended |= rec->type == REC_END;
	return NULL;
}

static void check_whole(struct error *(*import)(struct str, struct sink), uint64_t samples)
{
	struct tally tally = { 0 };

	CHECK_OK(import(buf_str(&bytes), (struct sink){ count_in_order, &tally }));
	CHECK_EQ(tally.samples, samples);
	CHECK(tally.ended);
}

static void check_all_ways(uint64_t samples)
{
	recipe_as_file(&recipe, &bytes);
	check_whole(import_mapped, samples);
	recipe_as_pipe(&recipe, &bytes);
	check_whole(import_mapped, samples);
	check_whole(import_streamed, samples);
}

/* As perf does: samples go on arriving in all rings while it copies one after another. */
static uint64_t forge_rings(struct buf *data, unsigned rounds, bool mark_rounds)
{
	struct buf rings[5] = { 0 };
	struct random random = { 1 };
	uint64_t rank = 0;

	for (unsigned round = 0; round <= rounds; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
			for (uint64_t n = round < rounds ? random_below(&random, 400) : 0; n; n--) {
				rank++;
				forge_sample(&rings[random_below(&random, 5)], 1000 + rank, rank);
			}
			buf_put_str(data, buf_str(&rings[i]));
			buf_release(&rings[i]);
		}
		if (mark_rounds)
			forge_round(data);
	}
	return rank;
}

TEST(rings_are_merged_round_by_round)
{
	recipe_init(&recipe);
	check_all_ways(forge_rings(&recipe.data, 200, true));
}

TEST(more_than_memory_holds_is_merged_without_rounds)
{
	uint64_t samples;

	recipe_init(&recipe);
	samples = forge_rings(&recipe.data, 1200, false);
	CHECK(recipe.data.len > 35 * MIB);
	recipe_as_pipe(&recipe, &bytes);
	check_whole(import_streamed, samples);
}

TEST(backward_rings_and_equal_times)
{
	recipe_init(&recipe);
	for (uint64_t time = 500; time; time--) {
		forge_sample(&recipe.data, time, 2 * time - 1);
		forge_sample(&recipe.data, time, 2 * time);
	}
	check_all_ways(1000);
}

TEST(without_times_on_the_side_band_the_order_stays)
{
	recipe_init(&recipe);
	recipe.attr.sample_id_all = 0;
	recipe.attr.size = PERF_ATTR_SIZE_VER0;
	forge_sample(&recipe.data, 10, 1);
	FORGE(&recipe.data, PERF_RECORD_COMM, 0, PAIR(7, 7), 'b');
	recipe_as_file(&recipe, &bytes);
	CHECK_OK(import_mapped(buf_str(&bytes), text_sink(&out)));
	CHECK_HAS(&out, "ip=0x1\ncomm pid=7 tid=7 name=b\n");
}

TEST(attrs_of_any_size)
{
	recipe_init(&recipe);
	forge_sample(&recipe.data, 10, 1);
	for (recipe.attr.size = PERF_ATTR_SIZE_VER0; recipe.attr.size <= 256; recipe.attr.size += 8)
		check_all_ways(1);
}

/* One zstd stream, flushed at places that split records. */
static void forge_compressed(enum tool_record type, struct str data)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	char packed[8 * KIB];

	while (data.len) {
		ZSTD_inBuffer in = { data.ptr, MIN(data.len, 4099), 0 };
		ZSTD_outBuffer to = { packed, sizeof(packed), 0 };
		size_t start = forge_begin(&recipe.data, type, 0);

		CHECK_EQ(ZSTD_compressStream2(zstd, &to, &in, ZSTD_e_flush), 0);
		if (type == TOOL_COMPRESSED2)
			WORDS(&recipe.data, to.pos);
		buf_add(&recipe.data, packed, to.pos);
		if (type == TOOL_COMPRESSED2)
			buf_repeat(&recipe.data, '\xff', align_up(to.pos, 8) - to.pos);
		forge_end(&recipe.data, start);
		data = str_skip(data, in.pos);
	}
	ZSTD_freeCCtx(zstd);
}

TEST(both_kinds_of_compressed_record)
{
	uint64_t samples = forge_rings(&plain, 10, false);

	recipe_init(&recipe);
	forge_compressed(TOOL_COMPRESSED, buf_str(&plain));
	check_all_ways(samples);
	buf_clear(&recipe.data);
	forge_compressed(TOOL_COMPRESSED2, buf_str(&plain));
	check_all_ways(samples);
}

static void check_cut(struct error *(*import)(struct str, struct sink), size_t len,
		      uint64_t samples, const char *words)
{
	struct tally tally = { 0 };
	struct error *err =
		import((struct str){ bytes.data, len }, (struct sink){ count_in_order, &tally });

	CHECK(error_is_cut(err));
	CHECK_ERROR(err, words);
	CHECK_EQ(tally.samples, samples);
	CHECK(!tally.ended);
}

enum { SAMPLES = 8, SAMPLE_SIZE = 32 };

static void forge_some(struct buf *data)
{
	recipe_init(&recipe);
	for (uint64_t rank = 1; rank <= SAMPLES; rank++)
		forge_sample(data, rank, rank);
}

TEST(a_file_cut_at_every_byte)
{
	size_t data;

	forge_some(&recipe.data);
	recipe_as_file(&recipe, &bytes);
	data = bytes.len - recipe.data.len;
	forge_string(&recipe.features[FEATURE_HOSTNAME], "host");
	recipe_as_file(&recipe, &bytes);
	for (size_t len = strlen("PERFILE2"); len < data; len++)
		CHECK_ERROR(import_mapped((struct str){ bytes.data, len }, text_sink(&out)),
			    "nothing can be recovered");
	CHECK_EQ(out.len, 0);
	for (size_t len = data; len < bytes.len; len++)
		check_cut(import_mapped, len, MIN((len - data) / SAMPLE_SIZE, SAMPLES),
			  "cut short");
}

TEST(a_pipe_cut_inside_any_record)
{
	size_t data;

	forge_some(&recipe.data);
	recipe_as_pipe(&recipe, &bytes);
	data = bytes.len - recipe.data.len;
	for (size_t len = 16; len < data; len++)
		check_cut(import_streamed, len, 0, "cut short");
	for (size_t len = data; len < bytes.len; len++)
		if ((len - data) % SAMPLE_SIZE)
			check_cut(import_streamed, len, (len - data) / SAMPLE_SIZE, "cut short");
}

TEST(a_killed_recording_that_ends_in_zeroes)
{
	forge_some(&recipe.data);
	forge_string(&recipe.features[FEATURE_HOSTNAME], "never written");
	buf_repeat(&recipe.data, '\0', 4096);
	recipe.killed = true;
	recipe_as_file(&recipe, &bytes);
	check_cut(import_mapped, bytes.len, SAMPLES, "perf was killed");
}

TEST(compressed_data_that_ends_inside_a_record)
{
	forge_some(&plain);
	forge_compressed(TOOL_COMPRESSED, (struct str){ plain.data, plain.len - 1 });
	recipe_as_file(&recipe, &bytes);
	check_cut(import_mapped, bytes.len, SAMPLES - 1, "cut short inside a record");
}

TEST(a_damaged_record_costs_only_itself)
{
	FORGE(&recipe.data, PERF_RECORD_SAMPLE, 0, 99);
	forge_some(&recipe.data);
	recipe_as_file(&recipe, &bytes);
	check_cut(import_mapped, bytes.len, SAMPLES, "damaged records were left out (1)");
}

TEST(closing_remarks_in_a_pipe_are_no_damage)
{
	forge_some(&recipe.data);
	recipe_as_pipe(&recipe, &bytes);
	buf_puts(&bytes, "[ perf record: Woken up 1 times to write data ]\n");
	check_whole(import_streamed, SAMPLES);
}

TEST(strange_records_before_the_first_event_are_passed_over)
{
	forge_some(&recipe.data);
	recipe_as_pipe(&recipe, &plain);
	buf_add(&bytes, plain.data, PERF_PIPE_HEADER);
	FORGE(&bytes, TOOL_AUXTRACE, 0, 1 << 20, 0, 0, 0, 0);
	buf_put_str(&bytes, str_skip(buf_str(&plain), PERF_PIPE_HEADER));
	check_whole(import_streamed, SAMPLES);
}

TEST(other_files_are_refused_by_name)
{
	CHECK_ERROR(import_mapped(STR("2ELIFREP\0\0\0\0\0\0\0\x68"), text_sink(&out)),
		    "big-endian");
	CHECK_ERROR(import_mapped(STR("PERFFILE\0\0\0\0\0\0\0\x68"), text_sink(&out)),
		    "big-endian");
	CHECK_ERROR(import_mapped(STR("pstream\tversion=1\n"), text_sink(&out)), "neither");
	CHECK_ERROR(import_mapped(STR(""), text_sink(&out)), "empty");
	CHECK_EQ(out.len, 0);
}
