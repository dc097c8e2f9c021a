/* A store's index: the tags BRANCH/COUNT-gCOMMIT/N, one for each time that results were stored. */
#pragma once

#include "store/repo.h"

#define LOCAL_TAGS "refs/tags/"

/* Where results go that were made on no branch. */
#define NO_BRANCH "detached"

enum { ABBREVIATION_MIN = 4, COMMIT_ID_MAX = 64 };

/* What was tested. */
struct revision {
	const char *branch, *commit;
	uint64_t count;
};

struct store_tag {
	const char *name;
	const char *id, *target; /* of the tag, and of the commit that holds the results */
	struct revision tested;
	uint64_t number;
	uint64_t age; /* 0 for the last to be stored, once the tags are sorted */
};

/* All zeroes is an empty one. */
struct store_tags {
	struct arena arena;
	VEC(struct store_tag) list;
};

/* Appends the tags among the refs that start with @prefix. Those of another form are ignored. */
struct error *tags_load(struct repo *repo, const char *prefix, struct store_tags *tags);

/* Orders the local tags by commit count, and those of one count as they were stored. */
struct error *tags_sort(struct repo *repo, struct store_tags *tags);

const struct store_tag *tags_find(const struct store_tags *tags, const char *name);

/* The N that follows those of @tested. */
uint64_t tags_next_number(const struct store_tags *tags, const struct revision *tested);

/* In @arena, or NULL. */
const char *tag_name(struct arena *arena, const struct revision *tested, uint64_t number);

/* Replaces @out with @branch, spelt with %NN if git would not take it as it is. */
void branch_spell(struct buf *out, struct str branch);

/* Is @text from @least to 64 hex digits? */
bool is_commit_id(struct str text, size_t least);

/* Either may be abbreviated. */
bool is_same_commit(const char *a, const char *b);

void tags_release(struct store_tags *tags);
