/*
 * A store that is open for writing: created if need be, and locked. Objects are written
 * first, and refs move last, so a writer that dies leaves the store as it was.
 */
#pragma once

#include "store/tags.h"

/* It must not move while it is open. */
struct store_writer {
	struct repo repo;
	const struct diag *diag;
	bool bare;
	const char *author, *committer; /* each with the time, as objects spell them */
	struct arena arena;		/* for names and IDs, until it is closed */

	/* Private. */
	const char *git_dir;
	int lock;
};

/*
 * A new repository starts on the branch that was @tested. One that has commits is refused
 * unless it has results already, or a file called @marker. Close @w whatever the outcome.
 */
struct error *store_writer_open(struct store_writer *w, const char *path,
				const struct revision *tested, const char *marker,
				const struct diag *diag);

/* Lets git pack the repository, if that is due. */
void store_tidy(struct store_writer *w);

void store_writer_close(struct store_writer *w);

/* Sets *@line to what git prints, in the arena. */
struct error *store_git(struct store_writer *w, const char *const *args, struct str input,
			const char **line);

/* Sets *@id to the commit at the ref that @prefix and @name make, or to NULL. */
struct error *store_ref(struct store_writer *w, const char *prefix, const char *name,
			const char **id);

/* Runs a git that talks to a remote, and changes refs. */
struct error *store_transfer(struct store_writer *w, const char *const *args);

/* Applies @commands, as git-update-ref(1) reads them: all or none. */
struct error *store_update_refs(struct store_writer *w, struct str commands);

/*
 * Moves @branch from @old, which may be NULL, to @new, together with @commands. If it is
 * checked out the work tree follows, unless that would overwrite a change.
 */
struct error *store_move_branch(struct store_writer *w, const char *branch, const char *old,
				const char *new, struct str commands);
