/* Which part of a source the user asked about. */
#pragma once

#include <regex.h>

#include "stream/select.h"

struct condition {
	struct str key, value;
};

struct pattern {
	const char *text; /* NULL if there is none */
	regex_t regex;
};

/* All zeroes selects everything. The strings are borrowed. */
struct selection {
	VEC(struct condition) where;
	struct time_range time;
	struct pattern focus, ignore;
	const char *event; /* NULL: the first one sampled */
};

/* Setters for OPT_CALL, whose targets are a selection and a pattern. */
struct error *option_where(const struct option_spec *spec, const char *text);
struct error *option_pattern(const struct option_spec *spec, const char *text);

/* clang-format off */
#define SELECTION_OPTIONS(s) \
	OPT_STRING(0, "event", "NAME", &(s)->event, "the samples of this event, not of the first"), \
	OPT_CALL(0, "focus", "RE", option_pattern, &(s)->focus, \
		 "only stacks with a function that matches"), \
	OPT_CALL(0, "ignore", "RE", option_pattern, &(s)->ignore, \
		 "no stacks with a function that matches"), \
	OPT_CALL(0, "time", "A..B", option_time_range, &(s)->time, \
		 "only samples in this range, such as 0.5s..2s"), \
	OPT_CALL(0, "where", "KEY=VALUE", option_where, s, \
		 "only records or runs with this field; may be repeated")
/* clang-format on */

/*
 * Does @rec, within the `run` record @run, meet the conditions? Those with one
 * key are alternatives. Pass the run for both to ask about the run alone.
 */
bool selection_admits(const struct selection *s, const struct record *run,
		      const struct record *rec);

/* @name ends in NUL. False if there is no pattern. */
bool pattern_matches(const struct pattern *p, const char *name);

void selection_release(struct selection *s);
