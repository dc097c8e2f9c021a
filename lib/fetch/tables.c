/* The vendors' event tables: fetched aside, checked, and swapped in. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "events/tables/bundle.h"
#include "events/tables/vendor.h"
#include "fetch/clone.h"

/* It tells people where the tables are from, and us that they are ours to replace. */
#define SOURCE_FILE "FETCHED"

static struct error *find_home(struct job *job, const char **home)
{
	const char *prefix = job->options->prefix;
	char *dir = NULL;

	if (!prefix)
		TRY(dir_of_user(USER_DATA, &dir));
	*home = dir ? job_printf(job, "%s", dir) :
		      job_printf(job, "%s/share/perfpipe", job_expand_home(job, str_from(prefix)));
	free(dir);
	return job_make_real(job, home);
}

/* Every table must compile, not only this machine's. */
static struct error *check(struct job *job, const char *dir, size_t *cpus)
{
	struct buf bundle = { 0 };
	struct error *err, *shown;
	struct str message;

	diag_progress(job->diag, "checking the tables");
	err = bundle_make(dir, &bundle, cpus);
	buf_release(&bundle);
	if (!err)
		return NULL;

	/* @dir is about to go, so a file is named as it is in the repository. */
	message = str_from(err->message);
	if (str_eat(&message, dir) && !str_eat(&message, "/"))
		str_eat(&message, ": ");
	shown = error_new("%s; nothing was changed", message.ptr);
	error_free(err);
	return shown;
}

/* Leaves the old tables, if there were any, in the scratch directory. */
static struct error *swap_in(struct job *job, const char *fresh, const char *place)
{
	if (!renameat2(AT_FDCWD, fresh, AT_FDCWD, place, RENAME_EXCHANGE))
		return NULL;
	/* NFS cannot exchange. There, for a moment, libpfm4's tables serve. */
	if (errno == EINVAL)
		rename(place, job_printf(job, "%s/old", job->scratch));
	return rename(fresh, place) ? error_os(errno, "%s: cannot replace", place) : NULL;
}

static struct error *run(struct job *job)
{
	const char *home, *place, *fresh, *note;
	struct remote_ref source;
	size_t cpus;

	TRY(find_home(job, &home));
	TRY(job_enter(job, job_printf(job, "%s/fetch", home)));
	place = job_printf(job, "%s/" VENDOR_FETCHED, home);
	if (!access(place, F_OK) && access(job_printf(job, "%s/" SOURCE_FILE, place), F_OK))
		return error_new("%s is in the way, and pfetch did not install it; move it", place);

	fresh = job_printf(job, "%s/tables", job->scratch);
	TRY(remote_resolve(job, &source));
	TRY(clone_checkout(job, &source, fresh, false));
	TRY(error_at(check(job, fresh, &cpus), "the tables of %s", source.shown));
	note = job_printf(job, "%s %s\n", source.commit, source.shown);
	TRY(file_replace(job_printf(job, "%s/" SOURCE_FILE, fresh), str_from(note), 0644));
	TRY(swap_in(job, fresh, place));
	diag_say(job->diag, "%s now has %zu CPU table%s, of commit %s from %s", place, cpus,
		 cpus == 1 ? "" : "s", source.commit, source.shown);
	if (job->options->prefix)
		diag_say(job->diag, "unless XDG_DATA_DIRS leads there, set PERFPIPE_EVENTS=%s",
			 place);
	return NULL;
}

struct error *fetch_tables(const struct fetch_options *options, const struct diag *diag)
{
	struct job job;
	struct error *err = job_start(&job, options, diag, "events", NULL);

	return job_finish(&job, err ?: run(&job));
}
