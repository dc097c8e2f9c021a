/* Where a capture or an import is written. */
#pragma once

#include "capture/options.h"
#include "stream/writer.h"

/* All zeroes is none. */
struct capture_output {
	struct writer *writer;
	bool is_file;	   /* of its own, which nobody reads meanwhile */
	bool has_contents; /* and is to stay as it is if nothing can be run */
	char *chosen_path; /* if it is we who have named it */
};

/* Will the stream for @path, which may be NULL, take the place of the workload's output? */
bool capture_output_is_stdout(const char *path);

/*
 * Opens @path. Without one it is standard output, unless that is a terminal: then
 * it is a new file in the current directory.
 */
struct error *capture_output_open(struct capture_output *o, const char *path,
				  enum encoding encoding, enum output_kind kind);

/* Frees the writer. If we have named a file that has got something, says how to go on with it. */
void capture_output_close(struct capture_output *o, const struct capture_options *opts,
			  const struct diag *diag);
