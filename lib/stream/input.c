#include "stream/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "stream/handshake.h"
#include "stream/outfile.h"
#include "stream/wrapper.h"

#define UTF8_BOM "\xef\xbb\xbf"

/* Small enough to stay in the second-level cache while it is parsed. */
#define READ_SIZE (128 * KIB)

/*
 * Plain bytes are read straight into `window`. Wrapped ones are read into `raw`
 * and unwrapped from there; whatever is left over at a change moves across.
 */
struct input {
	int fd; /* -1 for memory */
	bool owns_fd, sniffed, at_end, cut;
	struct str memory;
	struct input *inflated; /* the source instead of either, if UTF-16 was compressed */
	struct pause_hook pause;

	struct buf window;
	size_t used; /* of the window */
	uint64_t offset;

	struct unwrapper *unwrapper;
	bool between; /* a wrapper has ended, and `raw` holds what follows it */
	struct buf raw;
	size_t raw_used;
	struct error *damage; /* held back until what came before it is consumed */

	char name[];
};

static struct error *input_new(const char *name, struct input **out)
{
	size_t size = strlen(name) + 1;

	*out = calloc(1, sizeof(**out) + size);
	if (!*out)
		return error_nomem();
	(*out)->fd = -1;
	memcpy((*out)->name, name, size);
	return NULL;
}

struct error *input_open(const char *path, struct input **out)
{
	bool standard = !path || !strcmp(path, "-");
	int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct error *err;

	if (fd < 0)
		return error_os(errno, "%s", path);
	handshake_offer_binary(fd);
	err = input_new(standard ? "standard input" : path, out);
	if (!err) {
		(*out)->fd = fd;
		(*out)->owns_fd = !standard;
	} else if (!standard) {
		close(fd);
	}
	return err;
}

struct error *input_from_memory(const char *name, struct str bytes, struct input **out)
{
	TRY(input_new(name, out));
	(*out)->memory = bytes;
	return NULL;
}

void input_free(struct input *in)
{
	if (!in)
		return;
	if (in->owns_fd)
		close(in->fd);
	input_free(in->inflated);
	unwrapper_free(in->unwrapper);
	error_free(in->damage);
	buf_release(&in->window);
	buf_release(&in->raw);
	free(in);
}

void input_dismiss(struct input *in)
{
	if (in && in->owns_fd && outfile_adopt(in->fd))
		in->owns_fd = false;
	input_free(in);
}

void input_claim(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd >= 0)
		close(fd);
}

const char *input_name(const struct input *in)
{
	return in->name;
}

void input_on_pause(struct input *in, struct pause_hook hook)
{
	(in->inflated ? in->inflated : in)->pause = hook;
}

static struct error *read_inflated(struct input *in, struct buf *into)
{
	struct str bytes = STR("");
	struct error *err = input_peek(in->inflated, 1, &bytes);

	if (err && !error_is_cut(err))
		return err;
	error_free(err);
	in->at_end = !bytes.len;
	in->cut = in->at_end && in->inflated->cut;
	buf_put_str(into, bytes);
	input_consume(in->inflated, bytes.len);
	return buf_error(into);
}

static struct error *read_more(struct input *in, struct buf *into)
{
	struct pollfd ready = { in->fd, POLLIN, 0 };
	char *at = buf_reserve(into, READ_SIZE);
	ssize_t got;

	if (!at)
		return error_nomem();
	if (in->inflated)
		return read_inflated(in, into);
	if (in->fd < 0) {
		size_t len = MIN(in->memory.len, READ_SIZE);

		in->at_end = !len;
		if (len) {
			buf_add(into, in->memory.ptr, len);
			in->memory = str_skip(in->memory, len);
		}
		return NULL;
	}

	if (in->pause.call && !poll(&ready, 1, 0))
		TRY(in->pause.call(in->pause.ctx));
	while ((got = read(in->fd, at, READ_SIZE)) < 0) {
		if (errno == EAGAIN)
			poll(&ready, 1, -1);
		else if (errno != EINTR)
			return error_os(errno, "%s", in->name);
	}
	into->len += (size_t)got;
	in->at_end = !got;
	return NULL;
}

static struct str unused(struct buf *b, size_t used)
{
	return b->data ? (struct str){ b->data + used, b->len - used } : STR("");
}

static struct error *read_more_raw(struct input *in)
{
	buf_drop(&in->raw, in->raw_used);
	in->raw_used = 0;
	return read_more(in, &in->raw);
}

/* After one wrapper comes another, or plain bytes, or nothing. */
static struct error *look_past_wrapper(struct input *in)
{
	struct str next = unused(&in->raw, in->raw_used);
	enum wrapper wrapper = wrapper_by_magic(next);

