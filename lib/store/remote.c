#include "store/remote.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "store/commit.h"

#define REMOTE "origin"

/* What the remote had at the last fetch, apart from the refs that are the user's. */
#define REMOTE_HEADS "refs/presult/" REMOTE "/heads/"
#define REMOTE_TAGS "refs/presult/" REMOTE "/tags/"

enum {
	TRIES_MAX = 200,
	TRIES_IN_VAIN_MAX = 4, /* in a row, with nobody else getting through either */
	BACKOFF_USEC = 200000,
};

static struct error *fetch(struct store_writer *w)
{
	return store_transfer(w, GIT_ARGS("fetch", "-q", "--no-tags", "--prune", "--no-auto-gc",
					  "--no-write-fetch-head", "--refmap=", REMOTE,
					  "+refs/heads/*:" REMOTE_HEADS "*",
					  "+" LOCAL_TAGS "*:" REMOTE_TAGS "*"));
}

struct tag_sync {
	struct store_writer *w;
	struct store_tags local, remote;
	struct strmap by_name; /* the local tags as they were: each one's index */
	struct buf commands;
};

/* Will the results of @ours still have a tag once the remote's take their places? */
static bool has_other_name(const struct tag_sync *s, const struct store_tag *ours)
{
	vec_for_each(tag, &s->remote.list)
		if (!strcmp(tag->target, ours->target))
			return true;
	vec_for_each(tag, &s->local.list)
		if (tag != ours && !strcmp(tag->target, ours->target) &&
		    !tags_find(&s->remote, tag->name))
			return true;
	return false;
}

static struct error *renumber(struct tag_sync *s, struct store_tag ours)
{
	struct buf command = { 0 };
	struct store_tag copy = ours;
	struct error *err;

	copy.number = MAX(tags_next_number(&s->local, &ours.tested),
			  tags_next_number(&s->remote, &ours.tested));
	copy.name = tag_name(&s->local.arena, &ours.tested, copy.number);
	if (!copy.name || !vec_push(&s->local.list, copy))
		return error_nomem();

	/* In a transaction of its own, so that the results are never without a tag. */
	err = store_write_tag(s->w, &ours.tested, copy.number, ours.target, &command);
	if (!err)
		err = store_update_refs(s->w, buf_str(&command));
	if (!err)
		diag_say(s->w->diag, "%s: " REMOTE " has another %s, so ours is now %s",
			 s->w->repo.path, ours.name, copy.name);
	buf_release(&command);
	return err;
}

static struct error *adopt(struct tag_sync *s, const struct store_tag *theirs)
{
	const struct strmap_entry *entry = strmap_find(&s->by_name, str_from(theirs->name));
	const struct store_tag *ours = entry ? &s->local.list.items[entry->number] : NULL;

	if (ours && !strcmp(ours->id, theirs->id))
		return NULL;
	buf_printf(&s->commands, "update " LOCAL_TAGS "%s %s\n", theirs->name, theirs->id);
	return ours && !has_other_name(s, ours) ? renumber(s, *ours) : NULL;
}

static struct error *adopt_all(struct tag_sync *s, const char *branch)
{
	TRY(tags_load(&s->w->repo, LOCAL_TAGS, &s->local));
	TRY(tags_load(&s->w->repo, REMOTE_TAGS, &s->remote));
	for (size_t i = 0; i < s->local.list.len; i++) {
		struct strmap_entry *entry =
			strmap_intern(&s->by_name, str_from(s->local.list.items[i].name), NULL);

		if (!entry)
			return error_nomem();
		entry->number = i;
	}
	vec_for_each(theirs, &s->remote.list)
		if (!strcmp(theirs->tested.branch, branch))
			TRY(adopt(s, theirs));
	TRY(buf_error(&s->commands));
	return s->commands.len ? store_update_refs(s->w, buf_str(&s->commands)) : NULL;
}

static struct error *pull_tags(struct store_writer *w, const char *branch)
{
	struct tag_sync s = { .w = w };
	struct error *err = adopt_all(&s, branch);

