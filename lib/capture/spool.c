#include "capture/spool.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/spill.h"

#define MEMORY_MAX (8 * MIB)
#define CHUNK MIB
#define SLACK (16 * MIB) /* beyond the cap, for the records that must not be left out */

/* Bytes in memory are always older than those in the file. */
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
	struct spill_file file;
	bool held, closing, file_failed;
	struct error *failure;
};

/* Reads without the lock, so that a slow disk does not keep the capture from its rings. */
static struct error *take_from_file(struct spool *s, struct buf *chunk)
{
	uint64_t oldest = s->file.size - s->file.kept;
	size_t len = MIN(s->file.kept, CHUNK);
	char *at = buf_reserve(chunk, len);
	struct error *err;

	pthread_mutex_unlock(&s->lock);
	err = at ? spill_file_read(&s->file, oldest, at, len) : error_nomem();
	pthread_mutex_lock(&s->lock);
	chunk->len = err ? 0 : len;
	spill_file_discard(&s->file, oldest, len);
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

/* Returns how much it found room for. */
static size_t store(struct spool *s, struct str bytes)
{
	struct error *err;

	if (!s->file.kept && s->memory.len < MEMORY_MAX) {
		buf_put_str(&s->memory, bytes);
		return s->memory.failed ? 0 : bytes.len;
	}
	bytes.len = MIN(bytes.len, s->cap + SLACK - s->file.kept);
	err = spill_file_append(&s->file, bytes);
	if (!err)
		return bytes.len;
	if (!s->file_failed)
		diag_say(s->diag, "%s; waiting for the reader, which may lose samples",
			 err->message);
	s->file_failed = true;
	error_free(err);
	return 0;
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
	spill_file_release(&s->file);
	buf_release(&s->memory);
	free(s);
	return err;
}
