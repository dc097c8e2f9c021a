/* The files of a SOURCE, wherever they are: alone, below a directory, or in a store's commits. */
#pragma once

#include "formats/sniff.h"

struct source_file {
	/* Its input is NULL if it holds no results. The visitor sets the sink and the options. */
	struct result_file file;
	enum result_format format;
	struct str directory; /* the name of the one that it is in, if any */
	const struct file_origin *origin;
};

/* It may take over the input, and then leaves NULL in its place. */
typedef struct error *source_visitor(void *ctx, struct source_file *f);

/*
 * Calls @visit for each file of @spec, in byte order. A file that is named, or that has
 * the suffix of results, must hold results or be well-formed. An ERROR_CUT does not stop
 * the walk: the last is returned, and earlier ones go to @diag.
 */
struct error *source_walk(const char *spec, const struct diag *diag, source_visitor *visit,
			  void *ctx);
