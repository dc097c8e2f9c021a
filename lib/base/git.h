/*
 * The git program. It never sees the variables by which a hook or a rebase
 * would point it at another repository. Callers put "--" or "--end-of-options"
 * before any argument that comes from a user.
 */
#pragma once

#include "base/child.h"
#include "base/vec.h"

struct git {
	const char *dir;	/* where to run it; NULL for the current directory */
	const char *const *env; /* further changes, as in struct child; or NULL */
	const char *setting;	/* "NAME=VALUE", as for its -c; or NULL */
	bool chatty;		/* let it print progress and errors on our standard error */
	bool detached;		/* as in struct child */
};

/* An argument list: git_run(&git, GIT_ARGS("rev-parse", "HEAD"), STR(""), &out). */
#define GIT_ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Feeds git @input, and appends its output to @out unless that is NULL. A
 * failing status is an error that quotes git's complaint.
 */
struct error *git_run(const struct git *git, const char *const *args, struct str input,
		      struct buf *out);

/* Replaces @line with git's output, less the final newline. */
struct error *git_line(const struct git *git, const char *const *args, struct buf *line);

/* Like git_line(), where status 1 means no (as for `rev-parse -q --verify`). @line may be NULL. */
struct error *git_ask(const struct git *git, const char *const *args, struct buf *line, bool *yes);

/* Starts a git to converse with, on pipes. End it with child_wait(). */
struct error *git_start(const struct git *git, const char *const *args, struct child *c);
