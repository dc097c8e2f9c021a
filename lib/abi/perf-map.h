/* perf-PID.map, in which a JIT compiler names its code. */
#pragma once

#include "base/number.h"
#include "stream/record.h"

/* Makes a `jit` record of "ADDRESS LENGTH NAME", with numbers in hex. False for any other line. */
static inline bool perf_map_parse_line(struct str line, struct record *out)
{
	struct str addr_text, len_text;
	uint64_t addr, len;

	if (!str_word(&line, &addr_text) || !parse_hex(addr_text, &addr) ||
	    !str_word(&line, &len_text) || !parse_hex(len_text, &len) || line.len > MIB)
		return false;
	record_init(out, REC_JIT);
	record_set_u64(out, F_ADDR, addr);
	record_set_u64(out, F_LEN, len);
	record_set_str(out, F_NAME, str_trim(line));
	return true;
}
