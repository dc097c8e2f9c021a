#include "fetch/remote.h"

#include <strings.h>

#include "base/git.h"
#include "base/number.h"

#define TAGS "refs/tags/"
#define BRANCHES "refs/heads/"
#define PEELED "^{}"

enum { VERSION_PARTS = 4 };

/* The parts, then the number of the candidate; a release comes after all its candidates. */
struct version {
	uint64_t parts[VERSION_PARTS + 1];
};

#define IS_RELEASE UINT64_MAX

struct ref {
	struct str name, commit;
};

/* "v1.2", "1.2.3" or "v1.3.0-rc2" */
static bool parse_version(struct str tag, struct version *v)
{
	struct str numbers, part;

	*v = (struct version){ .parts[VERSION_PARTS] = IS_RELEASE };
	if (!str_eat(&tag, TAGS))
		return false;
	str_split(&tag, '-', &numbers);
	/* A bare number is more likely a date or a build. */
	if (!str_eat(&numbers, "v") && !str_count(numbers, '.'))
		return false;
	for (size_t i = 0; str_split(&numbers, '.', &part); i++)
		if (i == VERSION_PARTS || !parse_u64(part, &v->parts[i]))
			return false;
	if (!tag.ptr)
		return true;
	if (!str_eat(&tag, "rc"))
		return false;
	str_eat(&tag, ".");
	return parse_u64(tag, &v->parts[VERSION_PARTS]);
}

static int compare_versions(const struct version *a, const struct version *b)
{
	int order = 0;

	for (size_t i = 0; !order && i < ARRAY_SIZE(a->parts); i++)
		order = COMPARE(a->parts[i], b->parts[i]);
	return order;
}

/* An annotated tag is listed twice: as itself, and then as its commit. */
static bool next_ref(struct str *listing, struct ref *ref)
{
	if (!str_line(listing, &ref->name))
		return false;
	str_split(&ref->name, '\t', &ref->commit);
	if (str_ends(ref->name, PEELED))
		ref->name.len -= strlen(PEELED);
	return true;
}

static bool find_newest(struct str listing, bool candidates, struct ref *found)
{
	struct version best = { 0 }, version;
	bool any = false;
	struct ref ref;

	while (next_ref(&listing, &ref)) {
		if (!parse_version(ref.name, &version) || compare_versions(&version, &best) < 0 ||
		    (!candidates && version.parts[VERSION_PARTS] != IS_RELEASE))
			continue;
		best = version;
		*found = ref;
		any = true;
	}
	return any;
}

static bool find_named(struct str listing, const char *prefix, struct str name, struct ref *found)
{
	bool any = false;
	struct ref ref;

	while (next_ref(&listing, &ref)) {
		struct str rest = ref.name;

		if (str_eat(&rest, prefix) && str_eq(rest, name)) {
			*found = ref;
			any = true;
		}
	}
	return any;
}

static bool find(struct str listing, struct str wanted, struct ref *found)
{
	if (str_is(wanted, "@release") || str_is(wanted, "@candidate"))
		return find_newest(listing, str_is(wanted, "@candidate"), found);
	return find_named(listing, "", wanted, found) ||
	       find_named(listing, BRANCHES, wanted, found) ||
	       find_named(listing, TAGS, wanted, found);
}

static struct error *choose(struct job *job, struct str listing, struct remote_ref *out)
{
	struct str follow = recipe_get(&job->recipe, "follow"), rest = follow, wanted;
	struct ref ref;

	while (str_word(&rest, &wanted)) {
		if (!find(listing, wanted, &ref))
			continue;
		out->ref = job_printf(job, "%.*s", STR_ARG(ref.name));
		out->commit = job_printf(job, "%.*s", STR_ARG(ref.commit));
		if (!str_eat(&ref.name, TAGS))
			str_eat(&ref.name, BRANCHES);
		out->label = job_printf(job, "%.*s", STR_ARG(ref.name));
		if (*follow.ptr == '@' && *wanted.ptr != '@')
			diag_say(job->diag, "%s has no release tag, so %s stands in", out->shown,
				 out->label);
		return NULL;
	}
	if (*follow.ptr == '@')
		return error_new("%s has no release tag, such as v1.2.3; try the channel devel",
				 out->shown);
	return error_new("%s has no branch or tag '%.*s'", out->shown, STR_ARG(follow));
}

/* Over HTTP a token may stand for the user; ssh needs its user's name. */
static const char *without_credentials(struct job *job, const char *url)
{
	const char *scheme_end = strstr(url, "://"), *authority, *at;
	size_t user;

	if (!scheme_end)
		return url;
	authority = scheme_end + strlen("://");
	at = memrchr(authority, '@', strcspn(authority, "/"));
	if (!at)
		return url;
	user = strncasecmp(url, "ssh", strlen("ssh")) ? 0 : strcspn(authority, ":@");
	return job_printf(job, "%.*s%s", (int)((size_t)(authority - url) + user), url,
			  user ? at : at + 1);
}

static struct error *find_url(struct job *job, struct remote_ref *out)
{
	const char *given = job->options->remote;
	char *local;

	out->url =
		job_expand_home(job, given ? str_from(given) : recipe_get(&job->recipe, "remote"));
	if (!*out->url)
		return error_new("no remote is known for %s; name one with --remote",
				 job->recipe.tool);
	/* git will not run in our directory. */
	local = realpath(out->url, NULL);
	if (local)
		out->url = job_printf(job, "%s", local);
	free(local);
	out->shown = without_credentials(job, out->url);
	return NULL;
}

struct error *remote_resolve(struct job *job, struct remote_ref *out)
{
	struct buf listing = { 0 };
	struct error *err;

	if (!recipe_get(&job->recipe, "follow").len)
		return error_new("%s has no channel '%s'; the usual ones are stable, rc, next, "
				 "devel and " CHANNEL_DISTRO,
				 job->recipe.tool, job->recipe.channel ?: "");
	TRY(find_url(job, out));
	diag_progress(job->diag, "asking %s", out->shown);
	err = git_run(&(struct git){ 0 },
		      GIT_ARGS("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120",
			       "ls-remote", "--", out->url),
		      STR(""), &listing);
	err = err ? error_at(err, "%s", out->shown) : choose(job, buf_str(&listing), out);
	buf_release(&listing);
	return err;
}
