/* One OEQA run as it was written, for `report -r`. */
#pragma once

#include "source/spec.h"

/*
 * Appends { GROUP: { @id: RUN } } for the runs of @source that have @id. GROUP is
 * the run's directory in a store, or resulttool's regression key. None is an ERROR_NEGATIVE.
 */
struct error *oeqa_write_raw(struct buf *out, const struct source *source, const char *id,
			     bool by_regression_key, const struct diag *diag);
