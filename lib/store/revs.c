#include "store/revs.h"

#include "base/number.h"

/* Which tags are meant. What is NULL matches any. */
struct query {
	const char *branch, *commit, *count;
};

struct tag_index {
	struct repo *repo;
	struct store_tags tags; /* sorted */
};

static struct error *index_load(struct tag_index *index)
{
	TRY(tags_load(index->repo, LOCAL_TAGS, &index->tags));
	return tags_sort(index->repo, &index->tags);
}

/* As the store spells it. NULL only if @branch is, or when memory runs out. */
static const char *spelt(struct tag_index *index, const char *branch)
{
	struct buf name = { 0 };

	if (!branch)
		return NULL;
	branch_spell(&name, str_from(branch));
	branch = name.failed ? NULL : arena_str(&index->tags.arena, buf_str(&name)).ptr;
	buf_release(&name);
	return branch;
}

static bool matches(const struct store_tag *tag, struct query q)
{
	uint64_t count;

	if (q.branch && strcmp(tag->tested.branch, q.branch) != 0)
		return false;
	if (q.commit)
		return is_commit_id(str_from(q.commit), ABBREVIATION_MIN) &&
		       is_same_commit(tag->tested.commit, q.commit);
	return !q.count || (parse_u64(str_from(q.count), &count) && count == tag->tested.count);
}

static bool same_commit(const struct store_tag *a, const struct store_tag *b)
{
	return !strcmp(a->tested.commit, b->tested.commit);
}

static const struct store_tag *last_match(const struct tag_index *index, struct query q)
{
	for (size_t i = index->tags.list.len; i--;)
		if (matches(&index->tags.list.items[i], q))
			return &index->tags.list.items[i];
	return NULL;
}

/* Like last_match(), where a commit or a count must mean one commit. */
static struct error *find_one(const struct tag_index *index, struct query q,
			      const struct store_tag **out)
{
	*out = last_match(index, q);
	if (!*out || (!q.commit && !q.count))
		return NULL;
	vec_for_each(tag, &index->tags.list)
		if (matches(tag, q) && !same_commit(tag, *out))
			return error_new("%s: '%s' could be %s or %s; give more of the commit",
					 index->repo->path, q.commit ? q.commit : q.count,
					 tag->name, (*out)->name);
	return NULL;
}

static struct error *check_not_empty(const struct tag_index *index)
{
	if (index->tags.list.len)
		return NULL;
	return error_new("%s: nothing is stored there; see presult store", index->repo->path);
}

static struct error *not_found(const struct tag_index *index, const char *what)
{
	return error_new("%s: no results for '%s'; git tag lists what is stored, such as %s",
			 index->repo->path, what, vec_last(&index->tags.list).name);
}

static struct error *add_found(struct store_tags *found, const char *name, const char *target)
{
	struct store_tag tag = { .name = arena_str(&found->arena, str_from(name)).ptr,
				 .target = arena_str(&found->arena, str_from(target)).ptr };

	return tag.name && tag.target && vec_push(&found->list, tag) ? NULL : error_nomem();
}

static struct error *add_by_name(struct tag_index *index, const char *rev, struct store_tags *found)
{
	vec_for_each(tag, &index->tags.list)
		if (!strcmp(tag->name, rev) ||
		    str_is(str_span(tag->name, strrchr(tag->name, '/')), rev))
			TRY(add_found(found, tag->name, tag->target));
	return NULL;
}

static void mention_newer(const struct tag_index *index, const struct store_tag *chosen,
			  const struct diag *diag)
{
	const struct store_tag *newest = chosen;

	vec_for_each(tag, &index->tags.list)
		if (!strcmp(tag->tested.branch, chosen->tested.branch) && tag->age < newest->age)
			newest = tag;
	if (!same_commit(newest, chosen))
		diag_say(diag, "%s: taking %s, the highest commit count; %s was stored later",
			 index->repo->path, chosen->name, newest->name);
}

static struct error *add_by_query(struct tag_index *index, struct query q, const struct diag *diag,
				  struct store_tags *found)
{
	const struct store_tag *chosen;

	TRY(find_one(index, q, &chosen));
	if (!chosen)
		return NULL;
	if (q.branch)
		mention_newer(index, chosen, diag);
	vec_for_each(tag, &index->tags.list)
		if (same_commit(tag, chosen) && (!q.branch || matches(tag, q)))
			TRY(add_found(found, tag->name, tag->target));
	return NULL;
}

static struct error *add_other_tag(struct tag_index *index, const char *rev,
				   struct store_tags *found)
{
	const char *ref = arena_printf(&found->arena, LOCAL_TAGS "%s^{commit}", rev), *target;

	if (!ref)
		return error_nomem();
	TRY(repo_lookup(index->repo, ref, &found->arena, &target));
	return target ? add_found(found, rev, target) : NULL;
}

/* Such as HEAD~2 or v1.0, when we stand in the project that was tested. */
static struct error *add_by_project(struct tag_index *index, const char *rev,
				    struct store_tags *found)
{
	const char *peeled = arena_printf(&found->arena, "%s^{commit}", rev), *commit = NULL;

	if (!peeled)
		return error_nomem();
	error_free(repo_lookup(&(struct repo){ 0 }, peeled, &found->arena, &commit));
	return commit ? add_by_query(index, (struct query){ .commit = commit }, NULL, found) : NULL;
}

