#include "task/packed.h"

#include "base/random.h"
#include "harness/unit.h"

enum { ENTRIES = 5000 };

static void make_entry(struct random *r, uint64_t *time, struct record *rec)
{
	uint64_t kind = random_below(r, 4);
	int64_t tid = (int64_t)random_below(r, 70) * 1000 - 1;

	*time += random_next(r) >> (24 + random_below(r, 40));
	record_init(rec, kind == 3 ? REC_WAKEUP : REC_SWITCH);
	record_set_u64(rec, F_TIME, *time);
	record_set_i64(rec, kind == 3 ? F_WOKEN : F_TID, tid);
	if (kind == 3)
		return;
	record_set_i64(rec, F_CPU, (int64_t)random_below(r, 3));
	record_set_i64(rec, F_PID, tid / 10);
	record_set_text(rec, F_DIR, kind ? "out" : "in");
	if (kind == 2)
		record_set_u64(rec, F_PREEMPT, 1);
	if (random_below(r, 2))
		record_set_i64(rec, F_OTHERTID, 0);
}

/* Makes the same entries a second time. */
struct replay {
	struct random random;
	uint64_t time;
	size_t count;
};

static struct error *compare_entry(void *ctx, struct record *got)
{
	static const enum field numbers[] = { F_TIME,  F_CPU,	  F_PID,     F_TID,
					      F_WOKEN, F_PREEMPT, F_OTHERTID };
	struct replay *replay = ctx;
	struct record want;

	make_entry(&replay->random, &replay->time, &want);
	replay->count++;
	CHECK(got->type == want.type);
	CHECK(!memcmp(&got->present, &want.present, sizeof(want.present)));
	CHECK(str_eq(record_str(got, F_DIR), record_str(&want, F_DIR)));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		CHECK(record_u64(got, numbers[i]) == record_u64(&want, numbers[i]));
	return NULL;
}

static struct error *unpack(void *replay, struct record *switches)
{
	return unpack_switches(switches, (struct sink){ compare_entry, replay });
}

TEST(packing_loses_nothing)
{
	struct replay source = { .random = { 7 } }, replay = source;
	struct packer packer = { 0 };

	for (size_t i = 1; i <= ENTRIES; i++) {
		struct record rec;

		make_entry(&source.random, &source.time, &rec);
		CHECK(packer_takes(&rec));
		packer_add(&packer, &rec);
		if (i % 1000 == 0 || i % 333 == 0)
			CHECK_OK(packer_flush(&packer, (struct sink){ unpack, &replay }));
	}
	CHECK(replay.count == ENTRIES);
	packer_release(&packer);
}
