/* What the readers of result files do alike. */
#pragma once

#include "base/json.h"
#include "formats/formats.h"

/* Consumes @err and says where it happened. Passes NULL through. */
struct error *result_locate(const struct result_file *file, unsigned long line, struct error *err);

/* An error that names @file and @line. */
RETURNS_ERROR PRINTF(3, 4) struct error *result_error(const struct result_file *file,
						      unsigned long line, const char *fmt, ...);

/* The same as an ERROR_CUT. */
RETURNS_ERROR PRINTF(3, 4) struct error *result_cut(const struct result_file *file,
						    unsigned long line, const char *fmt, ...);

/* Like read_sibling, where a file that is not there is no error. */
struct error *result_sibling(const struct result_file *file, const char *name, struct buf *out,
			     bool *found);

/* Parses all of @file, and calls @read with the tree and the arena that holds it. */
struct error *result_read_tree(const struct result_file *file,
			       struct error *(*read)(const struct result_file *file,
						     const struct json *root, struct arena *arena));

/* Starts a `run` record. Both strings are borrowed. */
void imported_run_init(struct record *run, const char *source, const char *name);

/* Adds config.@key, copied to @arena. */
struct error *imported_run_configure(struct record *run, struct arena *arena, struct str key,
				     struct str value);

/* Takes branch, commit and commits from OpenEmbedded's description of a @layer, or NULL. */
void imported_run_set_revision(struct record *run, const struct json *layer);

/* Gives the sink a copy of @run, which therefore serves for the next repetition too. */
struct error *result_put_run(const struct result_file *file, const struct record *run);

struct metric {
	const char *name, *unit; /* the unit may be NULL */
	double value;
	bool higher_is_better;
};

struct error *result_put_metric(const struct result_file *file, struct metric metric);

/* A @reason, or a @status other than 0, marks the run as failed. */
struct error *result_put_end(const struct result_file *file, int64_t status, const char *reason);

#define NO_DURATION UINT64_MAX

/* Nanoseconds, or NO_DURATION if @text is not a number of seconds. */
uint64_t duration_of_seconds(struct str text);
