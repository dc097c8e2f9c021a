/* An upgrade, from asking the remote to removing the version before. */
#include <inttypes.h>

#include "base/dir.h"
#include "base/hash.h"
#include "fetch/clone.h"
#include "fetch/links.h"
#include "fetch/missing.h"
#include "fetch/steps.h"

#define VERSION_PREFIX "version-"

enum { SHORT_COMMIT = 12, TEST_SECONDS = 60 };

#ifdef EVENTS_SETTING
EMBED_FILE(own_tables, EVENTS_SETTING);
#else
static const char own_tables[] = "";
#endif

struct upgrade {
	struct job job;
	const char *tool, *prefix;
	struct remote_ref source;
};

static const char *own_dir(struct upgrade *u)
{
	return job_printf(&u->job, "%s/" LINKS_HOME "/%s", u->prefix, u->tool);
}

static struct error *enter(struct upgrade *u)
{
	TRY(job_make_real(&u->job, &u->prefix));
	if (strpbrk(u->prefix, "$`'\"\\\n"))
		return error_new("%s: a makefile would take part of this path for code; choose a "
				 "--prefix without quotes, '$' or '\\'",
				 u->prefix);
	return job_enter(&u->job, own_dir(u));
}

/* Removes every version but the current one, with the links that only they had a use for. */
static struct error *prune(struct upgrade *u)
{
	const char *current = links_current(&u->job);
	strvec names = { 0 };
	struct error *err = dir_list(u->job.dir, &u->job.arena, &names);

	for (size_t i = 0; !err && i < names.len; i++) {
		const char *name = names.items[i];
		const char *version = job_printf(&u->job, "%s/%s", u->job.dir, name);

		if (str_starts(str_from(name), VERSION_PREFIX) && strcmp(name, current))
			err = links_sweep(&u->job, u->prefix, version) ?: dir_remove(version);
	}
	vec_release(&names);
	return err;
}

/* The first program that the recipe names outright, or else the tool's own name. */
static struct str main_program(struct upgrade *u)
{
	struct str links = recipe_get(&u->job.recipe, "links"), first;

	if (str_word(&links, &first) && str_eat(&first, "bin/") &&
	    !memchr(first.ptr, '*', first.len))
		return first;
	return str_from(u->tool);
}

static struct error *step_back(struct upgrade *u)
{
	const char *other;
	bool had = false;

	if (dir_exists(own_dir(u))) {
		TRY(enter(u));
		had = *links_current(&u->job);
		/* With this one removal, every link stops leading anywhere. */
		TRY(dir_remove(job_printf(&u->job, "%s/" LINKS_CURRENT, u->job.dir)));
		TRY(prune(u));
	}
	other = find_program(&u->job, main_program(u));
	diag_say(u->job.diag, "%s %s under %s; %s%s",
		 had ? "removed the upgrade of" : "no upgrade of", u->tool, u->prefix,
		 other ? "the system's is " : "PATH has no other", other ?: "");
	return NULL;
}

static void check_path(struct upgrade *u)
{
	struct str name = main_program(u);
	const char *found = find_program(&u->job, name);
	struct stat ours, theirs;

	if (stat(job_printf(&u->job, "%s/bin/%.*s", u->prefix, STR_ARG(name)), &ours))
		return;
	if (!found || stat(found, &theirs) || ours.st_dev != theirs.st_dev ||
	    ours.st_ino != theirs.st_ino)
		diag_say(u->job.diag, "to use it, put %s/bin first in PATH", u->prefix);
}

/* How the name of a version starts: the same commit, built the same way, has the same one. */
static const char *stem_of(struct upgrade *u)
{
	const char *how = job_printf(&u->job, "%s\n\n%s", recipe_get(&u->job.recipe, "paths").ptr,
				     recipe_get(&u->job.recipe, "build").ptr);

	return job_printf(&u->job, VERSION_PREFIX "%.*s-%08" PRIx32 "-", SHORT_COMMIT,
			  u->source.commit, (uint32_t)hash_bytes(how, strlen(how)));
}

