#include "stream/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stream/handshake.h"
#include "stream/outfile.h"
#include "stream/wrapper.h"

#define WRITE_SIZE (64 * KIB)
#define DENSE_WRITE_SIZE (256 * KIB)
#define PIPE_SIZE MIB
#define BACKLOG_MAX (4 * MIB)

struct output {
	struct buf buf, packed;
	struct outfile file;
	enum output_kind kind;
	enum wrapper wrapper;
	size_t batch;
	size_t backlog; /* of `buf`, what a full pipe has kept waiting */
	int pipe_size;	/* positive if it is one that we have enlarged */
	int pipe;	/* or -1; a copy, as a capture may put a process of its own in between */
	bool begun;
	struct error *(*write)(void *ctx, struct str bytes);
	void *ctx;
	char name[];
};

struct error *output_write(const struct output *out, struct str bytes)
{
	while (bytes.len) {
		ssize_t done = write(out->file.fd, bytes.ptr, bytes.len);

		if (done >= 0)
			bytes = str_skip(bytes, (size_t)done);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ out->file.fd, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			return outfile_failure(out->name, errno);
	}
	return NULL;
}

struct error *output_open(const char *path, enum output_kind kind, struct output **result)
{
	bool standard = !path || !strcmp(path, "-");
	const char *name = standard ? "standard output" : path;
	size_t size = strlen(name) + 1;
	struct output *out = calloc(1, sizeof(*out) + size);
	struct error *err;
	struct stat st;

	if (!out)
		return error_nomem();
	memcpy(out->name, name, size);
	out->pipe = -1;
	err = outfile_open(&out->file, standard ? NULL : path, out->name, kind != OUTPUT_SHARED);
	if (err) {
		output_free(out);
		return err;
	}
	out->kind = kind;
	out->wrapper = wrapper_by_suffix(name);
	if (!fstat(out->file.fd, &st) && S_ISFIFO(st.st_mode))
		out->pipe = fcntl(out->file.fd, F_DUPFD_CLOEXEC, 0);
	output_set_dense(out, false);
	*result = out;
	return NULL;
}

bool output_compress_file(struct output *out)
{
	if (output_is_file(out) && !out->wrapper)
		out->wrapper = WRAPPER_ZSTD;
	return output_is_file(out);
}

struct error *output_check_input(const struct output *out, const char *path)
{
	return outfile_check_input(&out->file, path);
}

struct buf *output_buf(struct output *out)
{
	return &out->buf;
}

void output_set_dense(struct output *out, bool dense)
{
	out->batch = dense || out->wrapper ? DENSE_WRITE_SIZE : WRITE_SIZE;
}

static struct error *begin(struct output *out)
{
	if (out->kind == OUTPUT_LIVE || !out->file.is_regular)
		TRY(outfile_publish(&out->file));

	/* A larger pipe means fewer switches between the two ends; it is no loss if refused. */
	if (out->pipe >= 0)
		out->pipe_size = fcntl(out->file.fd, F_SETPIPE_SZ, (int)PIPE_SIZE);
	out->begun = true;
	return NULL;
}

/* Each write is compressed by itself, so that the file of a killed tool is whole to its end. */
static struct error *drain(struct output *out)
{
	struct str bytes = buf_str(&out->buf);

	TRY(buf_error(&out->buf));
	if (!out->begun)
		TRY(begin(out));
	buf_clear(&out->buf);
	out->backlog = 0;
	if (out->wrapper) {
		buf_clear(&out->packed);
		TRY(wrapper_compress(out->wrapper, bytes, &out->packed));
		bytes = buf_str(&out->packed);
	}
	return out->write && bytes.len ? out->write(out->ctx, bytes) : output_write(out, bytes);
}

static bool pipe_is_full(const struct output *out)
{
	int queued;

	return out->pipe_size > 0 && !out->write && !ioctl(out->file.fd, FIONREAD, &queued) &&
	       queued + 2 * (int)out->batch > out->pipe_size;
}

struct error *output_commit(struct output *out)
{
	if (likely(out->buf.len < out->backlog + out->batch))
		return buf_error(&out->buf);

	/* While the next tool is held up, as by loading debug files, we can work ahead. */
	if (out->buf.len >= BACKLOG_MAX || !pipe_is_full(out))
		return drain(out);
	out->backlog = out->buf.len;
	return buf_error(&out->buf);
}

struct error *output_flush(struct output *out)
{
	return out->buf.len ? drain(out) : buf_error(&out->buf);
}

struct error *output_close(struct output *out)
{
	int fd;

	TRY(out->begun ? output_flush(out) : drain(out));

	/* Some file systems report errors only on close, and a diversion may still need the fd. */
	fd = dup(out->file.fd);
	if (fd >= 0 && close(fd))
		return outfile_failure(out->name, errno);
	return outfile_publish(&out->file);
}

static bool is_worth_keeping(const struct output *out, const struct error *err)
{
	if (!err)
		return true;
	if (output_is_empty(out))
		return err->kind == ERROR_NEGATIVE && out->kind != OUTPUT_SHARED;
	if (err->kind == ERROR_NEGATIVE)
		return true;
	if (out->kind == OUTPUT_SHARED)
		return err->kind == ERROR_CUT && !output_would_replace(out);
	return err->kind == ERROR_CUT || !output_would_replace(out);
}

struct error *output_finish(struct output *out, struct error *err)
{
	if (is_worth_keeping(out, err))
		return error_worst(err, output_close(out));
	if (!output_would_replace(out) || output_is_empty(out))
		return err;
	return error_remedy(err, "%s is left as it was", out->name);
}

void output_free(struct output *out)
{
	if (!out)
		return;
	if (out->pipe >= 0)
		close(out->pipe);
	outfile_release(&out->file);
	buf_release(&out->buf);
	buf_release(&out->packed);
	free(out);
}

const char *output_name(const struct output *out)
{
	return out->name;
}

int output_fd(const struct output *out)
{
	return out->file.fd;
}

bool output_is_file(const struct output *out)
{
	return out->file.is_regular;
}

bool output_would_replace(const struct output *out)
{
	struct stat old;

	return output_is_file(out) && !fstat(out->file.old_fd, &old) && old.st_size;
}

bool output_accept_binary(const struct output *out)
{
	return out->pipe >= 0 && handshake_accept_binary(out->pipe);
}

bool output_is_asked_for_sums(const struct output *out)
{
	return out->pipe >= 0 && handshake_is_asked_for_sums(out->pipe);
}

bool output_is_empty(const struct output *out)
{
	return !out->begun && !out->buf.len;
}

bool output_is_terminal(const struct output *out)
{
	return isatty(out->file.fd);
}

size_t output_columns(const struct output *out)
{
	struct winsize size;

	return ioctl(out->file.fd, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

bool output_wants_colour(const struct output *out)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	return output_is_terminal(out) && !(no_color && *no_color) &&
	       !(term && !strcmp(term, "dumb"));
}

void output_divert(struct output *out, struct error *(*write)(void *ctx, struct str bytes),
		   void *ctx)
{
	out->write = write;
	out->ctx = ctx;
}
