#include "store/tags.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/number.h"
#include "base/strmap.h"

bool is_commit_id(struct str text, size_t least)
{
	for (size_t i = 0; i < text.len; i++)
		if (hex_value(text.ptr[i]) < 0)
			return false;
	return text.len >= least && text.len <= COMMIT_ID_MAX;
}

bool is_same_commit(const char *a, const char *b)
{
	return !strncasecmp(a, b, MIN(strlen(a), strlen(b)));
}

/* Moves the last component of @path to @last. */
static bool take_last(struct str *path, struct str *last)
{
	*last = str_basename(*path);
	if (last->len == path->len)
		return false;
	path->len -= last->len + 1;
	return true;
}

static struct error *add_tag(struct store_tags *tags, struct str name, struct str id,
			     struct str target)
{
	struct str branch = name, number, count, commit;
	struct store_tag tag = { 0 };

	if (!take_last(&branch, &number) || !parse_u64(number, &tag.number) ||
	    !take_last(&branch, &commit) || !str_split(&commit, '-', &count) ||
	    !parse_u64(count, &tag.tested.count) || !str_eat(&commit, "g") ||
	    !is_commit_id(commit, 1))
		return NULL;
	tag.name = arena_str(&tags->arena, name).ptr;
	tag.id = arena_str(&tags->arena, id).ptr;
	tag.target = arena_str(&tags->arena, target).ptr;
	tag.tested.branch = arena_str(&tags->arena, branch).ptr;
	tag.tested.commit = arena_str(&tags->arena, commit).ptr;
	if (!tag.name || !tag.id || !tag.target || !tag.tested.branch || !tag.tested.commit ||
	    !vec_push(&tags->list, tag))
		return error_nomem();
	return NULL;
}

struct error *tags_load(struct repo *repo, const char *prefix, struct store_tags *tags)
{
	struct buf text = { 0 };
	struct error *err =
		git_run(&repo->git,
			GIT_ARGS("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)",
				 prefix),
			STR(""), &text);
	struct str rest = buf_str(&text), line, name, id, target;

	while (!err && str_line(&rest, &line))
		if (str_word(&line, &name) && str_eat(&name, prefix) && str_word(&line, &id))
			err = add_tag(tags, name, id, str_word(&line, &target) ? target : id);
	buf_release(&text);
	return err;
}

static int compare_tags(const void *left, const void *right)
{
	const struct store_tag *a = left, *b = right;

	if (a->tested.count != b->tested.count)
		return COMPARE(a->tested.count, b->tested.count);
	return a->age != b->age ? COMPARE(b->age, a->age) : strcmp(a->name, b->name);
}

static struct error *set_ages(struct store_tags *tags, struct str history, struct strmap *ages)
{
	struct str id;

	while (str_line(&history, &id))
		if (!strmap_intern(ages, id, NULL))
			return error_nomem();
	vec_for_each(tag, &tags->list) {
		const struct strmap_entry *entry = strmap_find(ages, str_from(tag->target));

		tag->age = entry ? entry->index : UINT64_MAX;
	}
	return NULL;
}

struct error *tags_sort(struct repo *repo, struct store_tags *tags)
{
	struct buf history = { 0 };
	struct strmap ages = { 0 };

	/* Dates alone would not do: many results are stored in one second. */
	struct error *err = git_run(&repo->git, GIT_ARGS("rev-list", "--date-order", "--tags"),
				    STR(""), &history);

	if (!err)
		err = set_ages(tags, buf_str(&history), &ages);
	vec_sort(&tags->list, compare_tags);
	strmap_release(&ages);
	buf_release(&history);
	return err;
}

const struct store_tag *tags_find(const struct store_tags *tags, const char *name)
{
	vec_for_each(tag, &tags->list)
		if (!strcmp(tag->name, name))
			return tag;
	return NULL;
}

uint64_t tags_next_number(const struct store_tags *tags, const struct revision *tested)
{
	uint64_t next = 0;

	vec_for_each(tag, &tags->list)
		if (!strcmp(tag->tested.commit, tested->commit) &&
		    !strcmp(tag->tested.branch, tested->branch))
			next = MAX(next, tag->number + 1);
	return next;
}

const char *tag_name(struct arena *arena, const struct revision *tested, uint64_t number)
{
	return arena_printf(arena, "%s/%" PRIu64 "-g%s/%" PRIu64, tested->branch, tested->count,
			    tested->commit, number);
}

/* The rules of git-check-ref-format(1), and nothing that could pass for an option. */
static bool is_branch_name(struct str name)
{
	struct str rest = name, part;

	for (size_t i = 0; i < name.len; i++)
		if ((uint8_t)name.ptr[i] <= ' ' || strchr("~^:?*[\\\x7f", name.ptr[i]))
			return false;
	while (str_split(&rest, '/', &part))
		if (!part.len || str_starts(part, ".") || str_ends(part, ".lock") ||
		    memmem(part.ptr, part.len, "..", 2) || memmem(part.ptr, part.len, "@{", 2))
			return false;
	return !str_starts(name, "-") && !str_ends(name, ".");
}

void branch_spell(struct buf *out, struct str branch)
{
	struct str piece;

	buf_clear(out);
	if (!branch.len || str_is(branch, "HEAD") || str_is(branch, "@")) {
		buf_puts(out, NO_BRANCH);
	} else if (is_branch_name(branch)) {
		buf_put_str(out, branch);
	} else {
		while (str_split(&branch, '.', &piece)) {
			escape_file_name(out, piece);
			if (branch.ptr)
				buf_puts(out, "%2E");
		}
	}
}

void tags_release(struct store_tags *tags)
{
	arena_release(&tags->arena);
	vec_release(&tags->list);
}
