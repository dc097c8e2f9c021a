/* Any command line. Masking leaves it alone, or puts its mark in it. */
#include "base/credentials.h"
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str command = { (const char *)data, size };
	struct buf masked = { 0 };

	mask_credentials(&masked, command);
	if (!str_eq(buf_str(&masked), command) &&
	    !memmem(masked.data, masked.len, "REDACTED", strlen("REDACTED")))
		abort();
	buf_release(&masked);
	return 0;
}
