#include "capture/duplicates.h"

/* Both events fire at the same rate, so after such a silence either may take over. */
#define SILENCE NSEC_PER_SEC

enum { SOURCES_MAX = 1 << 18 };

struct record_source {
	uint64_t id, time;
};

bool is_duplicate_record(struct duplicate_filter *f, const struct ring_record *raw, uint32_t probe)
{
	const uint32_t key[] = { raw->tid, (uint32_t)raw->ring->cpu, probe };
	struct record_source *chosen;

	/* A loss is the ring's, and is told only once. */
	if (raw->header->type == PERF_RECORD_LOST)
		return false;
	if (strmap_len(&f->sources) >= SOURCES_MAX)
		strmap_clear(&f->sources);
	chosen = strmap_value(&f->sources, STRMAP_KEY(key), sizeof(*chosen));
	if (!chosen)
		return false;
	if (chosen->id && chosen->id != raw->id && raw->time < chosen->time + SILENCE)
		return true;
	*chosen = (struct record_source){ raw->id, raw->time };
	return false;
}

void duplicate_filter_release(struct duplicate_filter *f)
{
	strmap_release(&f->sources);
}
