/* Recordings that other tools made, as a stream. perfpipe-import(7) has the details. */
#pragma once

#include "stream/input.h"
#include "stream/record.h"

struct import_options {
	const struct diag *diag;
	struct pause_hook pause; /* optional: called when a pipe has nothing to read yet */
};

/*
 * Gives @sink one run, from `run` to `end`, out of the perf.data or LLDB trace
 * bundle at @path ("-" is standard input), told apart by content. To override
 * the run's name or add config.KEY, change the `run` record on its way.
 *
 * From a killed or cut recording every whole record is delivered, there is no
 * `end`, and the error is an ERROR_CUT: close the output as usual, and report it.
 */
struct error *import_file(const char *path, const struct import_options *opts, struct sink sink);
