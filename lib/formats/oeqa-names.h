/* The names of OEQA's subtests, "FAMILY.SUITE.CASE", as in "ptestresult.glib-2.0.glib/hash". */
#pragma once

#include "formats/test-list.h"

#define PTEST_FAMILY "ptestresult"

/* The FAMILY that @name starts with, or an empty string. */
struct str oeqa_family(struct str name);

/* Gives each subtest its suite, and a name without the parts that change from run to run. */
struct error *oeqa_settle_names(struct test_list *l);
