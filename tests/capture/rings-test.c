/* Merging rings, on simulated ones whose records wrap. */
#include "base/random.h"
#include "capture/rings.h"
#include "harness/unit.h"

enum { RINGS = 5, RING_WORDS = 16384, ROUNDS = 300, WORDS_MIN = 6, WORDS_MAX = 8191 };

struct simulation {
	struct perf_event_mmap_page pages[RINGS];
	uint64_t data[RINGS][RING_WORDS];
	uint64_t written, taken; /* the times of the latest records, which count from 1 */
};

/* Every word after the header is the time, wherever a record of its type keeps that. */
static void write_record(struct simulation *sim, struct random *random)
{
	size_t ring = random_below(random, RINGS);
	size_t words = random_below(random, 4) ? WORDS_MIN + random_below(random, 500) : WORDS_MAX;
	struct perf_event_mmap_page *page = &sim->pages[ring];
	struct perf_event_header header = {
		.type = random_below(random, 2) ? PERF_RECORD_SAMPLE : PERF_RECORD_COMM,
		.size = (uint16_t)(words * 8),
	};
	size_t at = page->data_head / 8;

	if (at + words - page->data_tail / 8 > RING_WORDS)
		return;
	sim->written++;
	memcpy(&sim->data[ring][at % RING_WORDS], &header, sizeof(header));
	for (size_t i = 1; i < words; i++)
		sim->data[ring][(at + i) % RING_WORDS] = sim->written;
	page->data_head += header.size;
}

static struct error *take(void *ctx, const struct ring_record *raw)
{
	const uint64_t *words = (const void *)raw->header;
	struct simulation *sim = ctx;

	CHECK_EQ(raw->time, ++sim->taken);
	for (size_t i = 1; i < raw->header->size / 8; i++)
		CHECK_EQ(words[i], raw->time);
	return NULL;
}

TEST(records_come_whole_and_in_time_order)
{
	static struct simulation sim;
	struct random random = { 1 };
	struct rings rings = { 0 };

	CHECK_OK(rings_reserve(&rings, RINGS));
	for (size_t i = 0; i < RINGS; i++)
		CHECK(vec_push(&rings.all, (struct ring){ .page = &sim.pages[i],
							  .data = (char *)sim.data[i],
							  .size = sizeof(sim.data[i]) }));
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t until;

		for (int i = 0; i < 20; i++)
			write_record(&sim, &random);
		until = sim.taken + random_below(&random, sim.written - sim.taken + 1);
		CHECK_OK(rings_drain(&rings, until, take, &sim));
		CHECK_EQ(sim.taken, until);
	}
	CHECK(sim.pages[0].data_tail > 10 * sizeof(sim.data[0]));
	rings.all.len = 0;
	rings_release(&rings);
}
