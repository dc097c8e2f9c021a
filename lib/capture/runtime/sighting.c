#include "capture/runtime/sighting.h"

enum { WORD = sizeof(uint64_t) };

/* A system call that was under way may have filled in a structure of up to this size. */
enum { RESULT_MAX = 256 };

static bool may_be_result(const struct record *sample, uint64_t addr, uint64_t sp)
{
	struct addrs regs = record_addrs(sample, F_REGS);

	if (!str_is(record_str(sample, F_MODE), "kernel"))
		return false;
	for (size_t i = 0; i < regs.len; i++)
		if (regs.at[i] != sp && addr - regs.at[i] < RESULT_MAX)
			return true;
	return false;
}

bool sighting_is_unchanged(const struct sighting *s, uint64_t end)
{
	struct str copy = record_str(s->sample, F_USTACK), now;
	uint64_t sp = record_stack_pointer(s->sample);

	copy.len = MIN(copy.len, end - sp) / WORD * WORD;
	for (uint64_t at = sp; copy.len; at += now.len, copy = str_skip(copy, now.len)) {
		now = remote_pages_at(s->pages, at);
		now.len = MIN(now.len, copy.len);
		if (!now.len)
			return false;
		if (!memcmp(now.ptr, copy.ptr, now.len))
			continue;
		for (size_t i = 0; i < now.len; i++)
			if (now.ptr[i] != copy.ptr[i] && !may_be_result(s->sample, at + i, sp))
				return false;
	}
	return true;
}
