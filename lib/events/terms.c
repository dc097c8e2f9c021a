#include "events/terms.h"

#include <ctype.h>

#include "base/number.h"

bool terms_parse_raw(struct str text, uint64_t *code)
{
	return str_eat(&text, "r") && parse_hex(text, code);
}

static bool is_setting(const struct term *term)
{
	return str_is(term->key, "name") || str_is(term->key, "period") ||
	       str_is(term->key, "freq") || str_is(term->key, "call-graph");
}

static struct error *number_of(const struct term *term, uint64_t *value)
{
	*value = 1;
	if (!term->value.ptr || parse_u64(term->value, value))
		return NULL;
	return error_new("%.*s: '%.*s' is not a decimal or 0x number of at most 64 bits",
			 STR_ARG(term->key), STR_ARG(term->value));
}

static struct error *set_callgraph(struct str value, struct event *event)
{
	if (str_is(value, "fp"))
		event->callgraph = "fp";
	else if (str_is(value, "dwarf"))
		event->callgraph = "dwarf";
	else if (str_is(value, "no") || str_is(value, "none"))
		event->callgraph = "none";
	else
		return error_new("call-graph is fp, dwarf or no");
	return NULL;
}

static struct error *apply_setting(const struct term *term, struct arena *arena,
				   struct event *event)
{
	uint64_t value;

	if (!term->value.len)
		return error_new("the term '%.*s' needs a value", STR_ARG(term->key));
	if (str_is(term->key, "call-graph"))
		return set_callgraph(term->value, event);
	if (str_is(term->key, "name")) {
		event->name = arena_str(arena, term->value).ptr;
		return event->name ? NULL : error_nomem();
	}
	TRY(number_of(term, &value));
	if (!value)
		return error_new("%.*s must be above 0", STR_ARG(term->key));
	event->attr.freq = str_is(term->key, "freq");
	event->attr.sample_period = value;
	return NULL;
}

struct error *terms_apply_settings(struct str terms, struct arena *arena, struct event *event)
{
	struct term term;

	while (syntax_term(&terms, &term)) {
		if (!term.key.len)
			return error_new("a term's name is missing");
		if (is_setting(&term))
			TRY(apply_setting(&term, arena, event));
	}
	return NULL;
}

size_t terms_count_code(struct str terms)
{
	struct term term;
	size_t count = 0;

	while (syntax_term(&terms, &term))
		count += !is_setting(&term);
	return count;
}

static struct str name_in(const struct term *term, const struct pmu *pmu)
{
	uint64_t code;

	if (str_is(term->key, "event") && term->value.len &&
	    isalpha((unsigned char)*term->value.ptr))
		return term->value;
	if (term->value.ptr || is_setting(term) || pmu_format(pmu, term->key) ||
	    terms_parse_raw(term->key, &code))
		return (struct str){ 0 };
	return term->key;
}

struct str terms_find_name(struct str terms, const struct pmu *pmu)
{
	struct str name = { 0 };
	struct term term;

	while (!name.ptr && syntax_term(&terms, &term))
		name = name_in(&term, pmu);
	return name;
}

static struct error *encode(const struct pmu *pmu, const struct term *term,
			    uint64_t config[PMU_CONFIGS])
{
	struct str key = term->key;
	uint64_t value;

	if (!term->value.ptr && !pmu_format(pmu, key) && terms_parse_raw(key, &value))
		return pmu_encode_term(pmu, STR("config"), value, config);
	/* Tables say CounterMask for what most uncore PMUs call a threshold. */
	if (str_is(key, "cmask") && !pmu_format(pmu, key) && pmu_format(pmu, STR("thresh")))
		key = STR("thresh");
	TRY(number_of(term, &value));
	return pmu_encode_term(pmu, key, value, config);
}

static bool has_key(struct str terms, struct str key)
{
	struct term term;

	while (syntax_term(&terms, &term))
		if (str_eq(term.key, key))
			return true;
	return false;
}

struct error *terms_encode(const struct pmu *pmu, struct str defined, struct str given,
			   uint64_t config[PMU_CONFIGS])
{
	struct str name = terms_find_name(given, pmu);
	struct term term;

	memset(config, 0, PMU_CONFIGS * sizeof(*config));
	while (syntax_term(&defined, &term)) {
		if (is_setting(&term))
			continue;
		if (!str_is(term.value, "?"))
			TRY(encode(pmu, &term, config));
		else if (!has_key(given, term.key))
			return error_new("it needs a value for '%.*s'", STR_ARG(term.key));
	}
	while (syntax_term(&given, &term))
		if (!is_setting(&term) && (!name.ptr || name_in(&term, pmu).ptr != name.ptr))
			TRY(encode(pmu, &term, config));
	return NULL;
}
