/* The files of a SOURCE, wherever they are: alone, below a directory, or in a store's commits. */
#pragma once

#include "formats/table.h"
#include "source/spec.h"

struct source_file {
	/* Its input is NULL if it holds no results, and its format also if it is a stream. */
	struct result_file file;
	struct str full_path;	     /* on disk or in the tree; empty for standard input */
	const struct store_tag *tag; /* or NULL */
	struct pause_hook pause;
	bool refuse_empty; /* a stream without a byte is a cut */
	struct source_walk *walk;
};

/* It may take over the input, and then leaves NULL in its place. */
typedef struct error *source_visitor(void *ctx, struct source_file *f);

/*
 * Calls @visit for each file of @s, in byte order. A file that is named, or that looks
 * like results, must be readable. An ERROR_CUT does not stop the walk: the last is
 * returned, and earlier ones go to @diag.
 */
struct error *source_walk(const struct source *s, const struct diag *diag, source_visitor *visit,
			  void *ctx);
