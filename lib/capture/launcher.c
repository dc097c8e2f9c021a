#include "capture/launcher.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

/*
 * The capture sends the launcher a command's number and one end of a socket, the
 * gate. It gets back a pid, and later a final reading. On the gate the workload
 * gets a byte, and sends its first reading, then an errno unless exec closes it.
 */
struct reading {
	uint64_t time, user, system, max_rss_kib;
	int64_t wait_status;
};

union fd_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static bool send_all(int fd, const void *data, size_t len)
{
	return TEMP_FAILURE_RETRY(send(fd, data, len, MSG_NOSIGNAL)) == (ssize_t)len;
}

static bool receive_all(int fd, void *data, size_t len)
{
	return TEMP_FAILURE_RETRY(recv(fd, data, len, 0)) == (ssize_t)len;
}

static bool open_channel(int ends[2])
{
	return !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
}

static bool send_request(int fd, enum command which, int gate)
{
	union fd_message control = { .header = { CMSG_LEN(sizeof(gate)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &which, sizeof(which) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &gate, sizeof(gate));
	return sendmsg(fd, &message, MSG_NOSIGNAL) > 0;
}

static bool receive_request(int fd, enum command *which, int *gate)
{
	union fd_message control;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ which, sizeof(*which) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	if (recvmsg(fd, &message, MSG_CMSG_CLOEXEC) <= 0 || !CMSG_FIRSTHDR(&message))
		return false;
	memcpy(gate, CMSG_DATA(&control.header), sizeof(*gate));
	return true;
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_usec * NSEC_PER_USEC;
}

static struct reading read_now(const struct rusage *usage, int wait_status)
{
	return (struct reading){ clock_now(), nanoseconds(usage->ru_utime),
				 nanoseconds(usage->ru_stime), (uint64_t)usage->ru_maxrss,
				 wait_status };
}

/* The clock starts here, so that neither the fork nor the wake-up is measured. */
static _Noreturn void be_workload(const char *const *argv, int gate, const sigset_t *mask)
{
	struct reading first;
	struct rusage usage;
	char go;

	if (receive_all(gate, &go, sizeof(go))) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		getrusage(RUSAGE_SELF, &usage);
		first = read_now(&usage, 0);
		send_all(gate, &first, sizeof(first));
		execvp(argv[0], (char *const *)argv);
		send_all(gate, &(int){ errno }, sizeof(int));
	}
	_exit(EXIT_FAILURE);
}

static void launch(int fd, const char *const *argv, int gate, const sigset_t *mask)
{
	struct reading last;
	struct rusage usage;
	pid_t pid = fork();
	int status;

	if (!pid)
		be_workload(argv, gate, mask);
	if (pid < 0)
		pid = -errno;
	close(gate);
	send_all(fd, &pid, sizeof(pid));
	if (pid < 0)
		return;
	if (TEMP_FAILURE_RETRY(wait4(pid, &status, 0, &usage)) < 0)
		_exit(EXIT_FAILURE);
	last = read_now(&usage, status);
	send_all(fd, &last, sizeof(last));
}

/* It outlives Ctrl-C, and ends when the capture closes @fd. */
static _Noreturn void be_launcher(int fd, const struct capture_options *opts)
{
	const char *const shell[] = { "/bin/sh", "-c", opts->prepare, NULL };
	const char *const *const commands[] = {
		[COMMAND_TARGET] = opts->command,
		[COMMAND_BASE] = opts->base,
		[COMMAND_PREPARE] = shell,
	};
	off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	sigset_t all, mask;
	enum command which;
	int gate;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	signal(SIGCHLD, SIG_DFL);
	while (receive_request(fd, &which, &gate)) {
		/* Each run must get the same input, or the first would do all the work. */
		if (input_start >= 0)
			lseek(STDIN_FILENO, input_start, SEEK_SET);
		launch(fd, commands[which], gate, &mask);
	}
	_exit(EXIT_SUCCESS);
}

struct error *launcher_start(struct launcher *l, const struct capture_options *opts,
			     bool divert_stdout)
{
	struct error *err = NULL;
	int ends[2];
	pid_t pid;

	if (!open_channel(ends))
		return error_os(errno, "cannot start a process");
	pid = fork();
	if (!pid) {
		close(ends[0]);
		if (divert_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		be_launcher(ends[1], opts);
	}
	if (pid < 0) {
		err = error_os(errno, "cannot start a process");
		close(ends[0]);
	} else {
		*l = (struct launcher){ pid, ends[0] };
	}
	close(ends[1]);
	return err;
}

void launcher_stop(struct launcher *l)
{
	if (!l->pid)
		return;
	close(l->fd);
	TEMP_FAILURE_RETRY(waitpid(l->pid, NULL, 0));
	l->pid = 0;
}

static struct error *launcher_gone(void)
{
	return error_new("the process that starts the workload has been killed");
}

struct error *workload_spawn(struct workload *w, const struct launcher *l, enum command which)
{
	pid_t pid = 0;
	int ends[2];

	if (!open_channel(ends))
		return error_os(errno, "cannot start a process");
	if (send_request(l->fd, which, ends[1]))
		receive_all(l->fd, &pid, sizeof(pid));
	close(ends[1]);
	if (pid <= 0) {
		close(ends[0]);
		return pid ? error_os(-pid, "cannot start a process") : launcher_gone();
	}
	*w = (struct workload){ .launcher = l, .pid = pid, .gate = ends[0] };
	return NULL;
}

struct error *workload_release(struct workload *w)
{
	w->began = clock_now();
	return send_all(w->gate, "", 1) ? NULL : error_os(errno, "cannot start the workload");
}

int workload_exec_error(struct workload *w)
{
	struct reading first;
	int errnum;

	if (receive_all(w->gate, &first, sizeof(first))) {
		w->began = first.time;
		w->user_before = first.user;
		w->system_before = first.system;
	}
	return receive_all(w->gate, &errnum, sizeof(errnum)) ? errnum : 0;
}

static uint64_t since(uint64_t before, uint64_t after)
{
	return after - MIN(before, after);
}

struct error *workload_wait(struct workload *w, struct workload_exit *out)
{
	struct reading last;
	int status;

	shutdown(w->gate, SHUT_RDWR);
	close(w->gate);
	w->pid = 0;
	if (!receive_all(w->launcher->fd, &last, sizeof(last)))
		return launcher_gone();
	status = (int)last.wait_status;
	*out = (struct workload_exit){
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
		.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
		.wall = since(w->began, last.time),
		.user = since(w->user_before, last.user),
		.system = since(w->system_before, last.system),
		.max_rss_bytes = last.max_rss_kib * KIB,
	};
	return NULL;
}
