#include "model/sums.h"

#include <unistd.h>

#include "abi/jitdump.h"
#include "model/profile.h"
#include "stream/event-name.h"
#include "stream/handshake.h"

/* Enough for the hot stacks, yet within a cache, and soon enough for the next tool to work on. */
#define BYTES_ENOUGH MIB

enum { RECORDS_BETWEEN_TESTS = 64 };

/* A sample with a field that is in none of these lists stays as it is. */
static const enum field added[] = { F_TIME, F_PERIOD };
static const enum field numbers[] = { F_PID, F_TID, F_CPU, F_IP, F_KDEPTH };
static const enum field strings[] = { F_STACK, F_EVENT, F_MODE }; /* the aligned one first */

/* A key is this, and then the strings, each with a NUL after it. */
struct likeness {
	struct field_set present;
	uint64_t numbers[ARRAY_SIZE(numbers)];
	uint64_t lengths[ARRAY_SIZE(strings)];
};

struct sum {
	uint64_t first;
	struct tally tally;
};

static struct error *put_sum(struct sample_sums *s, struct str key, const struct sum *sum)
{
	const struct likeness *like = (const void *)key.ptr;
	const char *string = key.ptr + sizeof(*like);
	struct record rec;

	record_init(&rec, REC_SAMPLE);
	rec.present = like->present;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		rec.values[numbers[i]].u = like->numbers[i];
	for (size_t i = 0; i < ARRAY_SIZE(strings); string += like->lengths[i++] + 1)
		rec.values[strings[i]].bytes = (struct str){ string, like->lengths[i] };
	record_set_u64(&rec, F_TIME, sum->first);
	record_set_u64(&rec, F_PERIOD, sum->tally.period);
	record_set_u64(&rec, F_SAMPLES, sum->tally.samples);
	return sink_put(s->next, &rec);
}

struct error *sums_flush(struct sample_sums *s)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < strmap_len(&s->held); i++)
		err = put_sum(s, strmap_at(&s->held, i)->key, strmap_at(&s->held, i)->ptr);
	strmap_clear(&s->held);
	s->bytes = 0;
	return err;
}

static bool can_add(const struct record *rec)
{
	struct field_set others = rec->present;

	for (size_t i = 0; i < ARRAY_SIZE(added); i++)
		field_set_remove(&others, added[i]);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		field_set_remove(&others, numbers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		field_set_remove(&others, strings[i]);

	return rec->type == REC_SAMPLE && !rec->nextras && field_set_is_empty(&others) &&
	       record_has(rec, F_TIME) && record_has(rec, F_PERIOD);
}

static void spell_key(struct buf *key, const struct record *sample)
{
	struct likeness like = { .present = sample->present };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		like.numbers[i] = record_u64(sample, numbers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		like.lengths[i] = record_str(sample, strings[i]).len;
	buf_clear(key);
	buf_put_str(key, STRMAP_KEY(like));
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		list_add(key, record_str(sample, strings[i]));
}

static struct error *add(struct sample_sums *s, struct record *sample)
{
	struct tally more = { 1, sample_period(sample) };
	uint64_t time = record_u64(sample, F_TIME);
	struct sum *sum;

	spell_key(&s->key, sample);
	sum = s->key.failed ? NULL : strmap_value(&s->held, buf_str(&s->key), sizeof(*sum));
	if (!sum)
		return error_nomem();

	/* Whoever is last says what is wrong with it. */
	if (unlikely(sum->tally.period + more.period < more.period))
		return sums_flush(s) ?: sink_put(s->next, sample);
	if (!sum->tally.samples) {
		sum->first = time;
		s->bytes += s->key.len;
	}
	sum->first = MIN(sum->first, time);
	tally_add(&sum->tally, more);
	return s->bytes < BYTES_ENOUGH ? NULL : sums_flush(s);
}

/*
 * After @rec, may a tool that has asked for sums need the time of a sample after all? A jitdump
 * tells what code was at an address when, and timed calls own the samples that fell in them.
 */
static bool makes_time_matter(const struct record *rec)
{
	if (rec->type == REC_MAP)
		return is_jitdump_path(record_str(rec, F_PATH));
	return rec->type == REC_EVENT && str_is(record_str(rec, F_NAME), LATENCY_EVENT);
}

/* The next tool may start later than we do. */
static void test_for_request(struct sample_sums *s)
{
	if (s->records++ % RECORDS_BETWEEN_TESTS ||
	    !output_is_asked_for_sums(writer_output(s->writer)))
		return;
	s->state = SUMS_ASKED;
	if (s->asks_in_turn)
		handshake_ask_for_sums(STDIN_FILENO);
}

static struct error *put(void *ctx, struct record *rec)
{
	struct sample_sums *s = ctx;

	if (s->state == SUMS_UNASKED)
		test_for_request(s);
	if (s->state == SUMS_ASKED && can_add(rec))
		return add(s, rec);
	if (unlikely(makes_time_matter(rec)))
		s->state = SUMS_IMPOSSIBLE;
	if (strmap_len(&s->held))
		TRY(sums_flush(s));
	return sink_put(s->next, rec);
}

struct sink sums_sink(struct sample_sums *s)
{
	return (struct sink){ put, s };
}

static struct error *flush_all(void *ctx)
{
	struct sample_sums *s = ctx;

	return sums_flush(s) ?: writer_flush(s->writer);
}

struct pause_hook sums_flush_hook(struct sample_sums *s)
{
	return (struct pause_hook){ flush_all, s };
}

void sums_release(struct sample_sums *s)
{
	strmap_release(&s->held);
	buf_release(&s->key);
}