	tags_release(&s.local);
	tags_release(&s.remote);
	strmap_release(&s.by_name);
	buf_release(&s.commands);
	return err;
}

static struct error *contains(struct store_writer *w, const char *head, const char *commit,
			      bool *yes)
{
	return git_ask(&w->repo.git, GIT_ARGS("merge-base", "--is-ancestor", commit, head), NULL,
		       yes);
}

/* Has anybody committed by hand to @head, beyond what @other has? */
static struct error *has_own_work(struct store_writer *w, const char *head, const char *other,
				  bool *yes)
{
	const char *commit;

	TRY(store_git(w, GIT_ARGS("rev-list", "-1", BY_HAND, head, "--not", other, "--"), STR(""),
		      &commit));
	*yes = *commit;
	return NULL;
}

/* The tags hold the results, so the merge needs only the tree of the side that people changed. */
static struct error *join(struct store_writer *w, const char *branch, const char *ours,
			  const char *theirs, const char **merge)
{
	bool we_changed, they_changed;
	const char *tree;

	TRY(has_own_work(w, ours, theirs, &we_changed));
	TRY(has_own_work(w, theirs, ours, &they_changed));
	if (we_changed && they_changed)
		return error_new("%s: '%s' has commits by hand both here and on " REMOTE
				 "; merge them with git pull",
				 w->repo.path, branch);
	TRY(store_ref(w, they_changed ? theirs : ours, "^{tree}", &tree));
	return store_git(w,
			 GIT_ARGS("commit-tree", "--no-gpg-sign", "-p", theirs, "-p", ours, tree),
			 STR("Join results that were stored at the same time\n"), merge);
}

static struct error *pull_branch(struct store_writer *w, const char *branch)
{
	const char *ours, *theirs, *head;
	bool up_to_date = false, only_behind = true;

	TRY(store_ref(w, "refs/heads/", branch, &ours));
	TRY(store_ref(w, REMOTE_HEADS, branch, &theirs));
	if (ours && theirs) {
		TRY(contains(w, ours, theirs, &up_to_date));
		TRY(contains(w, theirs, ours, &only_behind));
	}
	if (!theirs || up_to_date)
		return NULL;
	head = theirs;
	if (!only_behind)
		TRY(join(w, branch, ours, theirs, &head));
	return store_move_branch(w, branch, ours, head, STR(""));
}

struct error *store_pull(struct store_writer *w, const char *branch)
{
	TRY(fetch(w));
	TRY(pull_tags(w, branch));
	return pull_branch(w, branch);
}

/* Pulls, and tells whether the remote's branch has moved since the last time. */
static struct error *catch_up(struct store_writer *w, const char *branch, bool *moved)
{
	const char *before, *after;

	TRY(store_ref(w, REMOTE_HEADS, branch, &before));
	TRY(store_pull(w, branch));
	TRY(store_ref(w, REMOTE_HEADS, branch, &after));
	*moved = !str_eq(str_from(before), str_from(after));
	return NULL;
}

struct error *store_push(struct store_writer *w, const char *branch)
{
	const char *head = arena_printf(&w->arena, "refs/heads/%s:refs/heads/%s", branch, branch);
	const char *tags =
		arena_printf(&w->arena, LOCAL_TAGS "%s/*:" LOCAL_TAGS "%s/*", branch, branch);
	struct random random = { clock_now() ^ (uint64_t)getpid() };

	if (!head || !tags)
		return error_nomem();
	for (unsigned tries = 1, in_vain = 0;; tries++) {
		struct error *err =
			store_transfer(w, GIT_ARGS("push", "-q", "--atomic", REMOTE, head, tags));
		bool moved;

		if (!err || tries == TRIES_MAX || in_vain == TRIES_IN_VAIN_MAX)
			return err;
		error_free(err);
		usleep((useconds_t)random_below(&random, (uint64_t)BACKOFF_USEC << in_vain));
		TRY(catch_up(w, branch, &moved));
		in_vain = moved ? 0 : in_vain + 1;
	}
}
