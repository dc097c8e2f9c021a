#include "capture/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/file.h"

#define MEMORY_MAX (8 * MIB)
#define CHUNK MIB
#define SLACK (16 * MIB) /* beyond the cap, for the records that must not be left out */

/* Bytes in memory are always older than those in the file, which is circular. */
struct spool {
	struct output *output;
	struct pause_hook before;
	const struct diag *diag;
	uint64_t cap;
	pthread_t thread;
	_Atomic uint64_t waiting;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct buf memory;
	int fd;
	uint64_t file_start, file_end;
	bool held, closing, file_failed;
	struct error *failure;
};

/* How much of @len fits at @position before the file wraps, and at what @offset. */
static size_t file_span(const struct spool *s, uint64_t position, uint64_t len, off_t *offset)
{
	uint64_t size = s->cap + SLACK;

	*offset = (off_t)(position % size);
	return MIN(len, size - position % size);
}

/* Reads, and frees the disk that it has read. */
static struct error *consume(int fd, off_t offset, size_t len, struct buf *chunk)
{
	char *at = buf_reserve(chunk, len);
	ssize_t got = at ? pread(fd, at, len, offset) : 0;

	if (got <= 0)
		return at ? error_os(got ? errno : EIO, "cannot read the spool") : error_nomem();
	chunk->len = (size_t)got;
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, got);
	return NULL;
}

/* Without the lock, so that a slow disk does not keep the capture from its rings. */
static struct error *take_from_file(struct spool *s, struct buf *chunk)
{
	off_t offset;
	size_t len = file_span(s, s->file_start, MIN(s->file_end - s->file_start, CHUNK), &offset);
	struct error *err;

	pthread_mutex_unlock(&s->lock);
	err = consume(s->fd, offset, len, chunk);
	pthread_mutex_lock(&s->lock);
	s->file_start += chunk->len;
	if (s->file_start == s->file_end)
		s->file_start = s->file_end = 0;
	return err;
}

/* Waits for the oldest bytes. @chunk stays empty at the end. */
static struct error *take(struct spool *s, struct buf *chunk)
{
	struct buf spare = *chunk;

	while (!s->closing && (s->held || !s->waiting))
		pthread_cond_wait(&s->changed, &s->lock);
	if (!s->memory.len)
		return s->waiting ? take_from_file(s, chunk) : NULL;
	*chunk = s->memory;
	s->memory = spare;
	return NULL;
}

static struct error *write_chunk(struct spool *s, struct buf *chunk)
{
	struct error *err;

	pthread_mutex_unlock(&s->lock);
	err = s->before.call(s->before.ctx);
	if (!err)
		err = output_write(s->output, buf_str(chunk));
	pthread_mutex_lock(&s->lock);
	s->waiting -= chunk->len;
	buf_clear(chunk);
	return err;
}

static void *write_out(void *arg)
{
	struct spool *s = arg;
	struct buf chunk = { 0 };

	pthread_mutex_lock(&s->lock);
	while (!s->failure && (s->waiting || !s->closing)) {
		s->failure = take(s, &chunk);
		if (chunk.len)
			s->failure = write_chunk(s, &chunk);
		pthread_cond_broadcast(&s->changed);
	}
	pthread_mutex_unlock(&s->lock);
	buf_release(&chunk);
	return NULL;
}

static struct error *store_in_file(struct spool *s, struct str bytes, size_t *stored)
{
	uint64_t room = s->cap + SLACK - (s->file_end - s->file_start);
	off_t offset;
	size_t len = file_span(s, s->file_end, MIN(bytes.len, room), &offset);
	ssize_t done;

	if (s->fd < 0)
		TRY(file_scratch(&s->fd));
	done = pwrite(s->fd, bytes.ptr, len, offset);
	if (done < 0)
		return error_os(errno, "cannot write the spool");
	s->file_end += (size_t)done;
	*stored = (size_t)done;
	return NULL;
}

/* Returns how much it found room for. */
static size_t store(struct spool *s, struct str bytes)
{
	struct error *err;
	size_t stored = 0;

	if (s->file_start == s->file_end && s->memory.len < MEMORY_MAX) {
		buf_put_str(&s->memory, bytes);
		return s->memory.failed ? 0 : bytes.len;
	}
	err = store_in_file(s, bytes, &stored);
	if (err && !s->file_failed) {
		diag_say(s->diag, "%s; waiting for the reader, which may lose samples; set TMPDIR",
			 err->message);
		s->file_failed = true;
	}
	error_free(err);
	return stored;
}

static struct error *copy_failure(const struct spool *s)
{
	return s->failure ? error_of(s->failure->kind, "%s", s->failure->message) :
			    buf_error(&s->memory);
}

static struct error *put(void *ctx, struct str bytes)
{
	struct spool *s = ctx;
	struct error *err;

	pthread_mutex_lock(&s->lock);
	while (!(err = copy_failure(s)) && bytes.len) {
		size_t stored = store(s, bytes);

		s->waiting += stored;
		bytes = str_skip(bytes, stored);
		if (s->held && (!stored || spool_is_full(s))) {
			diag_say(s->diag,
				 "the spool is full, so output starts before the last run");
			s->held = false;
		}
		if (!s->held)
			pthread_cond_broadcast(&s->changed);
		if (!stored && !s->memory.failed)
			pthread_cond_wait(&s->changed, &s->lock);
	}
	pthread_mutex_unlock(&s->lock);
	return err;
}

struct error *spool_open(struct output *output, uint64_t cap, struct pause_hook before,
			 const struct diag *diag, struct spool **out)
{
	struct spool *s = malloc(sizeof(*s));
	int errnum;

	if (!s)
		return error_nomem();
	*s = (struct spool){
		.output = output,
		.before = before,
		.diag = diag,
		.cap = MIN(cap, INT64_MAX - SLACK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.fd = -1,
	};
	errnum = pthread_create(&s->thread, NULL, write_out, s);
	if (errnum) {
		free(s);
		return error_os(errnum, "cannot start a thread");
	}
	output_divert(output, put, s);
	*out = s;
	return NULL;
}

void spool_hold(struct spool *s)
{
	pthread_mutex_lock(&s->lock);
	s->held = true;
	pthread_mutex_unlock(&s->lock);
}

bool spool_is_full(const struct spool *s)
{
	return s->waiting >= s->cap;
}

struct error *spool_error(struct spool *s)
{
	struct error *err;

	pthread_mutex_lock(&s->lock);
	err = copy_failure(s);
	pthread_mutex_unlock(&s->lock);
	return err;
}

struct error *spool_close(struct spool *s)
{
	struct error *err;

	if (!s)
		return NULL;
	pthread_mutex_lock(&s->lock);
	s->closing = true;
	pthread_cond_broadcast(&s->changed);
	pthread_mutex_unlock(&s->lock);
	pthread_join(s->thread, NULL);

	err = s->failure;
	if (s->fd >= 0)
		close(s->fd);
	buf_release(&s->memory);
	free(s);
	return err;
}
