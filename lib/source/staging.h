/*
 * Results on their way into a store. All is read and checked before the store is
 * touched, and sorted by the revision that was tested.
 */
#pragma once

#include "source/layout.h"
#include "source/source.h"
#include "store/commit.h"
#include "store/tested.h"
#include "task/scrub.h"

typedef VEC(void *) document_list;

/* Where its records are in the text of the staging. */
struct staged_run {
	size_t start, end;
};

struct staged_revision {
	struct revision tested;
	document_list documents;
	VEC(struct staged_run) runs;
	struct strmap run_names;
};

struct staging;

/* A format that stores keep as it is. All others become streams. */
struct native_format {
	const char *name;

	/* Reads @f, and gives each of its runs to staging_add_document(). */
	struct error *(*read)(void *ctx, struct source_file *f, struct staging *in);

	/* Adds the files that hold @documents. */
	struct error *(*lay_out)(void *ctx, const document_list *documents,
				 const struct layout *layout, struct file_set *files);
	void *ctx;
};

/* The caller sets the members of the first group, and zeroes the rest. */
struct staging {
	const struct diag *diag;
	enum source_demand demand;
	bool allow_empty;
	bool all_files; /* of a directory, results or not */
	struct tested tested;
	struct native_format native;

	struct strmap revisions; /* of struct staged_revision */

	/* Private. */
	struct file_set extra;
	struct quota quota;
	struct strmap names;
	struct arena decoded;
	struct buf text, scratch;
	struct staged_run *open; /* the run that has yet to end */
	bool implied;		 /* it has no `run` record of its own */
	bool in_native;
	struct scrubber scrubber;
	uint64_t stacks_dropped;
};

struct error *staging_read(struct staging *in, const char *spec);

/* @run tells what the @document says of the revision that was tested. */
struct error *staging_add_document(struct staging *in, const struct record *run, void *document);

/* Adds the files of @staged to @files. This may change its documents, so it works once. */
struct error *staging_lay_out(struct staging *in, struct staged_revision *staged,
			      const struct layout *layout, struct file_set *files);

void staging_release(struct staging *in);
