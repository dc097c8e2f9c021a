#include "store/tags.h"

#include <inttypes.h>
#include <pthread.h>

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

/* Moves the value of the next line of @message that starts with @key to @value. */
static bool next_trailer(struct str *message, const char *key, struct str *value)
{
	while (str_line(message, value))
		if (str_eat(value, key))
			return true;
	return false;
}

/* Of an annotated tag git fills the fields with a star, and of a plain one the others. */
#define TAG_FORMAT                                                                             \
	"--format=%(refname) %(creatordate:unix) %(objectname) %(*objectname) %(*tree)%(tree)" \
	"%0a%(*body)%(body)%00"

static struct error *add_tag(struct store_tags *tags, struct str name, struct str text)
{
	struct str branch = name, number, count, commit, line, date, id, target, tree;
	struct store_tag tag = { .message = arena_str(&tags->arena, text) };

	str_line(&text, &line);
	if (!take_last(&branch, &number) || !parse_u64(number, &tag.number) ||
	    !take_last(&branch, &commit) || !str_split(&commit, '-', &count) ||
	    !parse_u64(count, &tag.tested.count) || !str_eat(&commit, "g") ||
	    !is_commit_id(commit, 1) || !str_split(&line, ' ', &date) ||
	    !str_split(&line, ' ', &id) || !str_split(&line, ' ', &target) ||
	    !str_word(&line, &tree))
		return NULL;
	parse_u64(date, &tag.stored);
	if (next_trailer(&text, COMMITTED_KEY, &date))
		parse_u64(date, &tag.committed);
	tag.name = arena_str(&tags->arena, name).ptr;
	tag.id = arena_str(&tags->arena, id).ptr;
	tag.target = arena_str(&tags->arena, target.len ? target : id).ptr;
	tag.tree = arena_str(&tags->arena, tree).ptr;
	tag.tested.branch = arena_str(&tags->arena, branch).ptr;
	tag.tested.commit = arena_str(&tags->arena, commit).ptr;
	if (!tag.name || !tag.id || !tag.target || !tag.tree || !tag.message.ptr ||
	    !tag.tested.branch || !tag.tested.commit || !vec_push(&tags->list, tag))
		return error_nomem();
	return NULL;
}

struct error *tags_load(struct repo *repo, const char *prefix, struct store_tags *tags)
{
	struct buf text = { 0 };
	struct error *err =
		git_run(&repo->git, GIT_ARGS("for-each-ref", TAG_FORMAT, prefix), STR(""), &text);
	struct str rest = buf_str(&text), item, name;

	while (!err && str_split(&rest, '\0', &item) && str_split(&item, ' ', &name) && item.ptr) {
		name = str_trim(name);
		if (str_eat(&name, prefix))
			err = add_tag(tags, name, item);
	}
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

		/* One that is not listed was stored while the list was made. */
		tag->age = entry ? (uint64_t)entry->index + 1 : 0;
	}
	return NULL;
}

static bool is_of(const struct store_tag *tag, const char *branch, struct str commit)
{
	return str_is(commit, tag->tested.commit) && !strcmp(tag->tested.branch, branch);
}

/* The last word counts: a revision that is stored again is back on its branch. */
static void abandon(struct store_tags *tags, const struct store_tag *by, struct str commit)
{
	vec_for_each(tag, &tags->list)
		if (tag->age < by->age && is_of(tag, by->tested.branch, commit))
			return;
	vec_for_each(tag, &tags->list)
		tag->abandoned |= is_of(tag, by->tested.branch, commit);
}

/* The commits of all tags, the last to be stored first. */
struct storing_order {
	const struct git *git;
	struct buf commits;
	struct error *err;
};

static void *list_in_order(void *storing_order)
{
	struct storing_order *o = storing_order;

	/* Dates alone would not do: many results are stored in one second. */
	o->err = git_run(o->git, GIT_ARGS("rev-list", "--date-order", "--tags"), STR(""),
			 &o->commits);
	return NULL;
}

static struct error *sort_tags(struct store_tags *tags, struct str history)
{
	struct strmap ages = { 0 };
	struct error *err = set_ages(tags, history, &ages);

	vec_sort(&tags->list, compare_tags);
	vec_for_each(tag, &tags->list)
		for (struct str rest = tag->message, commit;
		     next_trailer(&rest, ABANDONED_KEY, &commit);)
			abandon(tags, tag, commit);
	strmap_release(&ages);
	return err;
}

struct error *tags_load_sorted(struct repo *repo, struct store_tags *tags)
{
	struct storing_order order = { .git = &repo->git };
	pthread_t lister;

	/* Each git opens every tag and commit, which in a loose store are thousands of files. */
	bool overlaps = !pthread_create(&lister, NULL, list_in_order, &order);
	struct error *err = tags_load(repo, LOCAL_TAGS, tags);

	if (overlaps)
		pthread_join(lister, NULL);
	else
		list_in_order(&order);
	err = error_worst(err, order.err) ?: sort_tags(tags, buf_str(&order.commits));
	buf_release(&order.commits);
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

const char *branch_spell(struct arena *arena, struct str branch)
{
	struct buf out = { 0 };
	struct str piece;

	if (!branch.len || str_is(branch, "HEAD") || str_is(branch, "@"))
		return NO_BRANCH;
	if (is_branch_name(branch))
		return arena_str(arena, branch).ptr;
	while (str_split(&branch, '.', &piece)) {
		escape_file_name(&out, piece);
		buf_puts(&out, branch.ptr ? "%2E" : "");
	}
	branch.ptr = out.failed ? NULL : arena_str(arena, buf_str(&out)).ptr;
	buf_release(&out);
	return branch.ptr;
}

void tags_release(struct store_tags *tags)
{
	arena_release(&tags->arena);
	vec_release(&tags->list);
}
