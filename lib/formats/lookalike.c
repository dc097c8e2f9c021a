#include "formats/lookalike.h"

#define NAME_KEYS \
	"name title fullname fulltitle full_description description nodeid test testname id"
#define VERDICT_KEYS "status state result outcome"
#define VERDICTS "pass passed fail failed failure skip skipped"
#define TIMING_KEYS "mean median hz ops opspersecond duration"

/* Has it a name, and a verdict or a timing? */
static bool is_result(const struct json *object)
{
	bool named = false, judged = false;

	json_for_each(member, object) {
		named |= str_is_among(member->key, NAME_KEYS);
		judged |= str_is_among(member->key, VERDICT_KEYS) &&
			  str_is_among(member->text, VERDICTS);
		judged |= member->type == JSON_NUMBER && str_is_among(member->key, TIMING_KEYS) &&
			  (!str_is(member->key, "duration") || json_get(object, "fullTitle"));
	}
	return named && judged;
}

static bool holds_result(const struct json *value)
{
	json_for_each(member, value)
		if (is_result(member) || holds_result(member))
			return true;
	return false;
}

bool json_looks_like_results(const struct json *root)
{
	const struct json *first = json_first(root);
	bool is_our_report = first && str_is(first->key, "version") &&
			     json_is(first, JSON_NUMBER) &&
			     (json_get(root, "gate") || json_get(root, "test_runs") ||
			      json_get(json_first(json_get(root, "metrics")), "role"));

	return !is_our_report && holds_result(root);
}

bool xml_looks_like_results(const struct xml_element *e)
{
	for (const char **at = e->attributes; *at; at += 2)
		if (str_is_among(str_from(at[0]), VERDICT_KEYS) &&
		    str_is_among(str_from(at[1]), VERDICTS))
			return true;
	return xml_is(e, "testcase test-case testresult test-result testlog testrun");
}
