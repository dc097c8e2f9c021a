#include "stream/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stream/wrapper.h"

#define WRITE_SIZE (64 * KIB)
#define DENSE_WRITE_SIZE (256 * KIB)
#define PIPE_SIZE MIB
#define BACKLOG_MAX (4 * MIB)

struct output {
	struct buf buf, packed;
	struct compressor *compressor;
	bool unflushed; /* the compressor holds bytes back */
	size_t batch;
	size_t backlog; /* of `buf`, what a full pipe has kept waiting */
	int fd;
	int pipe_size; /* positive if it is one that we have enlarged */
	mode_t mode;
	bool is_file, created, begun;
	struct error *(*write)(void *ctx, struct str bytes);
	void *ctx;
	char name[];
};

static struct error *write_failure(const struct output *out, int errnum)
{
	struct error *err;

	if (errnum == EPIPE)
		return error_of(ERROR_CLOSED, "%s: closed by its reader", out->name);
	err = error_os(errnum, "%s: cannot write", out->name);
	if (errnum == ENOSPC || errnum == EDQUOT)
		return error_remedy(err, "free some space, or write elsewhere");
	return err;
}

struct error *output_write(const struct output *out, struct str bytes)
{
	while (bytes.len) {
		ssize_t done = write(out->fd, bytes.ptr, bytes.len);

		if (done >= 0)
			bytes = str_skip(bytes, (size_t)done);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ out->fd, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			return write_failure(out, errno);
	}
	return NULL;
}

static struct error *open_file(struct output *out)
{
	const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
	enum wrapper wrapper = wrapper_by_suffix(out->name);

	out->fd = open(out->name, flags | O_EXCL, out->mode);
	out->created = out->fd >= 0;
	if (out->fd < 0 && errno == EEXIST)
		out->fd = open(out->name, flags, out->mode);
	if (out->fd < 0)
		return error_os(errno, "%s: cannot write", out->name);
	out->is_file = true;
	out->compressor = wrapper ? compressor_new(wrapper) : NULL;
	return wrapper && !out->compressor ? error_nomem() : NULL;
}

struct error *output_open(const char *path, mode_t mode, struct output **result)
{
	bool standard = !path || !strcmp(path, "-");
	const char *name = standard ? "standard output" : path;
	size_t size = strlen(name) + 1;
	struct output *out = calloc(1, sizeof(*out) + size);
	struct error *err;

	if (!out)
		return error_nomem();
	memcpy(out->name, name, size);
	out->fd = STDOUT_FILENO;
	out->mode = mode;
	out->batch = WRITE_SIZE;
	err = standard ? NULL : open_file(out);
	if (err)
		output_free(out);
	else
		*result = out;
	return err;
}

struct buf *output_buf(struct output *out)
{
	return &out->buf;
}

void output_set_dense(struct output *out, bool dense)
{
	out->batch = dense ? DENSE_WRITE_SIZE : WRITE_SIZE;
}

/* The point of no return for what the file held. */
static struct error *begin(struct output *out)
{
	struct stat st;

	out->begun = true;
	if (fstat(out->fd, &st))
		return write_failure(out, errno);

	/* A larger pipe means fewer switches between the two ends; it is no loss if refused. */
	if (S_ISFIFO(st.st_mode))
		out->pipe_size = fcntl(out->fd, F_SETPIPE_SZ, (int)PIPE_SIZE);
	if (!out->is_file || out->created || !S_ISREG(st.st_mode))
		return NULL;
	if (out->mode == OUTPUT_PRIVATE && (st.st_mode & 077) && fchmod(out->fd, out->mode))
		return error_remedy(error_os(errno, "%s: cannot make it private", out->name),
				    "remove it, or choose another name");
	return ftruncate(out->fd, 0) ? write_failure(out, errno) : NULL;
}

static struct error *drain(struct output *out, enum squeeze how)
{
	struct str bytes = buf_str(&out->buf);

	TRY(buf_error(&out->buf));
	if (!out->begun)
		TRY(begin(out));
	buf_clear(&out->buf);
	out->backlog = 0;
	if (out->compressor) {
		buf_clear(&out->packed);
		TRY(compressor_run(out->compressor, bytes, how, &out->packed));
		out->unflushed = how == SQUEEZE_MORE;
		bytes = buf_str(&out->packed);
	}
	return out->write && bytes.len ? out->write(out->ctx, bytes) : output_write(out, bytes);
}

static bool pipe_is_full(const struct output *out)
{
	int queued;

	return out->pipe_size > 0 && !out->write && !ioctl(out->fd, FIONREAD, &queued) &&
	       queued + 2 * (int)out->batch > out->pipe_size;
}

struct error *output_commit(struct output *out)
{
	if (likely(out->buf.len < out->backlog + out->batch))
		return buf_error(&out->buf);

	/* While the next tool is held up, as by loading debug files, we can work ahead. */
	if (out->buf.len >= BACKLOG_MAX || !pipe_is_full(out))
		return drain(out, SQUEEZE_MORE);
	out->backlog = out->buf.len;
	return buf_error(&out->buf);
}

struct error *output_flush(struct output *out)
{
	return out->buf.len || out->unflushed ? drain(out, SQUEEZE_FLUSH) : buf_error(&out->buf);
}

struct error *output_close(struct output *out)
{
	int fd;

	TRY(drain(out, SQUEEZE_END));

	/* Some file systems report errors only on close, and a diversion may still need the fd. */
	fd = dup(out->fd);
	return fd >= 0 && close(fd) ? write_failure(out, errno) : NULL;
}

void output_free(struct output *out)
{
	if (!out)
		return;
	if (out->created && !out->begun)
		unlink(out->name);
	if (out->is_file)
		close(out->fd);
	compressor_free(out->compressor);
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
	return out->fd;
}

bool output_is_empty(const struct output *out)
{
	return !out->begun && !out->buf.len;
}

bool output_is_terminal(const struct output *out)
{
	return isatty(out->fd);
}

size_t output_columns(const struct output *out)
{
	struct winsize size;

	return ioctl(out->fd, TIOCGWINSZ, &size) ? 0 : size.ws_col;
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
