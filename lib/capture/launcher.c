#include "capture/launcher.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/vec.h"
#include "capture/proc.h"

/*
 * The capture sends the launcher one end of a socket, the gate, with the workload's
 * input and output. It gets back a pid, and later a final reading. On the gate the
 * workload gets its settings, a packet each and with their NULs, and then GO; then its
 * arguments likewise. It sends its first reading, then an errno unless exec closes the gate.
 */
#define GO '!'

enum { PASSED_INPUT, PASSED_OUTPUT, PASSED_GATE, PASSED_MAX };

struct usage_reading {
	uint64_t time, user, system, queued, max_rss_kib;
	int64_t wait_status;
};

union fd_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(PASSED_MAX * sizeof(int))];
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

/* Only the descriptors of @passed that are not -1 travel. The message itself says which. */
static bool send_request(int fd, int passed[PASSED_MAX])
{
	union fd_message control = { .header = { CMSG_LEN(0), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ passed, PASSED_MAX * sizeof(*passed) },
		.msg_iovlen = 1,
		.msg_control = &control,
	};

	for (size_t i = 0; i < PASSED_MAX; i++) {
		if (passed[i] < 0)
			continue;
		memcpy(control.room + control.header.cmsg_len, &passed[i], sizeof(*passed));
		control.header.cmsg_len += sizeof(*passed);
	}
	message.msg_controllen = CMSG_ALIGN(control.header.cmsg_len);
	return sendmsg(fd, &message, MSG_NOSIGNAL) > 0;
}

static bool receive_request(int fd, int passed[PASSED_MAX])
{
	union fd_message control;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ passed, PASSED_MAX * sizeof(*passed) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	if (recvmsg(fd, &message, MSG_CMSG_CLOEXEC) <= 0 || message.msg_flags & MSG_CTRUNC)
		return false;
	for (size_t i = 0, taken = 0; i < PASSED_MAX; i++)
		if (passed[i] >= 0)
			memcpy(&passed[i], control.room + CMSG_LEN(taken++ * sizeof(*passed)),
			       sizeof(*passed));
	return true;
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_usec * NSEC_PER_USEC;
}

static void note_usage(struct usage_reading *reading, const struct rusage *usage)
{
	reading->user = nanoseconds(usage->ru_utime);
	reading->system = nanoseconds(usage->ru_stime);
	reading->max_rss_kib = (uint64_t)usage->ru_maxrss;
}

/* False if the gate is closed before GO. */
static bool receive_arguments(int gate, struct arena *arena, strvec *argv)
{
	for (;;) {
		ssize_t len = TEMP_FAILURE_RETRY(recv(gate, NULL, 0, MSG_PEEK | MSG_TRUNC));
		char *word = len > 0 ? arena_alloc(arena, (size_t)len) : NULL;

		if (!vec_push(argv, word) || !word || !receive_all(gate, word, (size_t)len))
			return false;
		if (word[len - 1] == GO) {
			vec_last(argv) = NULL;
			return true;
		}
	}
}

/* The clock starts here, so that neither the fork nor the wake-up is measured. */
static _Noreturn void be_workload(const int passed[PASSED_MAX], const sigset_t *mask)
{
	int gate = passed[PASSED_GATE];
	struct usage_reading first = { 0 };
	struct rusage usage;
	strvec settings = { 0 }, argv = { 0 };
	struct arena arena = { 0 };

	if (passed[PASSED_INPUT] >= 0)
		dup2(passed[PASSED_INPUT], STDIN_FILENO);
	if (passed[PASSED_OUTPUT] >= 0)
		dup2(passed[PASSED_OUTPUT], STDOUT_FILENO);
	if (receive_arguments(gate, &arena, &settings) && receive_arguments(gate, &arena, &argv)) {
		for (const char **setting = settings.items; *setting; setting++)
			putenv((char *)*setting);
		sigprocmask(SIG_SETMASK, mask, NULL);
		first.queued = proc_schedstat(getpid()).queued;
		getrusage(RUSAGE_SELF, &usage);
		note_usage(&first, &usage);
		first.time = clock_now();
		send_all(gate, &first, sizeof(first));
		execvp(argv.items[0], (char *const *)argv.items);
		send_all(gate, &(int){ errno }, sizeof(int));
	}
	_exit(EXIT_FAILURE);
}

