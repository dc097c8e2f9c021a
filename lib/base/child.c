#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static bool is_changed(const char *const *changes, const char *setting)
{
	size_t len = strcspn(setting, "=");

	for (; changes && *changes; changes++)
		if (strcspn(*changes, "=") == len && !memcmp(*changes, setting, len))
			return true;
	return false;
}

static bool build_environment(const char *const *changes, strvec *env)
{
	for (char **setting = environ; *setting; setting++)
		if (!is_changed(changes, *setting) && !vec_push(env, *setting))
			return false;
	for (; changes && *changes; changes++)
		if (strchr(*changes, '=') && !vec_push(env, *changes))
			return false;
	return vec_push(env, NULL);
}

/* Arranges the child's descriptor @fd, and returns 0 or an errno. */
static int redirect(posix_spawn_file_actions_t *actions, int fd, enum child_io how, int *ours,
		    int *theirs)
{
	int ends[2];

	if (how == CHILD_NULL)
		return posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
	if (how == CHILD_STDERR)
		return posix_spawn_file_actions_adddup2(actions, STDERR_FILENO, fd);
	if (how == CHILD_INHERIT)
		return 0;

	/* Input is a socket, since only those can be written without risking SIGPIPE. */
	if (fd == STDIN_FILENO ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) :
				 pipe2(ends, O_CLOEXEC))
		return errno;
	*ours = ends[0];
	*theirs = ends[1];
	return posix_spawn_file_actions_adddup2(actions, *theirs, fd);
}

static int spawn(struct child *c, const posix_spawn_file_actions_t *actions, const char **env)
{
	posix_spawnattr_t attr;
	int errnum = posix_spawnattr_init(&attr);

	if (errnum)
		return errnum;
	posix_spawnattr_setflags(&attr, c->detached ? POSIX_SPAWN_SETSID : 0);
	errnum = posix_spawnp(&c->pid, c->argv[0], actions, &attr, (char *const *)c->argv,
			      (char *const *)env);
	posix_spawnattr_destroy(&attr);
	return errnum;
}

struct error *child_start(struct child *c)
{
	const enum child_io how[] = { c->in, c->out, c->err };
	int theirs[] = { -1, -1, -1 }, errnum;
	posix_spawn_file_actions_t actions;
	strvec env = { 0 };

	memcpy(c->fd, theirs, sizeof(c->fd));
	if (posix_spawn_file_actions_init(&actions))
		return error_nomem();
	errnum = build_environment(c->env, &env) ? 0 : ENOMEM;
	for (int fd = 0; !errnum && fd < 3; fd++)
		errnum = redirect(&actions, fd, how[fd], &c->fd[fd], &theirs[fd]);
	if (!errnum && c->dir)
		errnum = posix_spawn_file_actions_addchdir_np(&actions, c->dir);
	if (!errnum)
		errnum = spawn(c, &actions, env.items);

	posix_spawn_file_actions_destroy(&actions);
	vec_release(&env);
	for (int fd = 0; fd < 3; fd++) {
		close_fd(&theirs[fd]);
		if (errnum)
			close_fd(&c->fd[fd]);
	}
	return errnum ? error_os(errnum, "cannot run %s", c->argv[0]) : NULL;
}

struct error *child_write(struct child *c, struct str data)
{
	while (data.len) {
		ssize_t done = TEMP_FAILURE_RETRY(send(c->fd[0], data.ptr, data.len, MSG_NOSIGNAL));

		if (done < 0)
			return error_os(errno, "%s stopped reading", c->argv[0]);
		data = str_skip(data, (size_t)done);
	}
	return NULL;
}

struct error *child_wait(struct child *c, int *status)
{
	int raw;

	for (int fd = 0; fd < 3; fd++)
		close_fd(&c->fd[fd]);
	if (TEMP_FAILURE_RETRY(waitpid(c->pid, &raw, 0)) < 0)
		return error_os(errno, "cannot wait for %s", c->argv[0]);
	*status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
	return NULL;
}

static void feed(int *fd, struct str *input)
{
	ssize_t done = send(*fd, input->ptr, input->len, MSG_NOSIGNAL | MSG_DONTWAIT);

	if (done > 0)
		*input = str_skip(*input, (size_t)done);
	if (!input->len || (done < 0 && errno != EAGAIN && errno != EINTR))
		close_fd(fd);
}

static struct error *collect(int *fd, struct buf *into)
{
	char *at = buf_reserve(into, 64 * KIB);
	ssize_t got;

	if (!at)
		return error_nomem();
	got = TEMP_FAILURE_RETRY(read(*fd, at, 64 * KIB));
	if (got < 0)
		return error_os(errno, "cannot read a program's output");
	into->len += (size_t)got;
	if (!got)
		close_fd(fd);
	return NULL;
}

static struct error *exchange(struct child *c, struct str input, struct buf *out, struct buf *err)
{
	while (c->fd[0] >= 0 || c->fd[1] >= 0 || c->fd[2] >= 0) {
		struct pollfd fds[] = {
			{ c->fd[0], POLLOUT, 0 },
			{ c->fd[1], POLLIN, 0 },
			{ c->fd[2], POLLIN, 0 },
		};

		if (TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1)) < 0)
			return error_os(errno, "cannot wait for %s", c->argv[0]);
		if (fds[0].revents)
			feed(&c->fd[0], &input);
		if (fds[1].revents && out)
			TRY(collect(&c->fd[1], out));
		if (fds[2].revents && err)
			TRY(collect(&c->fd[2], err));
	}
	return NULL;
}

struct error *child_run(struct child *c, struct str input, struct buf *out, struct buf *err,
			int *status)
{
	struct error *trouble;

	if (input.len)
		c->in = CHILD_PIPE;
	if (out)
		c->out = CHILD_PIPE;
	if (err)
		c->err = CHILD_PIPE;
	TRY(child_start(c));
	trouble = exchange(c, input, out, err);
	return error_worst(trouble, child_wait(c, status));
}
