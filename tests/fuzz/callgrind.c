/* A dump of callgrind's. The samples must add up to the count. */
#include "capture/simulate/callgrind.h"
#include "harness/fuzz.h"

static struct error *add_up(void *ctx, struct record *rec)
{
	*(uint64_t *)ctx += record_u64(rec, F_PERIOD) - record_u64(rec, F_VALUE);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct callgrind counts = { 0 };
	uint64_t balance = 0;

	error_free(
		callgrind_add(&counts, (struct str){ (const char *)data, size }, &(struct dump_span){ 0 }) ?:
			callgrind_write(&counts, (struct sink){ add_up, &balance }));
	if (balance)
		abort();
	callgrind_release(&counts);
	return 0;
}
