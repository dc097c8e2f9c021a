/* Any bytes as x86-64 code without CFI, read from a place that the first byte gives. */
#include "harness/fuzz.h"
#include "unwind/x86-64-code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bare_code code = { .bytes = { (const char *)data, size } };
	struct rule saved[REGS_MAX];
	struct frame_rules rules;

	if (!size)
		return 0;
	code.at = data[0] / 4 % size;
	code.returned = data[0] & 1;
	code.end = data[0] & 2 ? size : 0;
	x86_ends_in_call(code.bytes);
	if (x86_64_function_size(code.bytes) > size)
		abort();
	if (x86_64_infer_rules(&code, &rules, saved) == INFERRED_FRAME &&
	    !rules_find(&rules, rules.return_reg))
		abort();
	return 0;
}
