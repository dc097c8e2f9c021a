/* The variants of a benchmark, the best first. */
#pragma once

#include "model/measured.h"
#include "table/sheet.h"

/* Where there are none, it writes nothing unless the table was @asked_for. */
struct error *render_ranking(struct sheet *s, const struct measured *m, bool asked_for);
