/* What the XML reports of tests have in common: cases, in suites that may fail by themselves. */
#pragma once

#include "formats/xml.h"

/* The caller sets the first member, and zeroes the rest. */
struct xml_tests {
	struct result_file *file;
	VEC(struct open_suite) suites;
	size_t failures;
	unsigned case_depth; /* of the open one, or 0 */
	struct buf name, log;
};

/* Reads the file into its tests. @begin gets @t; cases and suites end with their elements. */
struct error *xml_tests_read(struct xml_tests *t, xml_handler *begin);

/* If it has @failed and none of its cases has, it gets a failed test of its own name. */
struct error *xml_begin_suite(struct xml_tests *t, const struct xml_element *e, struct str name,
			      bool failed);

/* The name of the innermost; empty if there is none. */
struct str xml_suite_name(const struct xml_tests *t);

/* Starts a test called GROUP.NAME, which passes unless xml_worsen() says otherwise. */
struct error *xml_begin_case(struct xml_tests *t, const struct xml_element *e, struct str group,
			     struct str name, struct str seconds);

/* Starts the test that stands for a failure of the suite itself, such as in a fixture. */
struct error *xml_fail_suite(struct xml_tests *t, const struct xml_element *e);

/* Gives the last case @status, if that is worse. A word that is no status is ignored. */
void xml_worsen(struct xml_tests *t, struct str status);

/* Adds the "message" and the text of @e to the log of the open case, if there is one. */
void xml_add_log(struct xml_tests *t, struct xml_element *e);
