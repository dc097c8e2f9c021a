#include "pt/setup.h"

#include <inttypes.h>

#include "base/number.h"

enum { MTC_SHIFT_MAX = 15, TIME_SHIFT_MAX = 63 };

/* "GenuineIntel-6-55-4": the family is decimal, and the rest hex. The stepping may be missing. */
static bool parse_cpu(struct str id, struct pt_cpu *cpu)
{
	uint64_t family, model, stepping = 0;
	struct str word;

	if (!str_eat(&id, "GenuineIntel-") || !str_split(&id, '-', &word) ||
	    !parse_u64(word, &family) || !str_split(&id, '-', &word) || !parse_hex(word, &model) ||
	    (str_split(&id, '-', &word) && !parse_hex(word, &stepping)))
		return false;
	*cpu = (struct pt_cpu){ pcv_intel, (uint16_t)family, (uint8_t)model, (uint8_t)stepping };
	return true;
}

static struct error *check_range(const struct record *rec, enum field f, uint64_t max)
{
	if (record_u64(rec, f) <= max)
		return NULL;
	return error_new("auxinfo: %s is %" PRIu64 ", and can be at most %" PRIu64,
			 schema_fields[f].key.ptr, record_u64(rec, f), max);
}

struct error *trace_setup_parse(struct trace_setup *setup, const struct record *rec)
{
	TRY(check_range(rec, F_TIMESHIFT, TIME_SHIFT_MAX));
	TRY(check_range(rec, F_MTCFREQ, MTC_SHIFT_MAX));
	TRY(check_range(rec, F_TSCNUM, UINT32_MAX));
	TRY(check_range(rec, F_TSCDEN, UINT32_MAX));
	TRY(check_range(rec, F_NOMFREQ, UINT8_MAX));

	*setup = (struct trace_setup){
		.per_thread = str_is(record_str(rec, F_SCOPE), "thread"),
		.only_given = str_is(record_str(rec, F_THREADS), "given"),
		.has_clock = record_u64(rec, F_TIMEMULT),
		.time_mult = record_u64(rec, F_TIMEMULT),
		.time_zero = record_u64(rec, F_TIMEZERO),
		.time_shift = (unsigned)record_u64(rec, F_TIMESHIFT),
		.mtc_shift = (unsigned)record_u64(rec, F_MTCFREQ),
		.tsc_num = (uint32_t)record_u64(rec, F_TSCNUM),
		.tsc_den = (uint32_t)record_u64(rec, F_TSCDEN),
		.nominal_ratio = (uint32_t)record_u64(rec, F_NOMFREQ),
	};

	/* A CPU that libipt does not know has no errata that it knows. */
	if (parse_cpu(record_str(rec, F_CPUID), &setup->cpu))
		pt_cpu_errata(&setup->errata, &setup->cpu);
	return NULL;
}
