/* Fast hashes, of no use against an adversary. */
#pragma once

#include "base/util.h"

/* XXH3, which is the same on every machine and may be stored. */
uint64_t hash_bytes(const void *data, size_t len);

/* Good in its high bits and its low ones. */
static inline uint64_t hash_u64(uint64_t value)
{
	value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 29;
}
