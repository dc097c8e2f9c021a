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

/* The results of a change that is not committed would become HEAD's baseline. */
static struct error *check_unmodified(struct tested *t)
{
	const struct git git = { .env = GIT_ARGS("GIT_OPTIONAL_LOCKS=0") };
	struct buf changes = { 0 };
	struct error *err =
		git_line(&git, GIT_ARGS("status", "--porcelain", "--untracked-files=no"), &changes);
	struct str rest = buf_str(&changes), line, state;

	if (!err && str_line(&rest, &line) && str_word(&line, &state))
		err = error_new(
			"%.*s differs from HEAD, so these are not the results of %.12s; commit "
			"the change, or give --commit HEAD if it does not bear on them",
			STR_ARG(str_trim(line)), t->project.commit);
	buf_release(&changes);
	return err;
}

/* A shallow clone would count only the commits that it has, so the count is left at 0. */
static struct error *ask_count(struct tested *t)
{
	const char *commit = t->project.commit, *answer;

	TRY(ask(t, GIT_ARGS("log", "-1", "--no-show-signature", "--format=%ct", commit, "--"),
		&answer));
	parse_u64(str_from(answer), &t->date);
	TRY(ask(t, GIT_ARGS("rev-parse", "--is-shallow-repository"), &answer));
	t->shallow = !strcmp(answer, "true");
	if (t->shallow)
		return NULL;
	TRY(ask(t, GIT_ARGS("rev-list", "--count", commit, "--"), &answer));
	parse_u64(str_from(answer), &t->project.count);
	return NULL;
}

static struct error *ask_project(struct tested *t)
{
	const char *rev = t->commit ? t->commit : "HEAD";
	struct revision *found = &t->project;
	struct error *err = project_lookup(rev, &t->arena, &found->commit);

	/* An ID needs no repository. */
	if (err && !(t->count && is_commit_id(str_from(rev), ABBREVIATION_MIN)))
		return err;
	error_free(err);
	if (found->commit) {
		TRY(t->commit ? NULL : check_unmodified(t));
		TRY(ask_count(t));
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
	char *commit = arena_copy(&t->arena, rev->commit, strlen(rev->commit));

	rev->branch = branch_spell(&t->arena, str_from(rev->branch));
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
