/* One OEQA run as it was written, for `report -r`. */
#pragma once

#include "base/buf.h"

/*
 * Appends { GROUP: { @id: RUN } } for the runs of the source @spec that have @id. GROUP is
 * the run's directory in a store, or resulttool's regression key. None is an ERROR_NEGATIVE.
 */
struct error *oeqa_write_raw(struct buf *out, const char *spec, const char *id,
			     bool by_regression_key, const struct diag *diag);
