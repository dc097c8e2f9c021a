#include "store/objects.h"

#include <errno.h>
#include <unistd.h>

#include "base/number.h"

/* So few that the requests always fit in the socket, and asking never waits for git. */
enum { READ_AHEAD = 512 };

#define READ_SIZE (64 * KIB)

/* Git knows this tree without having it. The length of an ID tells the hash function. */
static const char *empty_tree(const char *like)
{
	static const char sha1[] = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

	return strlen(like) == strlen(sha1) ?
		       sha1 :
		       "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
}

/* Ends the next piece of @rest, which is ours to change, in a NUL. */
static const char *take(struct str *rest, char separator)
{
	struct str piece;

	if (!str_split(rest, separator, &piece))
		return "";
	((char *)piece.ptr)[piece.len] = '\0';
	return piece.ptr;
}

/* A line names each tree. Its files follow as ":000000 MODE 000... ID A\0PATH\0". */
static struct error *parse_listing(const struct repo *repo, size_t trees, struct tree_listing *l)
{
	struct tree_entry entry = { .tree = SIZE_MAX };

	for (struct str rest = buf_str(&l->text); rest.len;) {
		if (!str_eat(&rest, ":000000 ")) {
			take(&rest, '\n');
			entry.tree++;
			continue;
		}
		entry.mode = take(&rest, ' ');
		take(&rest, ' ');
		entry.id = take(&rest, ' ');
		take(&rest, '\0');
		entry.path = take(&rest, '\0');
		if (!vec_push(&l->entries, entry))
			return error_nomem();
	}
	return entry.tree + 1 == trees ?
		       NULL :
		       error_new("%s: a tree is missing; try git fsck", repo->path);
}

struct error *trees_list(const struct repo *repo, const strvec *trees, struct tree_listing *out)
{
	struct buf pairs = { 0 };
	struct error *err;

	vec_for_each(tree, trees)
		buf_printf(&pairs, "%s %s\n", empty_tree(*tree), *tree);
	err = buf_error(&pairs) ?:
				  git_run(&repo->git, GIT_ARGS("diff-tree", "-r", "-z", "--stdin"),
					  buf_str(&pairs), &out->text);
	buf_release(&pairs);
	return err ? err : parse_listing(repo, trees->len, out);
}

void tree_listing_release(struct tree_listing *listing)
{
	buf_release(&listing->text);
	vec_release(&listing->entries);
}

static struct error *ask_ahead(struct blob_reader *r)
{
	struct buf ids = { 0 };
	struct error *err;

	if (r->asked - r->taken > READ_AHEAD / 2 || r->asked == r->queue.len)
		return NULL;
	if (!r->cat.pid)
		TRY(git_start(&r->repo->git, GIT_ARGS("cat-file", "--batch=%(objectsize)"),
			      &r->cat));
	while (r->asked < MIN(r->queue.len, r->taken + READ_AHEAD))
		buf_printf(&ids, "%s\n", r->queue.items[r->asked++]);
	err = buf_error(&ids) ?: child_write(&r->cat, buf_str(&ids));
	buf_release(&ids);
	return err;
}

/* Lends all that has come and is not used: at least @want bytes. */
static struct error *receive(struct blob_reader *r, size_t want, struct str *window)
{
	while (r->got.len - r->used < want) {
		size_t room = MAX(want - (r->got.len - r->used), READ_SIZE);
		ssize_t got;

		buf_drop(&r->got, r->used);
		r->used = 0;
		if (!buf_reserve(&r->got, room))
			return error_nomem();
		got = TEMP_FAILURE_RETRY(read(r->cat.fd[1], r->got.data + r->got.len, room));
		if (got <= 0)
			return error_new("%s: git cat-file stopped; try git fsck", r->repo->path);
		r->got.len += (size_t)got;
	}
	*window = str_skip(buf_str(&r->got), r->used);
	return NULL;
}

/* A reply is a line with the size, the bytes, and a newline. */
struct error *blobs_next(struct blob_reader *r, struct str *blob)
{
	struct str window = STR(""), line;
	const char *id = r->queue.items[r->taken];
	uint64_t size;

	TRY(ask_ahead(r));
	r->taken++;
	while (!memchr(window.ptr, '\n', window.len))
		TRY(receive(r, window.len + 1, &window));
	str_split(&window, '\n', &line);
	r->used += line.len + 1;
	if (!parse_u64(line, &size))
		return error_new("%s: the object %s is missing; try git fsck", r->repo->path, id);
	if (size > r->limit)
		return error_new("%s: the object %s is larger than the limit of %zu MiB",
				 r->repo->path, id, r->limit / MIB);
	TRY(receive(r, size + 1, blob));
	blob->len = size;
	r->used += size + 1;
	return NULL;
}

struct error *blobs_read(struct blob_reader *r, const char *id, struct buf *out)
{
	struct str blob;

	TRY(vec_push(&r->queue, id) ? blobs_next(r, &blob) : error_nomem());
	buf_put_str(out, blob);
	return buf_error(out);
}

void blobs_release(struct blob_reader *r)
{
	if (r->cat.pid)
		error_free(child_wait(&r->cat, &(int){ 0 }));
	vec_release(&r->queue);
	buf_release(&r->got);
}
