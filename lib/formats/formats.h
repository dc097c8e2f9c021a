/* Other programs' result files, as records. presult-tests(7) gives the mapping. */
#pragma once

#include "stream/input.h"
#include "stream/record.h"

/* The most that is held in memory of one file, or of one inflated log. */
#define RESULT_FILE_MAX GIB

/* Takes the logs that belong to no test or suite, such as "ptestresult.rawlogs". */
struct attachment_hook {
	struct error *(*call)(void *ctx, struct str name, struct str text);
	void *ctx;
};

struct result_file {
	struct input *in;
	const char *path; /* from the top of the source; NULL if the file is the source */
	struct sink sink;
	const struct diag *diag;
	bool skip_logs;
	struct attachment_hook attach; /* optional */

	/* Appends the file called @name in the same directory to @out. ENOENT if there is none. */
	struct error *(*read_sibling)(const struct result_file *file, const char *name,
				      struct buf *out);
};

/* Each gives an ERROR_CUT if its producer stopped early; the last run then has no `end`. */
struct error *read_buildperf(const struct result_file *file);
struct error *read_go_bench(const struct result_file *file);
struct error *read_google_benchmark(const struct result_file *file);
struct error *read_hyperfine(const struct result_file *file);
struct error *read_junit(const struct result_file *file);
struct error *read_oeqa(const struct result_file *file);
struct error *read_ptest_log(const struct result_file *file);
struct error *read_tap(const struct result_file *file);
