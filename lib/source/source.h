/*
 * A SOURCE, as records. It is a stream, a result file, a directory of them in
 * any layout, "-", or REPO::REV. Files are told apart by their content.
 *
 * Whatever the format, runs may be paired on `name` and `config.*` alone, and a
 * test's status is spelt as outcome_name() spells it. Several runs may share a
 * name and a configuration. Typed text may have records outside any run.
 */
#pragma once

#include "source/files.h"

enum source_demand {
	SOURCE_ANY,	/* a cut is an ERROR_CUT, once all that can be read is delivered */
	SOURCE_PARTIAL, /* refuse empty input; a cut or a failed workload is only a remark */
	SOURCE_WHOLE,	/* refuse all three */
};

struct source_options {
	const struct diag *diag;
	enum source_demand demand;
	bool allow_empty;	       /* whatever the demand */
	bool skip_logs;		       /* `log` fields are not wanted, which saves inflating them */
	const char *run_id;	       /* only the run with this `id`, which must exist; or NULL */
	struct attachment_hook attach; /* optional */
	struct pause_hook pause;       /* optional; for streams */

	/* Optional: gets each file, those without results too, and calls source_file_read(). */
	source_visitor *on_file;

	/* Optional: is told of each revision of a store, before its records come. */
	struct error *(*on_revision)(void *ctx, const struct revision *tested);
	void *ctx; /* for both */
};

/* Gives every record of @s to @sink. Calls on different threads do not interfere. */
struct error *source_drain(const struct source *s, const struct source_options *opts,
			   struct sink sink);

/* Opens @spec, drains it and closes it. */
struct error *source_read(const char *spec, const struct source_options *opts, struct sink sink);

/* Gives the records of @f, if it has any, to the sink of its source. */
struct error *source_file_read(struct source_file *f);
