/* Any runtime that writes a jitdump file: what that says goes into the stream. */
#include "abi/jitdump.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/runtime/runtime.h"

struct dump_tail {
	struct runtime_context *context;
	struct jitdump *dump;
	uint64_t turn; /* in which we last looked at its size */
	const struct record *sample;
};

static int open_mapped(const struct guest *guest, const struct record *map, bool by_root)
{
	struct buf *path = &guest->context->scratch;
	struct stat st;
	int fd;

	buf_clear(path);
	if (by_root)
		buf_printf(path, "/proc/%d/root", guest->pid);
	buf_put_str(path, record_str(map, F_PATH));
	fd = open(buf_cstr(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || (!fstat(fd, &st) && st.st_ino == record_u64(map, F_INO)))
		return fd;
	close(fd);
	return -1;
}

static struct error *dump_detect(struct guest *guest, const struct record *map, void **state)
{
	struct dump_tail *tail;
	struct jitdump *dump;
	int fd;

	if (!is_jitdump_path(record_str(map, F_PATH)))
		return NULL;
	fd = open_mapped(guest, map, true);
	if (fd < 0 && (fd = open_mapped(guest, map, false)) < 0)
		return NULL;
	dump = jitdump_new(fd);
	*state = tail = dump ? malloc(sizeof(*tail)) : NULL;
	if (!tail) {
		jitdump_free(dump);
		return error_nomem();
	}
	*tail = (struct dump_tail){ guest->context, dump, .turn = UINT64_MAX };
	return NULL;
}

static struct error *put_before_sample(void *ctx, struct record *rec)
{
	const struct dump_tail *tail = ctx;

	record_copy_field(rec, tail->sample, F_TIME);
	record_copy_field(rec, tail->sample, F_PID);
	return sink_put(tail->context->out, rec);
}

static struct error *dump_sample(void *state, struct record *sample)
{
	struct dump_tail *tail = state;
	bool may_have_grown = tail->turn != tail->context->turn;

	tail->turn = tail->context->turn;
	tail->sample = sample;
	return jitdump_read(tail->dump, record_u64(sample, F_TIME), may_have_grown,
			    (struct sink){ put_before_sample, tail });
}

static void dump_free(void *state)
{
	jitdump_free(((struct dump_tail *)state)->dump);
	free(state);
}

const struct runtime jitdump_runtime = {
	.passive = true,
	.detect = dump_detect,
	.sample = dump_sample,
	.free = dump_free,
};
