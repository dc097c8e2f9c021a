#include "fetch/clone.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/git.h"
#include "stream/record.h"

#define OUR_REF "refs/fetched"

/* A local repository is seldom set up to leave files out, but there we start the server. */
#define LOCAL_SERVER "git -c uploadpack.allowFilter=true upload-pack"

enum { SHA256_DIGITS = 64 };

/* It also undoes what in a user's own settings would change the files or run programs. */
static const char settings[] = "[core]\n"
			       "\tsparseCheckout = true\n"
			       "\tsparseCheckoutCone = false\n"
			       "\tautocrlf = false\n"
			       "\tfsmonitor = false\n"
			       "\thooksPath = /dev/null\n"
			       "[protocol]\n"
			       "\tversion = 2\n"
			       "[remote \"origin\"]\n"
			       "\tpromisor = true\n"
			       "\tpartialCloneFilter = blob:none\n"
			       "[fetch]\n"
			       "\tunpackLimit = 1\n"
			       "\twriteCommitGraph = false\n"
			       "\trecurseSubmodules = false\n"
			       "[http]\n"
			       "\tlowSpeedLimit = 1\n"
			       "\tlowSpeedTime = 120\n"
			       "[gc]\n"
			       "\tauto = 0\n"
			       "[maintenance]\n"
			       "\tauto = false\n";

struct clone {
	struct job *job;
	struct remote_ref *source;
	const char *dir, *dest;
	bool symlinks;
	const char *url, *server; /* settings for each git, so that no credential is stored */
	const char *env[4];
	struct git git;
	struct buf text, objects;
};

/* The arguments of a git that may have to turn to the remote. */
#define REMOTE_ARGS(c, ...) GIT_ARGS("-c", (c)->url, "-c", (c)->server, __VA_ARGS__)

static const char *inside(struct clone *c, const char *name)
{
	return job_printf(c->job, "%s/%s", c->dir, name);
}

static struct error *write_text(struct clone *c, const char *name)
{
	TRY(buf_error(&c->text));
	TRY(dir_make_parents(inside(c, name), 0777));
	return file_replace(inside(c, name), buf_str(&c->text), 0644);
}

static struct error *create(struct clone *c)
{
	const char *fresh = job_printf(c->job, "%s/new.git", c->job->scratch);
	const char *config = job_printf(c->job, "%s/config", fresh);
	bool sha256 = strlen(c->source->commit) == SHA256_DIGITS;

	TRY(git_run(&(struct git){ 0 },
		    GIT_ARGS("init", "--quiet", "--bare", "--template=",
			     sha256 ? "--object-format=sha256" : "--object-format=sha1", fresh),
		    STR(""), NULL));
	buf_clear(&c->text);
	TRY(file_read(config, MIB, &c->text));
	buf_puts(&c->text, settings);
	TRY(buf_error(&c->text) ?: file_replace(config, buf_str(&c->text), 0644));
	return rename(fresh, c->dir) ? error_os(errno, "%s", c->dir) : NULL;
}

static struct error *add_reference(struct clone *c, const char *dir)
{
	TRY(git_line(&(struct git){ .dir = dir },
		     GIT_ARGS("rev-parse", "--path-format=absolute", "--git-path", "objects"),
		     &c->objects));
	diag_say(c->job->diag, "borrowing objects from %s", dir);
	buf_printf(&c->text, "%s\n", buf_cstr(&c->objects));
	return NULL;
}

/* Leaves the lines of an `alternates` file in the text. */
static struct error *find_references(struct clone *c)
{
	struct str usual = recipe_get(&c->job->recipe, "references"), word;

	buf_clear(&c->text);
	if (c->job->options->reference)
		return error_remedy(add_reference(c, c->job->options->reference),
				    "--reference takes a git clone");
	while (str_word(&usual, &word)) {
		const char *dir = job_expand_home(c->job, word);

		if (dir_exists(dir))
			error_free(add_reference(c, dir));
	}
	return NULL;
}

/* On a terminal, git shows its own progress in place of ours. */
static struct git with_progress(struct clone *c)
{
	const struct diag *diag = c->job->diag;
	struct git git = c->git;

	git.chatty = diag && diag->progress;
	if (git.chatty)
		diag->progress(diag->ctx, NULL);
	return git;
}

static struct error *fetch(struct clone *c)
{
	struct git git = with_progress(c);

	TRY(git_run(&git,
		    REMOTE_ARGS(c, "fetch", git.chatty ? "--progress" : "--quiet", "--depth=1",
				"--no-tags", "--no-write-fetch-head", "--filter=blob:none",
				"origin", job_printf(c->job, "+%s:" OUR_REF, c->source->ref)),
		    STR(""), NULL));
	TRY(git_line(&c->git, REMOTE_ARGS(c, "rev-parse", (OUR_REF "^{commit}")), &c->text));
	c->source->commit = job_printf(c->job, "%s", buf_cstr(&c->text));
	return NULL;
}

