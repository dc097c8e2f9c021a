/* The tables of a report, in any form of sheet. */
#pragma once

#include "report/report.h"

enum { COMPARISON_ROWS = 50 };

/* All that is wanted but the profile and its quality. */
struct error *render_results(struct sheet *s, const struct report *r);
