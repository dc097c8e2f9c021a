/* Finding the logs in test results, to print them or to save them as files. */
#pragma once

#include "base/vec.h"
#include "source/source.h"

struct log_request {
	bool list;		     /* the names of the ptest suites */
	bool failures;		     /* the logs of the tests that failed */
	bool raw, raw_reproducible;  /* all that ptest-runner, LTP or the build printed */
	strvec suites, reproducible; /* the logs of these */
	const char *dump_dir;	     /* save every suite's log there, and print the paths */
	bool prepend_run;

	const struct diag *diag;
	struct error *(*print)(void *ctx, struct str text); /* whole lines */
	void *ctx;
};

/* It is an ERROR_NEGATIVE if a log that was asked for is in no run of @spec. */
struct error *logs_show(const char *spec, const struct log_request *request);

/* Appends the name of a file for the log of @suite: "glib-2.0.log", or "ltpresult/math.log". */
void logs_file_name(struct buf *out, struct str suite);
