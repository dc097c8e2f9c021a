#include "store/tested.h"

#include <ctype.h>

#include "base/number.h"

static struct error *ask(struct tested *t, const char *const *args, const char **answer)
{
	struct buf line = { 0 };
	struct error *err = git_line(&(struct git){ 0 }, args, &line);

	*answer = arena_str(&t->arena, buf_str(&line)).ptr;
	buf_release(&line);
	return err || *answer ? err : error_nomem();
}

/* The branch that @rev names, if it does; else the one that is checked out, or "HEAD". */
static struct error *ask_branch(struct tested *t, const char *rev, const char **branch)
{
	struct str name, remote;

	TRY(ask(t,
		GIT_ARGS("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev),
		branch));
	name = str_from(*branch);
	if (str_eat(&name, "refs/heads/") ||
	    (str_eat(&name, "refs/remotes/") && str_split(&name, '/', &remote) && name.len)) {
		*branch = name.ptr;
		return NULL;
	}
	return strcmp(rev, "HEAD") ? ask_branch(t, "HEAD", branch) : NULL;
}

static struct error *ask_project(struct tested *t)
{
	const char *rev = t->commit ? t->commit : "HEAD", *count;
	const char *peeled = arena_printf(&t->arena, "%s^{commit}", rev);
	struct revision *found = &t->project;

	if (!peeled)
		return error_nomem();
	error_free(repo_lookup(&(struct repo){ 0 }, peeled, &t->arena, &found->commit));
	if (found->commit) {
		TRY(ask(t, GIT_ARGS("rev-list", "--count", found->commit, "--"), &count));
		parse_u64(str_from(count), &found->count);
		return ask_branch(t, rev, &found->branch);
	}
	if (!t->commit)
		return error_new(
			"the results do not say which commit was tested, and the current "
			"directory has no HEAD; store from the project's repository, or give --commit");
	if (!is_commit_id(str_from(rev), ABBREVIATION_MIN))
		return error_new(
			"--commit: the current directory's repository has no '%s'; give the "
			"commit's ID",
			rev);
	found->commit = rev;
	return NULL;
}

static struct error *spell(struct tested *t, struct revision *rev)
{
	struct buf branch = { 0 };
	char *commit = arena_copy(&t->arena, rev->commit, strlen(rev->commit));

	branch_spell(&branch, str_from(rev->branch));
	rev->branch = branch.failed ? NULL : arena_str(&t->arena, buf_str(&branch)).ptr;
	buf_release(&branch);
	if (!commit || !rev->branch)
		return error_nomem();
	for (rev->commit = commit; *commit; commit++)
		*commit = (char)tolower((uint8_t)*commit);
	return NULL;
}

struct error *tested_settle(struct tested *t, struct revision *own, const struct diag *diag)
{
	if (t->commit || !own->commit) {
		if (!t->project.commit)
			TRY(ask_project(t));
		if (t->project.count || !own->commit ||
		    !is_same_commit(own->commit, t->project.commit))
			own->count = t->project.count;
		own->commit = t->project.commit;
		if (t->project.branch)
			own->branch = t->project.branch;
	}
	if (!is_commit_id(str_from(own->commit), ABBREVIATION_MIN))
		return error_new(
			"the results say that '%s' was tested, which is not a commit's ID; "
			"give --commit",
			own->commit);
	if (t->count && !parse_u64(str_from(t->count), &own->count))
		return error_new("--commit-number: '%s' is not a number", t->count);
	if (t->branch)
		own->branch = t->branch;
	TRY(spell(t, own));
	if (!t->branch && !t->remarked && !strcmp(own->branch, NO_BRANCH)) {
		diag_say(diag, "no branch is known, so the results go to '" NO_BRANCH
			       "'; --branch names one");
		t->remarked = true;
	}
	return NULL;
}

void tested_release(struct tested *t)
{
	arena_release(&t->arena);
}
