/* Test results as tables. */
#pragma once

#include "model/measured.h"
#include "table/sheet.h"

/* The counts of each run; the ptest and LTP suites of each machine; the tests that failed. */
struct error *render_tests(struct sheet *s, const struct measured *m);

/* What became of the test that @m's filter names in each run, with its log. */
void render_one_test(struct sheet *s, const struct measured *m);