	if (wrapper) {
		in->between = false;
		return error_at(unwrapper_new(wrapper, &in->unwrapper), "%s", in->name);
	}
	if (!in->at_end && next.len < WRAPPER_MAGIC_MAX &&
	    (!next.len || wrapper_may_start(next.ptr[0])))
		return read_more_raw(in);
	in->between = false;
	buf_put_str(&in->window, next);
	in->raw.len = in->raw_used = 0;
	return buf_error(&in->window);
}

static struct error *unwrap_more(struct input *in)
{
	struct str before = unused(&in->raw, in->raw_used), after = before;
	size_t had = in->window.len;
	bool ended;

	in->damage = unwrapper_run(in->unwrapper, &after, &in->window, &ended);
	in->raw_used += before.len - after.len;
	if (!in->damage && !ended) {
		if (in->window.len > had || after.len < before.len)
			return NULL;
		if (!in->at_end)
			return read_more_raw(in);
		in->cut |= after.len || !unwrapper_may_stop(in->unwrapper);
	}
	unwrapper_free(in->unwrapper);
	in->unwrapper = NULL;
	in->between = ended;
	return NULL;
}

static bool is_exhausted(const struct input *in)
{
	return in->at_end && !in->unwrapper && !in->between;
}

static struct error *fill(struct input *in, size_t want)
{
	while (in->window.len - in->used < want) {
		if (in->damage) {
			struct error *err = in->damage;

			in->damage = NULL;
			in->at_end = true;
			return error_at(err, "%s", in->name);
		}
		if (is_exhausted(in))
			break;
		buf_drop(&in->window, in->used);
		in->used = 0;
		if (in->unwrapper)
			TRY(unwrap_more(in));
		else if (in->between)
			TRY(look_past_wrapper(in));
		else
			TRY(read_more(in, &in->window));
		if (!buf_reserve(&in->window, INPUT_SLACK))
			return error_nomem();
	}
	return NULL;
}

/* All that @in has been doing becomes its source, and it starts afresh on what that gives. */
static struct error *nest(struct input *in)
{
	struct input *inflated;

	TRY(input_new(in->name, &inflated));
	*inflated = *in;
	*in = (struct input){ in->fd, in->owns_fd, .inflated = inflated, .offset = in->offset };
	inflated->owns_fd = false;
	return NULL;
}

struct error *input_unwrap(struct input *in, bool *found)
{
	struct str next;

	in->sniffed = true;
	*found = false;
	TRY(fill(in, 1));
	next = unused(&in->window, in->used);
	if (!next.len || !wrapper_may_start(next.ptr[0]))
		return NULL;
	TRY(fill(in, WRAPPER_MAGIC_MAX));
	next = unused(&in->window, in->used);
	if (str_starts(next, UTF8_BOM)) {
		input_consume(in, strlen(UTF8_BOM));
		*found = true;
		return NULL;
	}

	/* What is compressed twice is left as it is. */
	if (in->unwrapper || in->between || in->cut || in->damage) {
		*found = wrapper_by_magic(next) == WRAPPER_UTF16 && !in->inflated;
		return *found ? nest(in) : NULL;
	}
	if (!wrapper_by_magic(next))
		return NULL;
	in->raw.len = in->raw_used = 0;
	buf_put_str(&in->raw, next);
	in->window.len = in->used;
	in->between = *found = true;
	return buf_error(&in->raw);
}

static struct error *cut_short(const struct input *in)
{
	return error_of(ERROR_CUT, "%s: cut short inside compressed data", in->name);
}

struct error *input_peek(struct input *in, size_t want, struct str *window)
{
	for (bool more = !in->sniffed; unlikely(more);)
		TRY(input_unwrap(in, &more));
	if (unlikely(in->window.len - in->used < want))
		TRY(fill(in, want));
	*window = unused(&in->window, in->used);
	return unlikely(!window->len && in->cut) ? cut_short(in) : NULL;
}

struct str input_buffered(struct input *in)
{
	return unused(&in->window, in->used);
}

void input_consume(struct input *in, size_t len)
{
	in->used += len;
	in->offset += len;
}

uint64_t input_offset(const struct input *in)
{
	return in->offset;
}

bool input_is_cut(const struct input *in)
{
	return in->cut;
}

struct error *input_slurp(struct input *in, size_t limit, struct str *all)
{
	TRY(input_peek(in, limit + 1, all));
	if (all->len > limit)
		return error_new("%s: larger than the limit of %zu MiB", in->name, limit / MIB);
	input_consume(in, all->len);
	return in->cut ? cut_short(in) : NULL;
}

struct error *input_decode(const char *name, size_t limit, struct buf *bytes)
{
	struct input *in;
	struct error *err;
	struct str all;

	if (!bytes->len || !wrapper_may_start(bytes->data[0]))
		return NULL;
	TRY(input_from_memory(name, buf_str(bytes), &in));
	err = input_slurp(in, limit, &all);
	buf_clear(bytes);
	if (!err)
		buf_put_str(bytes, all);
	input_free(in);
	return err ? err : buf_error(bytes);
}
