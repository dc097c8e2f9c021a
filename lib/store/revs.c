#include "store/revs.h"

#include "base/number.h"
#include "base/strmap.h"

/* Which tags are meant. What is NULL matches any. */
struct query {
	const char *branch, *commit, *count;
};

struct error *store_open(struct store *s, const char *path)
{
	s->tags = (struct store_tags){ 0 };
	TRY(repo_open(&s->repo, path));
	return tags_load_sorted(&s->repo, &s->tags);
}

void store_close(struct store *s)
{
	tags_release(&s->tags);
	repo_close(&s->repo);
}

/* As the store spells it. NULL only if @branch is, or when memory runs out. */
static const char *spelt(struct store *s, const char *branch)
{
	return branch ? branch_spell(&s->tags.arena, str_from(branch)) : NULL;
}

static bool matches(const struct store_tag *tag, struct query q)
{
	uint64_t count;

	if (q.branch && strcmp(tag->tested.branch, q.branch) != 0)
		return false;
	if (q.commit)
		return is_commit_id(str_from(q.commit), ABBREVIATION_MIN) &&
		       is_same_commit(tag->tested.commit, q.commit);
	return !tag->abandoned &&
	       (!q.count || (parse_u64(str_from(q.count), &count) && count == tag->tested.count));
}

static bool same_commit(const struct store_tag *a, const struct store_tag *b)
{
	return !strcmp(a->tested.commit, b->tested.commit);
}

static const struct store_tag *last_match(const struct store *s, struct query q)
{
	for (size_t i = s->tags.list.len; i--;)
		if (matches(&s->tags.list.items[i], q))
			return &s->tags.list.items[i];
	return NULL;
}

/* Like last_match(), where a commit or a count must mean one commit. */
static struct error *find_one(const struct store *s, struct query q, const struct store_tag **out)
{
	*out = last_match(s, q);
	if (!*out || (!q.commit && !q.count))
		return NULL;
	vec_for_each(tag, &s->tags.list)
		if (matches(tag, q) && !same_commit(tag, *out))
			return error_new("%s: '%s' could be %s or %s; give more of the commit",
					 s->repo.path, q.commit ? q.commit : q.count, tag->name,
					 (*out)->name);
	return NULL;
}

static struct error *not_found(const struct store *s, const char *what)
{
	if (!s->tags.list.len)
		return error_new("%s: nothing is stored there; see presult store", s->repo.path);
	return error_new("%s: no results for '%s'; git tag lists what is stored, such as %s",
			 s->repo.path, what, vec_last(&s->tags.list).name);
}

static struct error *add_by_name(struct store *s, const char *rev, tag_list *found)
{
	vec_for_each(tag, &s->tags.list)
		if ((!strcmp(tag->name, rev) || str_is(tag_stem(tag), rev)) &&
		    !vec_push(found, *tag))
			return error_nomem();
	return NULL;
}

/* All that was stored for the commit of @chosen: on @branch, or on any if that is NULL. */
static struct error *add_revision(const struct store *s, const struct store_tag *chosen,
				  const char *branch, tag_list *found)
{
	vec_for_each(tag, &s->tags.list)
		if (same_commit(tag, chosen) && (!branch || !strcmp(tag->tested.branch, branch)) &&
		    !vec_push(found, *tag))
			return error_nomem();
	return NULL;
}

static void mention_newer(const struct store *s, const struct store_tag *chosen,
			  const struct diag *diag)
{
	const struct store_tag *newest = chosen;

	vec_for_each(tag, &s->tags.list)
		if (!strcmp(tag->tested.branch, chosen->tested.branch) && tag->age < newest->age &&
		    !tag->abandoned)
			newest = tag;
	if (!same_commit(newest, chosen))
		diag_say(diag, "%s: taking %s, the highest commit count; %s was stored later",
			 s->repo.path, chosen->name, newest->name);
}

static struct error *add_by_query(struct store *s, struct query q, const struct diag *diag,
				  tag_list *found)
{
	const struct store_tag *chosen;

	TRY(find_one(s, q, &chosen));
	if (!chosen)
		return NULL;
	if (q.branch)
		mention_newer(s, chosen, diag);
	return add_revision(s, chosen, q.branch, found);
}

static struct error *add_other_tag(struct store *s, const char *rev, tag_list *found)
{
	struct arena *arena = &s->tags.arena;
	const char *ref = arena_printf(arena, LOCAL_TAGS "%s^{tree}", rev);
	struct store_tag tag = { .name = arena_str(arena, str_from(rev)).ptr };

	TRY(ref && tag.name ? repo_lookup(&s->repo, ref, arena, &tag.tree) : error_nomem());
	return !tag.tree || vec_push(found, tag) ? NULL : error_nomem();
}

/* Such as HEAD~2 or v1.0, when we stand in the project that was tested. */
static struct error *add_by_project(struct store *s, const char *rev, tag_list *found)
{
	const char *commit;

	TRY(project_lookup(rev, &s->tags.arena, &commit));
	return commit ? add_by_query(s, (struct query){ .commit = commit }, NULL, found) : NULL;
}

struct error *revs_find(struct store *s, const char *rev, const struct diag *diag, tag_list *found)
{
	const struct query queries[] = {
		{ .branch = spelt(s, rev) },
		{ .count = rev },
		{ .commit = rev },
	};

	if (!*rev)
		return error_new("%s: name a branch, a commit, a count or a tag after the \"::\"",
				 s->repo.path);
	TRY(queries[0].branch ? add_by_name(s, rev, found) : error_nomem());

