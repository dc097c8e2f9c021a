#include "fetch/missing.h"

#include <unistd.h>

#include "base/child.h"
#include "base/dir.h"
#include "base/file.h"

const char *find_program(struct job *job, struct str name)
{
	struct str dirs = str_from(getenv("PATH")), dir;

	while (str_split(&dirs, ':', &dir)) {
		const char *path = job_printf(job, "%.*s/%.*s", STR_ARG(dir), STR_ARG(name));

		if (dir.len && !access(path, X_OK) && !dir_exists(path))
			return path;
	}
	return NULL;
}

static struct error *add_words(struct strmap *names, struct str words)
{
	struct str word;

	while (str_word(&words, &word))
		if (!strmap_intern(names, word, NULL))
			return error_nomem();
	return NULL;
}

/* The file is the new version's own, whose needs may be others than ours. */
static struct error *list_wanted(struct job *job, const char *tree, struct strmap *wanted)
{
	struct str file = recipe_get(&job->recipe, "packagefile"), lines, line, purpose;
	struct error *err = add_words(wanted, recipe_get(&job->recipe, "packages"));
	struct buf text = { 0 };

	if (tree && file.len)
		error_free(file_read(job_printf(job, "%s/%.*s", tree, STR_ARG(file)), MIB, &text));
	lines = buf_str(&text);
	while (!err && str_line(&lines, &line))
		if (str_word(&line, &purpose) && str_is(purpose, "build"))
			err = add_words(wanted, line);
	buf_release(&text);
	return err;
}

/* Sets the `number` of each package that is installed. */
static struct error *mark_installed(struct strmap *wanted)
{
	const char *const argv[] = { "dpkg-query", "--show",
				     "--showformat=${db:Status-Status} ${Package}\n", NULL };
	struct buf listing = { 0 };
	struct str lines, line;
	int status;
	struct error *err =
		child_run(&(struct child){ .argv = argv }, STR(""), &listing, NULL, &status);

	lines = buf_str(&listing);
	while (!err && str_line(&lines, &line)) {
		struct strmap_entry *entry =
			str_eat(&line, "installed ") ? strmap_find(wanted, line) : NULL;

		if (entry)
			entry->number = true;
	}
	buf_release(&listing);
	return err;
}

struct error *missing_packages(struct job *job, const char *tree)
{
	struct strmap wanted = { 0 };
	const char *missing = "";
	struct error *err;

	if (!find_program(job, STR("dpkg-query")))
		return NULL;
	err = list_wanted(job, tree, &wanted);
	if (!err && strmap_len(&wanted))
		err = mark_installed(&wanted);
	for (size_t i = 0; !err && i < strmap_len(&wanted); i++)
		if (!strmap_at(&wanted, i)->number)
			missing = job_printf(job, "%s %s", missing, strmap_at(&wanted, i)->key.ptr);
	if (*missing)
		diag_say(job->diag, "packages are missing for the build: apt-get install%s",
			 missing);
	strmap_release(&wanted);
	return err;
}

struct error *missing_programs(struct job *job)
{
	struct str programs = recipe_get(&job->recipe, "programs"), name;
	const char *missing = "";

	while (str_word(&programs, &name))
		if (!find_program(job, name))
			missing = job_printf(job, "%s %.*s", missing, STR_ARG(name));
	if (!*missing)
		return NULL;
	TRY(missing_packages(job, NULL));
	return error_new("programs are missing for the build:%s; install them", missing);
}
