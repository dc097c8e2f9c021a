/* Test results as tables. */
#pragma once

#include "model/tests.h"
#include "table/sheet.h"

/* The counts of each run; the ptest and LTP suites of each machine; the tests that failed. */
struct error *render_tests(struct sheet *s, const struct test_results *results);

/* What became of the test book->only in each run, with its log. */
void render_one_test(struct sheet *s, const struct test_results *results);
