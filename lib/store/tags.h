/* A store's index: the tags BRANCH/COUNT-gCOMMIT/N, one for each time that results were stored. */
#pragma once

#include "store/repo.h"

#define LOCAL_TAGS "refs/tags/"

/* Where results go that were made on no branch. */
#define NO_BRANCH "detached"

/* How the message of a commit of results starts, and lines that may follow. */
#define RESULTS_SUBJECT "Results of "
#define MATCH_RESULTS "--grep=^Results of "
#define COMMITTED_KEY "committed: "
#define ABANDONED_KEY "abandoned: "

enum { ABBREVIATION_MIN = 4, COMMIT_ID_MAX = 64 };

/* What was tested. */
struct revision {
	const char *branch, *commit;
	uint64_t count;
};

struct store_tag {
	const char *name;
	const char *id, *target; /* of the tag, and of the commit that holds the results */
	const char *tree;
	struct revision tested;
	uint64_t number;
	uint64_t stored, committed; /* the dates of the tag, and of what was tested or 0 */
	struct str message;	    /* of the commit, without its subject */

	/* Once the tags are sorted. */
	uint64_t age;	/* least for the last to be stored */
	bool abandoned; /* its branch was rewritten, and no longer has what was tested */
};

typedef VEC(struct store_tag) tag_list;

/* All zeroes is an empty one. */
struct store_tags {
	struct arena arena;
	tag_list list;
};

/* Appends the tags among the refs that start with @prefix. Those of another form are ignored. */
struct error *tags_load(struct repo *repo, const char *prefix, struct store_tags *tags);

/* Loads the local tags in order of commit count, and those of one count as they were stored. */
struct error *tags_load_sorted(struct repo *repo, struct store_tags *tags);

const struct store_tag *tags_find(const struct store_tags *tags, const char *name);

/* The N that follows those of @tested. */
uint64_t tags_next_number(const struct store_tags *tags, const struct revision *tested);

/* Its name without the "/N", which stands for all that was stored for its revision. */
static inline struct str tag_stem(const struct store_tag *tag)
{
	return str_span(tag->name, strrchr(tag->name, '/'));
}

/* In @arena, or NULL. */
const char *tag_name(struct arena *arena, const struct revision *tested, uint64_t number);

/* @branch, spelt with %NN if git would not take it as it is. In @arena, or NULL. */
const char *branch_spell(struct arena *arena, struct str branch);

/* Is @text from @least to 64 hex digits? */
bool is_commit_id(struct str text, size_t least);

/* Either may be abbreviated. */
bool is_same_commit(const char *a, const char *b);

void tags_release(struct store_tags *tags);
