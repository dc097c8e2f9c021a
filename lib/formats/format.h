/*
 * What a format of results is, and what the readers of all of them do alike. To add
 * one, define a struct result_format in a file of its own and give it a row in
 * table.c. presult-tests(7) gives the mapping of each.
 */
#pragma once

#include "base/json.h"
#include "formats/bench-list.h"
#include "formats/test-list.h"
#include "stream/input.h"

/* Takes the logs that belong to no test or suite, such as all that a test runner printed. */
struct attachment_hook {
	struct error *(*call)(void *ctx, struct str name, struct str text);
	void *ctx;
};

/* The caller sets the members of the first group, and zeroes the rest. */
struct result_file {
	struct input *in;
	const struct result_format *format;
	const char *path; /* from the top of the source; NULL if the file is the source */
	struct sink sink;
	const struct diag *diag;
	bool skip_logs;
	struct attachment_hook attach; /* optional */
	json_handler *tee; /* optional: sees each event of JSON that is not read whole */
	void *tee_ctx;

	/* Optional: appends the file @name of the same directory to @out, or gives ENOENT. */
	struct error *(*read_sibling)(const struct result_file *file, const char *name,
				      struct buf *out);

	/* The reader's. */
	unsigned long line;
	bool has_secrets; /* credentials or a program's memory: it must not be shared as it is */
	struct error *cut;
	struct test_list tests;
	struct bench_list benchmarks; /* emitted once the reader returns */
};

/* What a probe is shown. All but one of the first three are empty. */
struct file_head {
	const struct json *json; /* the first value, as far as it has been parsed */
	struct str element;	 /* the outermost one of XML */
	struct str line;	 /* each in turn, without colours, until a probe knows one */
	struct str text;	 /* the first MiB; shown with the first line that has anything */
	bool is_named;		 /* the user chose this file, and did not come upon it */
};

struct result_format {
	const char *name;
	bool (*probe)(const struct file_head *head);
	struct error *(*read)(struct result_file *file);
	const char *suffix; /* a file whose name ends so has to hold results; or NULL */
};

/* Consumes @err and says where it happened. Passes NULL through. */
struct error *result_locate(const struct result_file *file, unsigned long line, struct error *err);

/* An error that names @file and the line of @value. */
#define result_error(file, value, ...) result_locate(file, (value)->line, error_new(__VA_ARGS__))

/* Notes that the producer stopped early. Reading goes on, and ends in the first such ERROR_CUT. */
PRINTF(2, 3) void result_cut(struct result_file *file, const char *fmt, ...);

/* Like read_sibling, where a file that is not there leaves @out empty. */
struct error *result_sibling(const struct result_file *file, const char *name, struct buf *out);

/* If all lines of @text end in CR alone, as Excel's "CSV (Macintosh)" has it, changes that. */
void end_lines_in_lf(struct str text);

/* Lends all of @file, with such line ends changed. It may be changed. */
struct error *result_slurp(struct result_file *file, struct str *text);

/* Calls @on_line with each line, without colours, and locates its errors. The lines stay valid. */
struct error *result_read_lines(struct result_file *file,
				struct error *(*on_line)(void *ctx, struct str line), void *ctx);

/* Parses @text, which messages call @name, as JSON. NaN and Infinity become empty arrays. */
struct error *result_parse_json(const char *name, struct str text, struct arena *arena,
				const struct json **root);

/* Parses all of @file so, and calls @read with the tree. */
struct error *result_read_json(struct result_file *file,
			       struct error *(*read)(struct result_file *file,
						     const struct json *root));

/* For JSON Lines: clears @arena and parses @line there. *@object is NULL for other text. */
struct error *parse_json_line(struct str line, struct arena *arena, const struct json **object);

/* The string or number @key of @object; empty if there is none. */
struct str json_text(const struct json *object, const char *key);

/* The number @key of @object, which has to be there. */
struct error *result_number(const struct result_file *file, const struct json *object,
			    const char *key, double *out);

/* Sets @out to @command without its credentials. */
void result_mask(struct result_file *file, struct buf *out, struct str command);

/* Starts a `run` record that is called like the format. */
void result_run_init(const struct result_file *file, struct record *run);

/* Gives the sink a copy of @run, in the batch that @hash names. */
struct error *result_put_run(const struct result_file *file, const struct record *run,
			     uint64_t hash);

/* A `count` in that run, which unlike a metric is never taken for exact. @unit may be empty. */
struct error *result_put_count(const struct result_file *file, struct str event, uint64_t value,
			       struct str unit);

/* Ends that run, unless the file was cut. */
struct error *result_put_end(const struct result_file *file);

/* Emits file->tests as one run. */
struct error *result_put_tests(struct result_file *file);

/* Leaves the terminal's control sequences out of *@line, which may then point into @scratch. */
struct error *strip_colour(struct buf *scratch, struct str *line);

/* Makes NaN and Infinity, which JSON lacks but harnesses write, empty arrays in place. */
void blank_non_numbers(struct str json);

/* False if @text is not a number of seconds. */
bool parse_seconds(struct str text, uint64_t *nanoseconds);
