#include "base/hash.h"

#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1 /* with them, GCC fails at -Og */
#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t len)
{
	return XXH3_64bits(data, len);
}
