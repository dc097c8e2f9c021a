#include "model/outcome.h"

static const struct status {
	struct str name;
	enum outcome outcome;
	const char *synonyms;
} statuses[] = {
#define STATUS(name, outcome, synonyms)                       \
	{                                                     \
		{ name, sizeof(name) - 1 }, outcome, synonyms \
	}
	STATUS("PASSED", OUTCOME_PASSED, "pass ok success successful succeeded"),
	STATUS("SKIPPED", OUTCOME_SKIPPED, "skip ignored disabled pending notrun not_run conf"),
	STATUS("FAILED", OUTCOME_FAILED, "fail failure"),
	STATUS("ERROR", OUTCOME_FAILED, "errored broken brok"),
	STATUS("XFAIL", OUTCOME_XFAIL, "xfailed expectedfail expected_failure kfail"),
	STATUS("XPASS", OUTCOME_FAILED, "xpassed unexpectedsuccess unexpected_success kpass"),
	STATUS("UNSUPPORTED", OUTCOME_SKIPPED, ""),
	STATUS("UNTESTED", OUTCOME_SKIPPED, ""),
	STATUS("UNRESOLVED", OUTCOME_SKIPPED, ""),
	STATUS("BLOCKED", OUTCOME_SKIPPED, ""),
	STATUS("TIMEOUT", OUTCOME_FAILED, "timedout timed_out"),
	STATUS("WARNING", OUTCOME_FAILED, "warn"),
	STATUS("UNKNOWN", OUTCOME_FAILED, ""),
#undef STATUS
};

static bool is_alike(struct str a, struct str b)
{
	return a.len == b.len && !strncasecmp(a.ptr, b.ptr, a.len);
}

static const struct status *find_status(struct str word)
{
	for (const struct status *s = statuses; s < statuses + ARRAY_SIZE(statuses); s++)
		if (str_eq(word, s->name))
			return s;

	word = str_trim(word);
	for (const struct status *s = statuses; s < statuses + ARRAY_SIZE(statuses); s++) {
		struct str synonyms = str_from(s->synonyms), spelling = s->name;

		do {
			if (is_alike(word, spelling))
				return s;
		} while (str_word(&synonyms, &spelling));
	}
	return NULL;
}

enum outcome outcome_of(struct str status)
{
	const struct status *known = find_status(status);

	return known ? known->outcome : OUTCOME_FAILED;
}

bool outcome_is_known(struct str status)
{
	return find_status(status);
}

struct str outcome_name(struct str status)
{
	const struct status *known = find_status(status);

	return known ? known->name : status;
}
