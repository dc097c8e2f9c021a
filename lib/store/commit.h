/* The objects that a store is made of. Writing them moves no ref. */
#pragma once

#include "base/strmap.h"
#include "store/tags.h"
#include "store/writer.h"

/* For git-log(1): leaves only the commits that people made. */
#define BY_HAND "--no-merges", "--basic-regexp", "--invert-grep", "--grep=^Results of "

/* What a commit is to hold. All zeroes is an empty one. */
struct file_set {
	struct strmap by_path; /* of struct buf */
};

/* Sets *@content to that of a new file, or to NULL if there is one at @path already. */
struct error *file_set_add(struct file_set *files, struct str path, struct buf **content);

void file_set_release(struct file_set *files);

/*
 * Commits @files, but for those that @omit accepts if it is not NULL. Of the @parent,
 * which may be NULL, only what people have committed is carried over.
 */
struct error *store_write_commit(struct store_writer *w, const struct revision *tested,
				 const char *parent, const struct file_set *files,
				 bool (*omit)(struct str path), const char **id);

/* Makes the annotated tag for run @number, and appends the command that creates its ref. */
struct error *store_write_tag(struct store_writer *w, const struct revision *tested,
			      uint64_t number, const char *commit, struct buf *commands);
