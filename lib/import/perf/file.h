/* perf.data as a file, as a directory of files, and as a pipe. */
#pragma once

#include "stream/input.h"
#include "stream/record.h"

enum { PERF_PIPE_HEADER = 16 }; /* and as much as it takes to tell the kinds apart */

enum perf_kind { PERF_NOT, PERF_FILE, PERF_PIPE, PERF_BIG_ENDIAN };

enum perf_kind perf_kind_of(struct str start);

struct perf_file {
	const char *name; /* also its path, if `in_place` */
	struct str bytes; /* of a PERF_FILE or a PERF_PIPE */
	bool mapped;	  /* by file_map(), so its pages may be dropped once read */
	bool in_place;	  /* the other files of its directory, if it has any, are beside it */
};

/* As for import_file(). */
struct error *perf_import_file(const struct perf_file *file, const struct diag *diag,
			       struct sink sink);

/* The same for a PERF_PIPE, of which nothing has been consumed. */
struct error *perf_import_pipe(struct input *in, const struct diag *diag, struct sink sink);
