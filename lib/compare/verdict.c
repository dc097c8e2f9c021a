#include "compare/verdict.h"

const char *const verdict_names[VERDICTS] = {
	[VERDICT_REGRESSION] = "regression",
	[VERDICT_MISSING] = "missing",
	[VERDICT_SKIPPED] = "skipped",
	[VERDICT_CONFIG_MISSING] = "config-missing",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_FLAKY] = "flaky",
	[VERDICT_DRIFT] = "drift",
	[VERDICT_MACHINE] = "machine",
	[VERDICT_NEW] = "new",
	[VERDICT_CONFIG_NEW] = "config-new",
	[VERDICT_IMPROVEMENT] = "improvement",
	[VERDICT_UNCHANGED] = "unchanged",
};

enum verdict verdict_of_trend(enum trend trend)
{
	static const enum verdict verdicts[] = {
		[TREND_UNKNOWN] = VERDICT_INCONCLUSIVE,
		[TREND_WORSE] = VERDICT_REGRESSION,
		[TREND_BETTER] = VERDICT_IMPROVEMENT,
		[TREND_SAME] = VERDICT_UNCHANGED,
	};

	return verdicts[trend];
}

struct error *option_verdicts(const struct option_spec *spec, const char *text)
{
	struct str rest = str_from(text), word;
	unsigned *set = spec->target;

	*set = 0;
	if (!*text || !strcmp(text, "none"))
		return NULL;
	while (str_split(&rest, ',', &word)) {
		enum verdict v = 0;

		while (v < VERDICTS && !str_is(str_trim(word), verdict_names[v]))
			v++;
		if (v == VERDICTS)
			return error_new("'%.*s' is not a verdict, such as regression or missing",
					 STR_ARG(word));
		*set |= 1U << v;
	}
	return NULL;
}
