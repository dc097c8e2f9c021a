#include "base/random.h"
#include "base/spill.h"
#include "harness/unit.h"

struct modelled {
	struct spill spill;
	struct buf want;
};

static void append_some(struct spill_file *file, struct modelled *m, struct random *random)
{
	size_t start = m->want.len;

	for (size_t words = random_below(random, 2000); words--;)
		buf_put_u64(&m->want, random_next(random) >> 40);
	CHECK_OK(spill_append(file, &m->spill, str_skip(buf_str(&m->want), start)));
}

TEST(buffers_that_share_a_file_read_back_as_written)
{
	struct modelled models[3] = { 0 };
	struct spill_file file = { 0 };
	struct random random = { 3 };
	struct buf got = { 0 };

	for (int i = 0; i < 600; i++) {
		struct modelled *m = &models[random_below(&random, ARRAY_SIZE(models))];
		uint64_t pos, len = random_below(&random, 100 * KIB);

		append_some(&file, m, &random);
		if (i % 17 == 0)
			CHECK_OK(spill_evict(&file, &m->spill));
		pos = random_below(&random, m->want.len + 1);
		buf_clear(&got);
		CHECK_OK(spill_fetch(&file, &m->spill, pos, len, &got));
		CHECK_EQ(got.len, MIN(len, m->want.len - pos));
		CHECK(str_eq(buf_str(&got), (struct str){ m->want.data + pos, got.len }));
		CHECK(m->spill.tail.len < 64 * KIB);
	}
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		spill_release(&models[i].spill);
		buf_release(&models[i].want);
	}
	spill_file_release(&file);
	buf_release(&got);
}
