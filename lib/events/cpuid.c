#include "events/cpuid.h"

#include <regex.h>
#include <stdio.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

bool cpuid_of_host(char id[CPUID_MAX])
{
	unsigned vendor[3], signature, family, model, unused[3];

	/* Each CPUID traps in a virtual machine, so this asks no more often than it must. */
	__cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused[0], unused[1], unused[2]);
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	snprintf(id, CPUID_MAX, "%.12s-%u-%X-%X", (const char *)vendor, family, model,
		 signature & 0xf);
	return true;
}

uint64_t cpuid_tsc_hz(void)
{
	unsigned denominator, numerator, crystal_hz, mhz, unused[3];

	if (__get_cpuid(0x15, &denominator, &numerator, &crystal_hz, unused) && denominator &&
	    numerator && crystal_hz)
		return (uint64_t)crystal_hz * numerator / denominator;
	return __get_cpuid(0x16, &mhz, unused, unused + 1, unused + 2) ? mhz * UINT64_C(1000000) :
									 0;
}
#else
uint64_t cpuid_tsc_hz(void)
{
	return 0;
}

bool cpuid_of_host(char id[CPUID_MAX])
{
	return file_read_value(id, CPUID_MAX,
			       "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
}
#endif

#define MIDR_VARIANT_AND_REVISION UINT64_C(0x00f0000f)

enum { PATTERN_MAX = 200, REPEATS_MAX = 6, DASHES_WITH_STEPPING = 3 };

/* Counted repeats, back-references and nested repeats can take regcomp() ages. */
static bool is_tame(const char *pattern)
{
	unsigned repeats = 0;

	for (const char *c = pattern; *c; c++)
		repeats += !!strchr("*+?", *c);
	return repeats <= REPEATS_MAX && !strpbrk(pattern, "{\\^$") &&
	       strlen(pattern) <= PATTERN_MAX;
}

bool id_matches(const char *pattern, struct str text)
{
	size_t literal = strcspn(pattern, "([.");
	char whole[PATTERN_MAX + sizeof("^()$")], subject[PATTERN_MAX];
	regex_t regex;
	bool found;

	/* Compiling is slow, and most patterns fail on their first bytes. */
	if (strcspn(pattern, "|*+?") >= literal && !strstr(pattern, ")|") &&
	    (text.len < literal || strncasecmp(pattern, text.ptr, literal)))
		return false;
	if (!is_tame(pattern) || text.len >= sizeof(subject))
		return false;
	snprintf(whole, sizeof(whole), "^(%s)$", pattern);
	snprintf(subject, sizeof(subject), "%.*s", STR_ARG(text));
	if (regcomp(&regex, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return false;
	found = !regexec(&regex, subject, 0, NULL, 0);
	regfree(&regex);
	return found;
}

static unsigned count_separators(const char *text)
{
	unsigned dashes = 0;

	for (int depth = 0; *text; text++) {
		depth += (*text == '[') - (*text == ']');
		dashes += *text == '-' && !depth;
	}
	return dashes;
}

static struct str without_stepping(const char *id)
{
	return count_separators(id) == DASHES_WITH_STEPPING ? str_span(id, strrchr(id, '-')) :
							      str_from(id);
}

bool cpuid_matches(const char *pattern, const char *id)
{
	uint64_t wanted, midr;

	if (parse_hex(str_from(pattern), &wanted) && parse_hex(str_from(id), &midr))
		return !((wanted ^ midr) & ~MIDR_VARIANT_AND_REVISION);
	if (count_separators(pattern) == DASHES_WITH_STEPPING)
		return id_matches(pattern, str_from(id));
	return id_matches(pattern, without_stepping(id));
}

bool cpuid_is_at_least(const char *pattern, const char *id)
{
	uint64_t least, midr;

	if (parse_hex(str_from(pattern), &least) && parse_hex(str_from(id), &midr) && midr < least)
		return false;
	return cpuid_matches(pattern, id);
}

bool cpuid_is_host(const char *id)
{
	char host[CPUID_MAX];

	return cpuid_of_host(host) &&
	       (!strcasecmp(host, id) || str_is_nocase(without_stepping(host), id));
}
