#include "capture/input-replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define CHUNK (64 * KIB)
#define PIPE_SIZE MIB

void input_replay_init(struct input_replay *r)
{
	struct stat st;

	/* If we were started without one, the descriptor is by now something of our own. */
	if (fcntl(STDIN_FILENO, F_GETFD))
		return;
	*r = (struct input_replay){ .start = lseek(STDIN_FILENO, 0, SEEK_CUR) };
	if (r->start >= 0)
		r->kind = REPLAY_FILE;
	else if (!fstat(STDIN_FILENO, &st) && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode)))
		r->kind = S_ISFIFO(st.st_mode) ? REPLAY_PIPE : REPLAY_SOCKET;
}

void input_replay_release(struct input_replay *r)
{
	if (r->copied)
		close(r->copy);
}

/* False if the run is over first. */
static bool await(const struct input_replay *r, int fd, short event)
{
	struct pollfd fds[] = { { fd, event, 0 }, { r->stop, POLLIN, 0 } };

	TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1));
	return !fds[1].revents && !(fds[0].revents & POLLERR);
}

/* Shows the run the start of our input, which stays where it is. Returns how much. */
static ssize_t offer(const struct input_replay *r)
{
	char page[PIPE_BUF];
	ssize_t len;

	if (r->kind == REPLAY_PIPE)
		return tee(STDIN_FILENO, r->pipe, CHUNK, SPLICE_F_NONBLOCK);
	len = recv(STDIN_FILENO, page, sizeof(page), MSG_PEEK | MSG_DONTWAIT);
	return len > 0 ? write(r->pipe, page, (size_t)len) : len;
}

/* A pipe of one page has room only when it is empty. Returns how much the run has read. */
static off_t await_first_read(const struct input_replay *r)
{
	ssize_t offered;

	fcntl(r->pipe, F_SETPIPE_SZ, PIPE_BUF);
	offered = await(r, STDIN_FILENO, POLLIN) ? offer(r) : 0;
	return offered > 0 && await(r, r->pipe, POLLOUT) ? offered : 0;
}

static struct error *append(struct input_replay *r, struct str bytes)
{
	if (!r->copied)
		TRY(file_scratch(&r->copy));
	r->copied += (off_t)bytes.len;
	return fd_write_all(r->copy, "the copy of standard input", bytes);
}

/* False at the end of our input, or of the run. */
static bool copy_more(struct input_replay *r)
{
	char chunk[CHUNK];
	ssize_t got = await(r, STDIN_FILENO, POLLIN) ? read(STDIN_FILENO, chunk, sizeof(chunk)) : 0;

	if (got > 0)
		r->failure = append(r, (struct str){ chunk, (size_t)got });
	return got > 0 && !r->failure;
}

static bool send_more(const struct input_replay *r, off_t *sent)
{
	return await(r, r->pipe, POLLOUT) &&
	       splice(r->copy, sent, r->pipe, NULL, (size_t)(r->copied - *sent),
		      SPLICE_F_NONBLOCK) > 0;
}

static void *feed(void *arg)
{
	struct input_replay *r = arg;
	off_t sent = r->copied ? 0 : await_first_read(r);
	bool going = r->copied || sent;

	fcntl(r->pipe, F_SETPIPE_SZ, (int)PIPE_SIZE);
	while (going)
		going = sent < r->copied ? send_more(r, &sent) : copy_more(r);
	close(r->pipe);
	return NULL;
}

static int start_feeder(struct input_replay *r, int *fd)
{
	int ends[2], errnum;

	if (pipe2(ends, O_CLOEXEC))
		return errno;
	r->pipe = ends[1];
	errnum = pthread_create(&r->feeder, NULL, feed, r);
	if (errnum) {
		close(ends[0]);
		close(ends[1]);
	} else {
		*fd = ends[0];
	}
	return errnum;
}

struct error *input_replay_begin(struct input_replay *r, int *fd)
{
	int errnum;

	*fd = -1;
	if (r->kind == REPLAY_FILE)
		lseek(STDIN_FILENO, r->start, SEEK_SET);
	if (r->kind == REPLAY_NONE || r->kind == REPLAY_FILE)
		return NULL;
	r->stop = eventfd(0, EFD_CLOEXEC);
	errnum = r->stop < 0 ? errno : start_feeder(r, fd);
	r->feeding = !errnum;
	if (errnum && r->stop >= 0)
		close(r->stop);
	return errnum ? error_os(errnum, "cannot pass standard input on") : NULL;
}

struct error *input_replay_end(struct input_replay *r)
{
	struct error *failure;

	if (!r->feeding)
		return NULL;
	eventfd_write(r->stop, 1);
	pthread_join(r->feeder, NULL);
	close(r->stop);
	failure = r->failure;
	r->failure = NULL;
	r->feeding = false;
	return error_remedy(failure, "set TMPDIR, or redirect the input from a file");
}