/* git fetches the files that this needs and that no reference has, in one go. */
static struct error *check_out(struct clone *c)
{
	struct str paths = recipe_get(&c->job->recipe, "paths"), path;
	struct git git = with_progress(c);

	buf_clear(&c->text);
	while (str_word(&paths, &path))
		buf_printf(&c->text, "/%.*s\n", STR_ARG(path));
	if (!c->text.len)
		buf_puts(&c->text, "/*\n");
	TRY(write_text(c, "info/sparse-checkout"));
	return git_run(&git,
		       REMOTE_ARGS(c, "-c",
				   c->symlinks ? "core.symlinks=true" : "core.symlinks=false",
				   "read-tree", "-m", "-u", c->source->commit),
		       STR(""), NULL);
}

static struct error *list_needed_objects(struct clone *c)
{
	struct str entries, entry, mode, id;

	buf_clear(&c->objects);
	TRY(git_run(&c->git,
		    REMOTE_ARGS(c, "rev-list", "--objects", "--no-object-names",
				"--filter=blob:none", OUR_REF),
		    STR(""), &c->objects));
	buf_clear(&c->text);
	TRY(git_run(&c->git, GIT_ARGS("ls-files", "-t", "--stage", "-z"), STR(""), &c->text));
	entries = buf_str(&c->text);
	while (list_next(&entries, &entry))
		if (str_eat(&entry, "H ") && str_word(&entry, &mode) && str_word(&entry, &id) &&
		    !str_is(mode, "160000"))
			buf_printf(&c->objects, "%.*s\n", STR_ARG(id));
	return buf_error(&c->objects);
}

/* One pack of our own replaces both what was borrowed and what older commits left. */
static struct error *compact(struct clone *c)
{
	const char *pack;

	TRY(list_needed_objects(c));
	buf_clear(&c->text);
	TRY(git_run(&c->git,
		    REMOTE_ARGS(c, "-c", "pack.packSizeLimit=0", "pack-objects", "--quiet",
				"--window=0", inside(c, "objects/pack/pack")),
		    buf_str(&c->objects), &c->text));
	pack = job_printf(c->job, "pack-%.*s.", STR_ARG(str_trim(buf_str(&c->text))));
	buf_clear(&c->text);
	TRY(write_text(c, job_printf(c->job, "objects/pack/%spromisor", pack)));
	return job_clear(c->job, inside(c, "objects/pack"), "", pack);
}

static struct error *attempt(struct clone *c, struct str alternates)
{
	/* We hold the job's lock, so git's own are those of a killed run. */
	const char *const stale[] = { inside(c, "shallow.lock"), inside(c, "config.lock"),
				      inside(c, OUR_REF ".lock"), c->dest,
				      job_printf(c->job, "%s/index", c->job->scratch) };
	const char *borrowing = inside(c, "objects/info/alternates");
	struct error *err;

	if (!dir_exists(c->dir))
		TRY(create(c));
	for (size_t i = 0; i < ARRAY_SIZE(stale); i++)
		TRY(dir_remove(stale[i]));
	TRY(dir_make(c->dest, 0777));
	TRY(file_replace(borrowing, alternates, 0644));
	err = fetch(c) ?: check_out(c) ?: compact(c);
	unlink(borrowing);
	return err;
}

static struct error *run(struct clone *c)
{
	bool was_there = dir_exists(c->dir);
	const char *alternates;
	struct error *err;

	TRY(find_references(c));
	alternates = job_printf(c->job, "%s", buf_cstr(&c->text));
	err = attempt(c, str_from(alternates));
	if (!err || (!was_there && !*alternates))
		return err;

	/* The remote has just answered, so a damaged clone or reference is the likely cause. */
	diag_error(c->job->diag, error_remedy(err, "trying once more with a new clone"));
	TRY(dir_remove(c->dir));
	return attempt(c, STR(""));
}

struct error *clone_checkout(struct job *job, struct remote_ref *source, const char *dest,
			     bool symlinks)
{
	bool is_local = *source->url == '/' || str_starts(str_from(source->url), "file://");
	struct clone c = {
		.job = job,
		.source = source,
		.dir = job_printf(job, "%s/clone.git", job->dir),
		.dest = dest,
		.symlinks = symlinks,
		.url = job_printf(job, "remote.origin.url=%s", source->url),
		.server = job_printf(job, "remote.origin.uploadpack=%s",
				     is_local ? LOCAL_SERVER : "git-upload-pack"),
		.env = { job_printf(job, "GIT_DIR=%s/clone.git", job->dir),
			 job_printf(job, "GIT_WORK_TREE=%s", dest),
			 job_printf(job, "GIT_INDEX_FILE=%s/index", job->scratch) },
		.git = { .dir = dest, .env = c.env },
	};
	struct error *err = job->out_of_memory ? error_nomem() : run(&c);

	buf_release(&c.text);
	buf_release(&c.objects);
	return error_at(err, "cannot fetch %s from %s", source->label, source->shown);
}
