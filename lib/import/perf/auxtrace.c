#include "import/perf/auxtrace.h"

enum { AUXTRACE_INTEL_PT = 1 };

/* The words that describe an Intel PT recording. Older versions stop early. */
enum pt_word {
	PT_PMU_TYPE,
	PT_TIME_SHIFT,
	PT_TIME_MULT,
	PT_TIME_ZERO,
	PT_HAS_TIME_ZERO,
	PT_TSC_BIT,
	PT_NORETCOMP_BIT,
	PT_SWITCH_KIND,
	PT_SNAPSHOT,
	PT_PER_CPU,
	PT_MTC_BIT,
	PT_MTC_PERIOD_BITS,
	PT_TSC_NUMERATOR,
	PT_TSC_DENOMINATOR,
	PT_CYC_BIT,
	PT_NOMINAL_RATIO,
	PT_WORDS
};

static void describe_timing(const uint64_t *word, uint64_t config, struct record *info)
{
	uint64_t period_bits = word[PT_MTC_PERIOD_BITS];

	if (word[PT_HAS_TIME_ZERO] && word[PT_TIME_MULT]) {
		record_set_u64(info, F_TIMEMULT, word[PT_TIME_MULT]);
		record_set_u64(info, F_TIMESHIFT, word[PT_TIME_SHIFT]);
		record_set_u64(info, F_TIMEZERO, word[PT_TIME_ZERO]);
	}
	if (period_bits && config & word[PT_MTC_BIT])
		record_set_u64(info, F_MTCFREQ,
			       (config & period_bits) >> __builtin_ctzll(period_bits));
	if (word[PT_TSC_NUMERATOR] && word[PT_TSC_DENOMINATOR]) {
		record_set_u64(info, F_TSCNUM, word[PT_TSC_NUMERATOR]);
		record_set_u64(info, F_TSCDEN, word[PT_TSC_DENOMINATOR]);
	}
	if (word[PT_NOMINAL_RATIO])
		record_set_u64(info, F_NOMFREQ, word[PT_NOMINAL_RATIO]);
}

static void describe_pt(struct cursor *c, const struct attrs *attrs, struct record *info)
{
	uint64_t word[PT_WORDS] = { 0 };
	const struct perf_event_attr *attr;

	for (size_t i = 0; i < PT_WORDS && (i <= PT_PER_CPU || cursor_left(c)); i++)
		word[i] = cursor_u64(c);
	attr = attrs_of_type(attrs, word[PT_PMU_TYPE]);
	if (attr)
		record_set_u64(info, F_CONFIG, attr->config);
	record_set_text(info, F_SCOPE, word[PT_PER_CPU] ? "cpu" : "thread");
	if (word[PT_SNAPSHOT])
		record_set_u64(info, F_SNAPSHOT, 1);
	describe_timing(word, record_u64(info, F_CONFIG), info);
}

void auxtrace_read_info(struct cursor *c, const struct attrs *attrs, struct record *info)
{
	static const char *const formats[] = {
		"unknown", "intel_pt", "intel_bts", "cs_etm", "arm_spe", "s390_cpumsf", "hisi_ptt",
	};
	uint32_t format = (uint32_t)cursor_u64(c);

	record_init(info, REC_AUXINFO);
	record_set_text(info, F_FORMAT, formats[format < ARRAY_SIZE(formats) ? format : 0]);
	if (format == AUXTRACE_INTEL_PT)
		describe_pt(c, attrs, info);
}

uint64_t auxtrace_read_head(struct cursor *c, struct record *aux)
{
	uint64_t size = cursor_u64(c), tsc;
	int32_t tid, cpu;

	record_init(aux, REC_AUX);
	record_set_u64(aux, F_OFFSET, cursor_u64(c));
	tsc = cursor_u64(c);
	cursor_skip(c, sizeof(uint32_t)); /* the ring's index */
	tid = (int32_t)cursor_u32(c);
	cpu = (int32_t)cursor_u32(c);
	if (cpu >= 0)
		record_set_i64(aux, F_CPU, cpu);
	else
		record_set_i64(aux, F_TID, tid);
	if (tsc)
		record_set_u64(aux, F_TSC, tsc);
	return size;
}