static void announce(struct upgrade *u)
{
	diag_say(u->job.diag, "building %s %s, commit %s, from %s", u->tool, u->source.label,
		 u->source.commit, u->source.shown);
}

/* Whatever can fail before the fetch does, since that may take minutes. */
static struct error *get_source(struct upgrade *u, const char *dest)
{
	const char *announced = u->source.commit;

	TRY(links_check_early(&u->job, u->prefix));
	announce(u);
	TRY(missing_programs(&u->job));
	TRY(clone_checkout(&u->job, &u->source, dest, true));
	if (strcmp(announced, u->source.commit))
		announce(u);
	return missing_packages(&u->job, dest);
}

/* The event tables that were linked into this copy, so that the next one has them too. */
static const char *find_tables(struct upgrade *u)
{
	const char *dir = job_printf(&u->job, "%.*s", STR_ARG(str_trim(str_from(own_tables))));

	if (getenv("EVENTS"))
		return getenv("EVENTS");
	if (!*dir || dir_exists(dir))
		return dir;
	diag_say(u->job.diag, "the event tables in %s are gone; get others with pfetch events",
		 dir);
	return "";
}

static struct error *build(struct upgrade *u, const char **version)
{
	struct job *job = &u->job;
	struct steps steps = { .job = job,
			       .dir = job_printf(job, "%s/source", job->scratch),
			       .remote = u->source.shown,
			       .events = find_tables(u),
			       .log = job_printf(job, "%s/build.log", job->dir) };
	struct error *err;

	TRY(get_source(u, steps.dir));
	TRY(dir_remove(steps.log));
	TRY(job_make_unique(job, job_printf(job, "%s/%s", job->dir, stem_of(u)), version));
	steps.prefix = *version;
	err = steps_run(&steps, "build", 0);
	/* Away from the source, which the installed files must do without. */
	steps.dir = *version;
	if (!err)
		err = steps_run(&steps, "test", TEST_SECONDS);
	if (err)
		steps_show_log(&steps);
	return error_remedy(err, "nothing was changed, and the log is %s", steps.log);
}

static struct error *step_forward(struct upgrade *u)
{
	const char *current, *version;
	struct error *err = NULL;
	bool have;

	if (!recipe_get(&u->job.recipe, "build").len)
		return error_new("the recipe '%s' has no build command", u->tool);
	TRY(remote_resolve(&u->job, &u->source));
	TRY(enter(u));
	current = links_current(&u->job);
	version = job_printf(&u->job, "%s/%s", u->job.dir, current);
	have = str_starts(str_from(current), stem_of(u)) && dir_exists(version);
	if (!have)
		err = build(u, &version);
	if (!err)
		err = links_switch(&u->job, u->prefix, version);
	diag_error(u->job.diag, prune(u));
	TRY(err);
	diag_say(u->job.diag, "%s %s (%.*s) is %s installed in %s/bin", u->tool, u->source.label,
		 SHORT_COMMIT, u->source.commit, have ? "already" : "now", u->prefix);
	check_path(u);
	return NULL;
}

static struct error *run(struct upgrade *u)
{
	const char *given = u->job.options->prefix;

	u->prefix = job_expand_home(&u->job, str_from(given ?: "~/.local"));
	if (*u->prefix == '~' && !given)
		return error_new("no home directory; set HOME or give --prefix");
	return strcmp(u->job.options->channel, CHANNEL_DISTRO) ? step_forward(u) : step_back(u);
}

struct error *fetch_upgrade(const struct fetch_options *options, const struct diag *diag)
{
	struct upgrade u = { .tool = options->tool };
	struct error *err = job_start(&u.job, options, diag, options->tool, options->channel);

	return job_finish(&u.job, err ?: run(&u));
}
