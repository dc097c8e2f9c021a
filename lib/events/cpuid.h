/* CPU ids as perf spells them: "GenuineIntel-6-55-4", or on arm64 "0x00000000413fd0c1". */
#pragma once

#include "base/str.h"

enum { CPUID_MAX = 64 };

/* False where the architecture has none, or it cannot be read. */
bool cpuid_of_host(char id[CPUID_MAX]);

/* Does a mapfile's @pattern cover @id? */
bool cpuid_matches(const char *pattern, const char *id);

/* The same, but on arm64 only from the variant and revision of @pattern on. */
bool cpuid_is_at_least(const char *pattern, const char *id);

/* The frequency of this machine's time stamp counter, or 0 if the CPU does not tell. */
uint64_t cpuid_tsc_hz(void);

/* Does the extended regular expression @pattern match all of @text, in any letter case? */
bool id_matches(const char *pattern, struct str text);

/* Is @id this machine's? It may leave the stepping out. */
bool cpuid_is_host(const char *id);
