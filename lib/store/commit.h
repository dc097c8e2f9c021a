/* The objects that a store is made of. Writing them moves no ref. */
#pragma once

#include "base/strmap.h"
#include "store/writer.h"

/* For git-log(1): leaves only the commits that people made. */
#define BY_HAND "--no-merges", "--basic-regexp", "--invert-grep", MATCH_RESULTS

/* What a commit is to hold. All zeroes is an empty one. */
struct file_set {
	struct strmap by_path; /* of struct buf */
};

/* Sets *@content to that of a new file, or to NULL if there is one at @path already. */
struct error *file_set_add(struct file_set *files, struct str path, struct buf **content);

void file_set_release(struct file_set *files);

struct results_commit {
	const struct revision *tested;
	const char *trailers; /* more lines for its message */
	const struct file_set *files;
	bool (*omit)(struct str path); /* of those; or NULL */

	/* What people have committed to the parent, if any, is carried over, but for results. */
	const char *parent;
	bool (*is_result)(struct str path);
};

struct error *store_write_commit(struct store_writer *w, const struct results_commit *c,
				 const char **id);

/* Makes the annotated tag for run @number, and appends the command that creates its ref. */
struct error *store_write_tag(struct store_writer *w, const struct revision *tested,
			      uint64_t number, const char *commit, struct buf *commands);
