#include "capture/twins.h"

/* Twins speak at the same rate, so after such a silence either may take over. */
#define SILENCE NSEC_PER_SEC

enum { HEARD_MAX = 1 << 18 };

struct speaker {
	uint64_t id, time;
};

bool twins_is_echo(struct twins *t, const struct raw *raw, uint32_t probe)
{
	const uint32_t key[] = { raw->tid, (uint32_t)raw->ring->cpu, probe };
	struct speaker *chosen;

	/* A loss is the ring's, and is told only once. */
	if (raw->header->type == PERF_RECORD_LOST)
		return false;
	if (strmap_len(&t->heard) >= HEARD_MAX)
		strmap_clear(&t->heard);
	chosen = strmap_value(&t->heard, STRMAP_KEY(key), sizeof(*chosen));
	if (!chosen)
		return false;
	if (chosen->id && chosen->id != raw->id && raw->time < chosen->time + SILENCE)
		return true;
	*chosen = (struct speaker){ raw->id, raw->time };
	return false;
}

void twins_release(struct twins *t)
{
	strmap_release(&t->heard);
}
