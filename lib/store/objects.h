/* The files of many commits at once: one git lists them all, and one more reads them. */
#pragma once

#include "store/repo.h"

struct tree_entry {
	const char *mode, *id, *path;
	size_t tree; /* its place among those that were listed */
};

/* All zeroes is an empty one. */
struct tree_listing {
	struct buf text;
	VEC(struct tree_entry) entries;
};

/* Lists all that is in @trees but directories. These are full IDs, and not those of commits. */
struct error *trees_list(const struct repo *repo, const strvec *trees, struct tree_listing *out);
void tree_listing_release(struct tree_listing *listing);

/* The caller sets the first two members, and zeroes the rest. */
struct blob_reader {
	const struct repo *repo;
	size_t limit;

	strvec queue; /* the IDs to read, in order. The caller appends; git reads ahead */
	size_t asked, taken;
	struct child cat;
	struct buf got;
	size_t used;
};

/* Lends the next blob of the queue until the next call. */
struct error *blobs_next(struct blob_reader *r, struct str *blob);

/* Appends the blob @id to @out. Nothing else may be in the queue. */
struct error *blobs_read(struct blob_reader *r, const char *id, struct buf *out);

void blobs_release(struct blob_reader *r);
