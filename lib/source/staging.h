/*
 * Results on their way into a store. All is read and checked before the store is
 * touched, and sorted into a group for each tested revision.
 */
#pragma once

#include "oeqa/document.h"
#include "source/source.h"
#include "store/commit.h"
#include "store/layout.h"
#include "store/tested.h"

struct stored_run {
	struct record *run;
	struct buf text; /* all its records */
};

struct staged_revision {
	struct revision tested;
	oeqa_runs oeqa;
	VEC(struct stored_run) others;
};

/* The caller sets the members of the first group, and zeroes the rest. */
struct staging {
	const struct diag *diag;
	enum source_demand demand;
	bool allow_empty;
	bool all_files; /* of a directory, results or not */
	struct tested tested;
	struct oeqa_set oeqa;

	struct strmap revisions; /* of struct staged_revision */
	struct file_set extra;

	/* Private. */
	struct stored_run *open; /* the run that has yet to end */
	bool in_oeqa, implied;	 /* the open run has no `run` record of its own */
	uint64_t stacks_dropped;
};

struct error *staging_read(struct staging *in, const char *spec);

/* Adds the files of @staged to @files. This changes its OEQA runs, so it works once. */
struct error *staging_lay_out(struct staging *in, struct staged_revision *staged,
			      const struct layout *layout, struct file_set *files);

void staging_release(struct staging *in);
