#include "fetch/job.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"

#define SCRATCH_PREFIX "work-"

struct error *job_start(struct job *job, const struct fetch_options *options,
			const struct diag *diag, const char *tool, const char *channel)
{
	*job = (struct job){ .options = options, .diag = diag, .lock = -1 };
	return recipe_load(&job->recipe, tool, channel);
}

const char *job_printf(struct job *job, const char *fmt, ...)
{
	const char *kept = NULL;
	va_list args;
	char *text;

	va_start(args, fmt);
	if (!job->out_of_memory && vasprintf(&text, fmt, args) >= 0) {
		kept = arena_str(&job->arena, str_from(text)).ptr;
		free(text);
	}
	va_end(args);
	job->out_of_memory = !kept;
	return kept ?: "";
}

const char *job_expand_home(struct job *job, struct str path)
{
	const char *home = getenv("HOME");

	if (home && *home && str_eat(&path, "~/"))
		return job_printf(job, "%s/%.*s", home, STR_ARG(path));
	return job_printf(job, "%.*s", STR_ARG(path));
}

struct error *job_make_real(struct job *job, const char **path)
{
	char *real;

	TRY(dir_make(*path, 0777));
	real = realpath(*path, NULL);
	if (!real)
		return error_os(errno, "%s", *path);
	*path = job_printf(job, "%s", real);
	free(real);
	return NULL;
}

struct error *job_make_unique(struct job *job, const char *stem, const char **path)
{
	char *name = (char *)job_printf(job, "%sXXXXXX", stem);

	if (!*name)
		return error_nomem();
	/* Others may have to run what is installed in it. */
	if (!mkdtemp(name) || rmdir(name) || mkdir(name, 0777))
		return error_os(errno, "%s: cannot create the directory", name);
	*path = name;
	return NULL;
}

struct error *job_clear(struct job *job, const char *dir, const char *prefix, const char *spare)
{
	strvec names = { 0 };
	struct error *err = dir_list(dir, &job->arena, &names);

	vec_for_each(name, &names) {
		struct str s = str_from(*name);

		if (str_starts(s, prefix) && !(spare && str_starts(s, spare)))
			err = error_worst(err, dir_remove(job_printf(job, "%s/%s", dir, *name)));
	}
	vec_release(&names);
	return err;
}

struct error *job_enter(struct job *job, const char *dir)
{
	struct error *err;

	TRY(dir_make(dir, 0777));
	err = file_lock(job_printf(job, "%s/lock", dir), false, &job->lock);
	if (err && err->errnum == EWOULDBLOCK) {
		error_free(err);
		return error_new("%s: another pfetch is at work here; let it finish", dir);
	}
	TRY(err);
	job->dir = dir;
	/* The build of a killed run may still be writing there. The next run will try again. */
	error_free(job_clear(job, dir, SCRATCH_PREFIX, NULL));
	return job_make_unique(job, job_printf(job, "%s/" SCRATCH_PREFIX, dir), &job->scratch);
}

struct error *job_finish(struct job *job, struct error *err)
{
	if (job->scratch)
		diag_error(job->diag, dir_remove(job->scratch));
	if (job->lock >= 0)
		close(job->lock);
	recipe_release(&job->recipe);
	arena_release(&job->arena);
	return job->out_of_memory ? error_worst(error_nomem(), err) : err;
}