/* What /proc has on the workload is gone once it is reaped. */
static struct usage_reading await_exit(pid_t pid)
{
	struct usage_reading last = { 0 };
	struct rusage usage;
	siginfo_t info;
	int status;

	TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT));
	last.time = clock_now();
	last.queued = proc_schedstat(pid).queued;
	if (TEMP_FAILURE_RETRY(wait4(pid, &status, 0, &usage)) < 0)
		_exit(EXIT_FAILURE);
	note_usage(&last, &usage);
	last.wait_status = status;
	return last;
}

static void launch(int fd, const int passed[PASSED_MAX], const sigset_t *mask)
{
	struct usage_reading last;
	pid_t pid = fork();

	if (!pid)
		be_workload(passed, mask);
	if (pid < 0)
		pid = -errno;
	for (size_t i = 0; i < PASSED_MAX; i++)
		if (passed[i] >= 0)
			close(passed[i]);
	send_all(fd, &pid, sizeof(pid));
	if (pid < 0)
		return;
	last = await_exit(pid);
	send_all(fd, &last, sizeof(last));
}

/* It outlives Ctrl-C, and ends when the capture closes @fd. */
static _Noreturn void be_launcher(int fd)
{
	int passed[PASSED_MAX];
	sigset_t all, mask;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	signal(SIGCHLD, SIG_DFL);
	while (receive_request(fd, passed))
		launch(fd, passed, &mask);
	_exit(EXIT_SUCCESS);
}

struct error *launcher_start(struct launcher *l, bool divert_stdout)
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
		be_launcher(ends[1]);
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

static bool send_words(int gate, const char *const *words)
{
	for (; words && *words; words++)
		if (!send_all(gate, *words, strlen(*words) + 1))
			return false;
	return true;
}

struct error *workload_spawn(struct workload *w, const struct launcher *l,
			     const struct workload_spec *spec)
{
	struct error *err;
	pid_t pid = 0;
	int ends[2];

	if (!open_channel(ends))
		return error_os(errno, "cannot start a process");
	if (send_request(l->fd, (int[]){ spec->input, spec->output, ends[1] }))
		receive_all(l->fd, &pid, sizeof(pid));
	close(ends[1]);
	if (pid <= 0) {
		close(ends[0]);
		return pid ? error_os(-pid, "cannot start a process") : launcher_gone();
	}
	*w = (struct workload){ .launcher = l, .pid = pid, .gate = ends[0] };
	if (send_words(w->gate, spec->settings) && send_all(w->gate, &(char){ GO }, 1) &&
	    send_words(w->gate, spec->argv))
		return NULL;
	err = error_os(errno, "cannot run %s", *spec->argv);
	return error_worst(err, workload_wait(w, &(struct workload_exit){ 0 }));
}

struct error *workload_release(struct workload *w)
{
	w->began = clock_now();
	return send_all(w->gate, &(char){ GO }, 1) ? NULL :
						     error_os(errno, "cannot start the workload");
}

int workload_exec_error(struct workload *w)
{
	struct usage_reading first;
	int errnum;

	if (receive_all(w->gate, &first, sizeof(first))) {
		w->began = first.time;
		w->user_before = first.user;
		w->system_before = first.system;
		w->queued_before = first.queued;
	}
	return receive_all(w->gate, &errnum, sizeof(errnum)) ? errnum : 0;
}

static uint64_t since(uint64_t before, uint64_t after)
{
	return after - MIN(before, after);
}

struct error *workload_wait(struct workload *w, struct workload_exit *out)
{
	struct usage_reading last;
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
		.queued = since(w->queued_before, last.queued),
	};
	return NULL;
}