	/* HEAD is the project's, not a branch of the store. */
	for (size_t i = !strcmp(rev, "HEAD"); !found->len && i < ARRAY_SIZE(queries); i++)
		TRY(add_by_query(s, queries[i], diag, found));
	if (!found->len)
		TRY(add_other_tag(s, rev, found));
	if (!found->len)
		TRY(add_by_project(s, rev, found));
	return found->len ? NULL : not_found(s, rev);
}

const char *revs_default_branch(const struct store *s)
{
	const struct store_tag *tag = last_match(s, (struct query){ .branch = "master" });

	if (!tag)
		tag = last_match(s, (struct query){ .branch = "main" });
	if (!tag)
		tag = last_match(s, (struct query){ 0 });
	return tag ? tag->tested.branch : "master";
}

/* A commit or a count that is not on the default branch is sought on the others. */
static struct error *require(const struct store *s, struct query q, const struct store_tag **out)
{
	struct query usual = { q.branch ? q.branch : revs_default_branch(s), q.commit, q.count };

	TRY(find_one(s, usual, out));
	if (!*out)
		TRY(find_one(s, q, out));
	if (*out)
		return NULL;
	return not_found(s, q.commit ? q.commit : q.count ? q.count : usual.branch);
}

/* The last revision on @branch whose count does not exceed that of @tag, and that is not @tag's. */
static struct error *preceding(const struct store *s, const char *branch,
			       const struct store_tag *tag, const struct store_tag **out)
{
	bool own_branch = !strcmp(branch, tag->tested.branch);

	*out = NULL;
	vec_for_each(other, &s->tags.list)
		if (!strcmp(other->tested.branch, branch) && !other->abandoned &&
		    (own_branch ? other < tag && !same_commit(other, tag) :
				  other->tested.count <= tag->tested.count))
			*out = other;
	if (*out)
		return NULL;
	return error_new("%s: nothing on '%s' comes before %s; name the base with --commit and the "
			 "target with --commit2",
			 s->repo.path, branch, tag->name);
}

/*
 * Of two revisions the first is the base, and one that is named alone is the target.
 * Between two branches the main one is the base, whichever flag names it.
 */
static struct error *choose(struct store *s, const struct revs_request *request,
			    const struct store_tag **base, const struct store_tag **target)
{
	struct query first = { spelt(s, request->branch), request->commit, request->count };
	struct query second = { spelt(s, request->branch2), request->commit2, request->count2 };
	bool has_first = first.commit || first.count, has_second = second.commit || second.count;

	if (!has_second && (!second.branch || !strcmp(second.branch, revs_default_branch(s)))) {
		TRY(require(s, first, target));
		return preceding(s, second.branch ? second.branch : (*target)->tested.branch,
				 *target, base);
	}
	if (!second.branch)
		second.branch = first.branch;
	TRY(require(s, second, target));
	if (has_first || request->branch2) {
		TRY(require(s, first, base));
		if (has_first || strcmp((*base)->tested.branch, (*target)->tested.branch) != 0)
			return NULL;
	}
	return preceding(s, (*target)->tested.branch, *target, base);
}

struct error *revs_choose(struct store *s, const struct revs_request *request, tag_list *base,
			  tag_list *target)
{
	const struct query only = { spelt(s, request->branch), request->commit, request->count };
	const struct store_tag *base_tag, *target_tag;

	if (base) {
		TRY(choose(s, request, &base_tag, &target_tag));
		TRY(add_revision(s, base_tag, base_tag->tested.branch, base));
	} else {
		TRY(require(s, only, &target_tag));
	}
	return add_revision(s, target_tag, target_tag->tested.branch, target);
}

/* Gives each revision of @range its distance from the end, as the index of its commit. */
static struct error *rank_revisions(const struct store *s, struct revs_range range,
				    struct strmap *ranks)
{
	for (size_t i = s->tags.list.len; i--;) {
		const struct store_tag *tag = &s->tags.list.items[i];
		bool is_end = same_commit(tag, range.last) ||
			      (range.first && same_commit(tag, range.first));

		if (strcmp(tag->tested.branch, range.last->tested.branch) != 0 ||
		    (!strmap_len(ranks) && !same_commit(tag, range.last)) ||
		    (tag->abandoned && !is_end))
			continue;
		if (!strmap_intern(ranks, str_from(tag->tested.commit), NULL))
			return error_nomem();
		if (range.first && same_commit(tag, range.first))
			return NULL;
	}
	if (range.first)
		strmap_clear(ranks);
	return NULL;
}

static int compare_ranks(const void *left, const void *right, void *ranks)
{
	const struct store_tag *a = left, *b = right;
	uint32_t rank_a = strmap_find(ranks, str_from(a->tested.commit))->index;
	uint32_t rank_b = strmap_find(ranks, str_from(b->tested.commit))->index;

	return rank_a != rank_b ? COMPARE(rank_b, rank_a) : COMPARE(b->age, a->age);
}

struct error *revs_list(const struct store *s, struct revs_range range, tag_list *found)
{
	struct strmap ranks = { 0 };
	struct error *err = rank_revisions(s, range, &ranks);

	for (size_t i = 0; !err && i < s->tags.list.len; i++) {
		const struct store_tag *tag = &s->tags.list.items[i];
		const struct strmap_entry *rank = strmap_find(&ranks, str_from(tag->tested.commit));

		if (rank && !strcmp(tag->tested.branch, range.last->tested.branch) &&
		    rank->index >= range.without_last &&
		    rank->index - range.without_last < range.most && !vec_push(found, *tag))
			err = error_nomem();
	}
	if (found->len)
		qsort_r(found->items, found->len, sizeof(*found->items), compare_ranks, &ranks);
	strmap_release(&ranks);
	return err;
}
