#include "source/spec.h"

#include <unistd.h>

#include "base/dir.h"

static struct error *open_store(struct source *s, const char *repo)
{
	*s = (struct source){ .store = malloc(sizeof(*s->store)), .owns_store = true };
	repo = arena_str(&s->arena, str_from(repo)).ptr;
	if (s->store && repo)
		return store_open(s->store, repo);
	free(s->store);
	s->store = NULL;
	return error_nomem();
}

static struct error *set_name(struct source *s, struct str rev)
{
	s->name = arena_printf(&s->arena, "%s::%.*s", s->store->repo.path, STR_ARG(rev));
	return s->name ? NULL : error_nomem();
}

struct error *source_open_rev(struct source *s, const char *repo, const char *rev,
			      const struct diag *diag)
{
	TRY(open_store(s, repo));
	TRY(set_name(s, str_from(rev)));
	return revs_find(s->store, rev, diag, &s->tags);
}

/* Opens the store of REPO::REV, and points *@rev at the rest; or at NULL if @spec is a path. */
static struct error *open_spec(struct source *s, const char *spec, const char **rev)
{
	const char *colons = NULL;
	struct error *err;
	char *repo;

	*s = (struct source){ .name = strcmp(spec, "-") ? spec : "standard input", .path = spec };
	*rev = NULL;
	if (!access(spec, F_OK))
		return NULL;
	if (strstr(spec, "://"))
		return error_new("%s: presult opens no network connection; download it, or pipe it "
				 "from curl and give - as the source",
				 spec);
	for (const char *at = spec; (at = strstr(at, "::")); at++)
		colons = at;
	if (!colons)
		return NULL;
	*rev = colons + strlen("::");
	repo = str_dup(colons == spec ? STR(".") : str_span(spec, colons));
	err = repo ? open_store(s, repo) : error_nomem();
	free(repo);
	s->name = spec;
	return err;
}

struct error *source_open(struct source *s, const char *spec, const struct diag *diag)
{
	const char *rev;

	TRY(open_spec(s, spec, &rev));
	return rev ? revs_find(s->store, rev, diag, &s->tags) : NULL;
}

struct error *source_open_chosen(struct source *base, struct source *target, const char *repo,
				 const struct revs_request *request)
{
	TRY(open_store(target, repo));
	if (base)
		*base = (struct source){ .store = target->store };
	TRY(revs_choose(target->store, request, base ? &base->tags : NULL, &target->tags));
	if (base)
		TRY(set_name(base, tag_stem(&vec_last(&base->tags))));
	return set_name(target, tag_stem(&vec_last(&target->tags)));
}

/* Sets *@tag to the last that @rev stands for. */
static struct error *find_end(struct source *s, const char *rev, const struct diag *diag,
			      struct store_tag *tag)
{
	TRY(rev ? revs_find(s->store, rev, diag, &s->tags) : error_nomem());
	*tag = vec_last(&s->tags);
	s->tags.len = 0;
	return tag->tested.branch ? NULL : error_new("%s: '%s' is on no branch", s->name, rev);
}

struct error *source_open_history(struct source *s, const char *spec, const struct diag *diag)
{
	struct store_tag first = { 0 }, last;
	const char *to, *dots;

	TRY(open_spec(s, spec, &to));
	if (!to && !dir_exists(spec))
		return error_new("%s: only a store has a history; give REPO::BRANCH", s->name);
	if (!to) {
		TRY(error_remedy(open_store(s, spec), "only a store has a history"));
		s->name = spec;
		to = revs_default_branch(s->store);
	}
	dots = strstr(to, "..");
	if (dots && dots != to)
		TRY(find_end(s, arena_str(&s->arena, str_span(to, dots)).ptr, diag, &first));
	if (dots)
		to = dots + strlen("..");
	TRY(find_end(s, !*to && first.name ? first.tested.branch : to, diag, &last));
	TRY(revs_list(s->store,
		      (struct revs_range){ first.name ? &first : NULL, &last, .most = SIZE_MAX },
		      &s->tags));
	if (s->tags.len)
		return NULL;
	return error_new("%s: %s does not come before %s", s->name, first.name, last.name);
}

struct error *source_open_earlier(struct source *s, const struct source *of, size_t count)
{
	const struct store_tag *last = of->tags.len ? &vec_last(&of->tags) : NULL;

	*s = (struct source){ .name = of->name, .store = of->store };
	if (!last || !last->tested.branch)
		return NULL;
	return revs_list(s->store,
			 (struct revs_range){ .last = last, .without_last = true, .most = count },
			 &s->tags);
}

void source_close(struct source *s)
{
	if (s->owns_store && s->store) {
		store_close(s->store);
		free(s->store);
	}
	vec_release(&s->tags);
	arena_release(&s->arena);
	*s = (struct source){ 0 };
}
