#include "store/lineage.h"

#include <inttypes.h>

#include "base/strmap.h"

struct lineage {
	const struct revision *rev;
	uint64_t date;
	struct buf input, output;
	struct strmap on_branch, descendants, orphans; /* sets of commits */
};

/* It follows the last revision that is no younger. A new branch starts after all such. */
static uint64_t count_in_shallow_clone(const struct store_tags *tags, const char *branch,
				       const struct revision *rev, uint64_t date)
{
	uint64_t before = 0;
	bool is_newest = true, any = false;

	vec_for_each(tag, &tags->list) {
		if (tag->abandoned || (branch && strcmp(tag->tested.branch, branch) != 0))
			continue;
		if (is_same_commit(tag->tested.commit, rev->commit))
			return tag->tested.count;
		any = true;
		if (tag->committed > date)
			is_newest = false;
		else
			before = MAX(before, tag->tested.count);
	}
	if (!any && branch)
		return count_in_shallow_clone(tags, NULL, rev, date);
	return is_newest || !branch ? before + 1 : before;
}

/* Adds to @set what rev-list prints for the revisions in l->input. Unknown ones are left out. */
static struct error *list_commits(struct lineage *l, const char *const *args, struct strmap *set)
{
	struct str rest, id;

	buf_clear(&l->output);
	TRY(buf_error(&l->input) ?:
				   git_run(&(struct git){ 0 }, args, buf_str(&l->input), &l->output));
	for (rest = buf_str(&l->output); str_line(&rest, &id);)
		if (!strmap_intern(set, id, NULL))
			return error_nomem();
	return NULL;
}

#define REV_LIST(...) GIT_ARGS("rev-list", "--ignore-missing", "--stdin", __VA_ARGS__)

/* Is it stored as on the branch, which does not have it? Of a short ID nothing can be said. */
static bool is_astray(const struct lineage *l, const struct store_tag *tag)
{
	return !tag->abandoned && !strcmp(tag->tested.branch, l->rev->branch) &&
	       strlen(tag->tested.commit) == strlen(l->rev->commit) &&
	       !strmap_find(&l->on_branch, str_from(tag->tested.commit));
}

static bool list_astray(struct lineage *l, const struct store_tags *tags)
{
	buf_clear(&l->input);
	vec_for_each(tag, &tags->list)
		if (is_astray(l, tag))
			buf_printf(&l->input, "%s\n", tag->tested.commit);
	return l->input.len || l->input.failed;
}

/* Of two revisions that cannot both be on the branch, the older; or NULL. */
static const char *left_behind(const struct lineage *l, const struct store_tag *tag)
{
	struct str commit = str_from(tag->tested.commit);

	if (strmap_find(&l->orphans, commit))
		return commit.ptr;
	if (strmap_find(&l->descendants, commit))
		return NULL;
	if ((tag->committed ? tag->committed : tag->stored) <= l->date)
		return commit.ptr;

	/* A job for the old tip may end after that for the new. A descendant would count more. */
	return tag->committed && tag->tested.count <= l->rev->count ? l->rev->commit : NULL;
}

/* A job may check out an older commit under the branch's name. Only a reset takes commits back. */
static bool was_reset(struct lineage *l)
{
	char *ref = str_printf("refs/heads/%s", l->rev->branch);

	buf_clear(&l->output);
	if (ref)
		error_free(git_line(&(struct git){ 0 },
				    GIT_ARGS("log", "-g", "-1", "--format=%gs", ref, "--"),
				    &l->output));
	free(ref);
	return str_starts(buf_str(&l->output), "reset: ");
}

static struct error *find_abandoned(struct lineage *l, const struct store_tags *tags,
				    struct buf *trailers)
{
	if (!list_astray(l, tags))
		return NULL;
	buf_clear(&l->input);
	buf_printf(&l->input, "%s\nrefs/heads/%s\n", l->rev->commit, l->rev->branch);
	TRY(list_commits(l, REV_LIST("--"), &l->on_branch));
	if (!list_astray(l, tags))
		return NULL;
	if (was_reset(l))
		TRY(list_commits(l, REV_LIST("--not", "--all", "--"), &l->orphans));
	TRY(list_commits(l, REV_LIST("--ancestry-path", "--not", l->rev->commit, "--"),
			 &l->descendants));
	vec_for_each(tag, &tags->list)
		if (is_astray(l, tag) && left_behind(l, tag))
			buf_printf(trailers, ABANDONED_KEY "%s\n", left_behind(l, tag));
	return NULL;
}

struct error *lineage_settle(const struct tested *t, const struct store_tags *tags,
			     struct revision *rev, struct buf *trailers)
{
	struct lineage l = { .rev = rev, .date = t->date };
	struct error *err = NULL;

	if (!t->date || strcmp(rev->commit, t->project.commit) != 0)
		return NULL;
	buf_printf(trailers, COMMITTED_KEY "%" PRIu64 "\n", t->date);
	if (t->shallow && !rev->count)
		rev->count = count_in_shallow_clone(tags, rev->branch, rev, t->date);
	if (!t->shallow && strcmp(rev->branch, NO_BRANCH) != 0)
		err = find_abandoned(&l, tags, trailers);
	buf_release(&l.input);
	buf_release(&l.output);
	strmap_release(&l.on_branch);
	strmap_release(&l.descendants);
	strmap_release(&l.orphans);
	return err ? err : buf_error(trailers);
}
