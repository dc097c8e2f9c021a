/* Sixteen bytes at a time, in the compiler's portable vectors, for the hot loops of text. */
#pragma once

#include <endian.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/util.h"

typedef int8_t bytes16 __attribute__((vector_size(16)));
typedef uint8_t bytes8 __attribute__((vector_size(8)));
typedef uint16_t pairs8 __attribute__((vector_size(16)));
typedef uint32_t quarters4 __attribute__((vector_size(16)));
typedef uint64_t halves2 __attribute__((vector_size(16)));

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "casts between vectors assume it");

static inline bytes16 load16(const char *at)
{
	bytes16 v;

	memcpy(&v, at, sizeof(v));
	return v;
}

static inline void store16(char *at, bytes16 v)
{
	memcpy(at, &v, sizeof(v));
}

static inline uint64_t load8(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

static inline uint32_t load4(const char *at)
{
	uint32_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

static inline void store4(char *at, uint32_t word)
{
	memcpy(at, &word, sizeof(word));
}

/* These take the result of a comparison. The second gives 16 if there is none. */
#ifdef __SSE2__
static inline bool any_of16(bytes16 mask)
{
	return _mm_movemask_epi8((__m128i)mask);
}

static inline size_t first_of16(bytes16 mask)
{
	return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)mask) | 1U << 16);
}
#else
static inline bool any_of16(bytes16 mask)
{
	return ((halves2)mask)[0] | ((halves2)mask)[1];
}

static inline size_t first_of16(bytes16 mask)
{
	uint64_t low = ((halves2)mask)[0], high = ((halves2)mask)[1];

	if (low)
		return (size_t)__builtin_ctzll(low) / 8;
	return high ? 8 + (size_t)__builtin_ctzll(high) / 8 : 16;
}
#endif

/* Reads the hex digits that the 16 bytes at @at start with, and returns how many there are. */
static inline size_t scan_hex16(const char *at, uint64_t *value)
{
	bytes16 v = load16(at), lower = v | 0x20;
	bytes16 letter = (lower >= 'a') & (lower <= 'f'), digit = (v >= '0') & (v <= '9');
	pairs8 nibbles = (pairs8)((v & 15) + (letter & 9));
	bytes8 packed = __builtin_convertvector(nibbles << 4 | nibbles >> 8, bytes8);
	size_t len = first_of16(~(letter | digit));

	*value = len ? be64toh((uint64_t)packed) >> (64 - 4 * len) : 0;
	return len;
}

/* Writes all 16 hex digits of @value. */
static inline void spell_hex16(char *at, uint64_t value)
{
	pairs8 pairs = __builtin_convertvector((bytes8)htobe64(value), pairs8);
	bytes16 nibbles = (bytes16)(pairs >> 4 | (pairs & 15) << 8);

	store16(at, nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10)));
}
