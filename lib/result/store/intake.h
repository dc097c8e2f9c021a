/*
 * Results on their way into a store. All is read and checked before the store is
 * touched, and sorted into a parcel for each tested revision.
 */
#pragma once

#include "result/oeqa/document.h"
#include "result/source/source.h"
#include "result/store/commit.h"
#include "result/store/layout.h"
#include "result/store/tested.h"

struct stored_run {
	struct record *run;
	struct buf text; /* all its records */
};

struct parcel {
	struct revision tested;
	oeqa_runs oeqa;
	VEC(struct stored_run) others;
};

/* The caller sets the members of the first group, and zeroes the rest. */
struct intake {
	const struct diag *diag;
	enum source_demand demand;
	bool allow_empty;
	bool all_files; /* of a directory, results or not */
	struct tested tested;
	struct oeqa_set oeqa;

	struct table parcels; /* of struct parcel */
	struct file_set extra;

	/* Private. */
	struct stored_run *open; /* the run that has yet to end */
	bool in_oeqa, implied;	 /* the open run has no `run` record of its own */
	uint64_t stacks_dropped;
};

struct error *intake_read(struct intake *in, const char *spec);

/* Adds the files of @parcel to @files. This changes its OEQA runs, so it works once. */
struct error *intake_lay_out(struct intake *in, struct parcel *parcel, const struct layout *layout,
			     struct file_set *files);

void intake_release(struct intake *in);
