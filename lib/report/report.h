/* A report in the making: what was asked for, and what its sources hold. */
#pragma once

#include "model/quality.h"
#include "report/format.h"

enum report_section {
	SECTION_PROFILE,
	SECTION_METRICS,
	SECTION_VARIANTS,
	SECTION_LATENCY,
	SECTION_TESTS,
	SECTION_QUALITY,
	SECTION_ALL
};
enum row_order { ORDER_SELF, ORDER_TOTAL, ORDER_UNSET };

struct report {
	/* The caller sets these, and zeroes the rest. Any string may be NULL. */
	const struct destination *to;
	const struct diag *diag; /* for remarks that the user would not see otherwise */
	struct selection selection;
	const char *by, *callers, *callees, *weight;
	enum report_section section;
	enum row_order order;
	bool embed_source;
	strvec source_dirs;
	struct test_filter tests;

	struct buf keys;	  /* those of `by` that are fields */
	struct measured measured; /* give it the records */
	struct sink listener;	  /* the format's, if it has one */
	struct view view;
	struct quality quality;
};

/* Checks that the requests go together. */
struct error *report_plan(struct report *r);

/* Before the first record, once the output is open. */
struct error *report_begin(struct report *r);

/* After the last. */
struct error *report_write(struct report *r);

/* Is @section the one asked for, or one of all those with content? */
static inline bool report_wants(const struct report *r, enum report_section section,
				bool has_content)
{
	return r->section == section || (r->section == SECTION_ALL && has_content);
}

bool report_shows_quality(const struct report *r);

void report_release(struct report *r);