static struct error *find_rev(struct tag_index *index, const char *rev, const struct diag *diag,
			      struct store_tags *found)
{
	const struct query queries[] = {
		{ .branch = spelt(index, rev) },
		{ .count = rev },
		{ .commit = rev },
	};

	if (!queries[0].branch)
		return error_nomem();
	TRY(add_by_name(index, rev, found));

	/* HEAD is the project's, not a branch of the store. */
	for (size_t i = !strcmp(rev, "HEAD"); !found->list.len && i < ARRAY_SIZE(queries); i++)
		TRY(add_by_query(index, queries[i], diag, found));
	if (!found->list.len)
		TRY(add_other_tag(index, rev, found));
	if (!found->list.len)
		TRY(add_by_project(index, rev, found));
	if (found->list.len)
		return NULL;
	TRY(check_not_empty(index));
	return not_found(index, rev);
}

struct error *revs_find(struct repo *repo, const char *rev, const struct diag *diag,
			struct store_tags *found)
{
	struct tag_index index = { .repo = repo };
	struct error *err;

	if (!*rev)
		return error_new("%s: name a branch, a commit, a count or a tag after the \"::\"",
				 repo->path);
	err = index_load(&index);
	if (!err)
		err = find_rev(&index, rev, diag, found);
	tags_release(&index.tags);
	return err;
}

/* "master", as for resulttool; failing that "main", or the branch of the last tag. */
static const char *default_branch(const struct tag_index *index)
{
	const struct store_tag *tag = last_match(index, (struct query){ .branch = "master" });

	if (!tag)
		tag = last_match(index, (struct query){ .branch = "main" });
	if (!tag)
		tag = last_match(index, (struct query){ 0 });
	return tag ? tag->tested.branch : "master";
}

/* A commit or a count that is not on the default branch is sought on the others. */
static struct error *require(const struct tag_index *index, struct query q,
			     const struct store_tag **out)
{
	struct query usual = { q.branch ? q.branch : default_branch(index), q.commit, q.count };

	TRY(find_one(index, usual, out));
	if (!*out)
		TRY(find_one(index, q, out));
	if (*out)
		return NULL;
	return not_found(index, q.commit ? q.commit : q.count ? q.count : usual.branch);
}

/* The last revision on @branch whose count does not exceed that of @tag, and that is not @tag's. */
static struct error *preceding(const struct tag_index *index, const char *branch,
			       const struct store_tag *tag, const struct store_tag **out)
{
	bool own_branch = !strcmp(branch, tag->tested.branch);

	*out = NULL;
	vec_for_each(other, &index->tags.list)
		if (!strcmp(other->tested.branch, branch) &&
		    (own_branch ? other < tag && !same_commit(other, tag) :
				  other->tested.count <= tag->tested.count))
			*out = other;
	if (*out)
		return NULL;
	return error_new("%s: nothing on '%s' comes before %s; name the base with --commit and the "
			 "target with --commit2",
			 index->repo->path, branch, tag->name);
}

/*
 * Of two revisions the first is the base, and one that is named alone is the target.
 * Between two branches the main one is the base, whichever flag names it.
 */
static struct error *choose(struct tag_index *index, const struct revs_request *request,
			    const struct store_tag **base, const struct store_tag **target)
{
	struct query first = { spelt(index, request->branch), request->commit, request->count };
	struct query second = { spelt(index, request->branch2), request->commit2, request->count2 };
	bool has_first = first.commit || first.count, has_second = second.commit || second.count;

	if (!has_second && (!second.branch || !strcmp(second.branch, default_branch(index)))) {
		TRY(require(index, first, target));
		return preceding(index, second.branch ? second.branch : (*target)->tested.branch,
				 *target, base);
	}
	if (!second.branch)
		second.branch = first.branch;
	TRY(require(index, second, target));
	if (has_first || request->branch2) {
		TRY(require(index, first, base));
		if (has_first || strcmp((*base)->tested.branch, (*target)->tested.branch) != 0)
			return NULL;
	}
	return preceding(index, (*target)->tested.branch, *target, base);
}

static struct error *spell_source(const char *repo, const struct store_tag *tag, char **source)
{
	*source =
		str_printf("%s::%.*s", repo, (int)(strrchr(tag->name, '/') - tag->name), tag->name);
	return *source ? NULL : error_nomem();
}

/* Finds the target, and the base too unless @base is NULL. */
static struct error *resolve(struct tag_index *index, const struct revs_request *request,
			     char **base, char **target)
{
	const struct store_tag *base_tag, *target_tag;

	TRY(index_load(index));
	TRY(check_not_empty(index));
	if (base) {
		TRY(choose(index, request, &base_tag, &target_tag));
		TRY(spell_source(index->repo->path, base_tag, base));
	} else {
		struct query only = { spelt(index, request->branch), request->commit,
				      request->count };

		TRY(require(index, only, &target_tag));
	}
	return spell_source(index->repo->path, target_tag, target);
}

struct error *revs_resolve(const char *path, const struct revs_request *request, char **base,
			   char **target)
{
	struct repo repo;
	struct tag_index index = { .repo = &repo };
	struct error *err = repo_open(&repo, path);

	if (!err)
		err = resolve(&index, request, base, target);
	tags_release(&index.tags);
	repo_close(&repo);
	return err;
}
