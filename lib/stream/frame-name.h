/* What stands in `sym` and `frames` for an address that has no name. */
#pragma once

#include "base/number.h"

#define UNKNOWN_NAME "[unknown]"

/* Is @name that, or DSO+0xOFFSET, or a bare address? */
static inline bool frame_is_unnamed(struct str name)
{
	const char *plus = memrchr(name.ptr, '+', name.len);
	struct str offset = plus ? str_span(plus + 1, name.ptr + name.len) : name;
	uint64_t value;

	return str_is(name, UNKNOWN_NAME) ||
	       (str_starts(offset, "0x") && parse_hex(offset, &value));
}
