#include "capture/runtime/jvm-attach.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "capture/proc.h"
#include "capture/runtime/remote.h"

#define KNOCK ".attach_pid%d"
#define SOCKET ".java_pid%d"

/* How long a JVM gets to see the file before we take it away. */
enum { PATIENCE_MILLISECONDS = 2000, PAUSE_MILLISECONDS = 10 };

enum { TEXT_MAX = 64 };

static bool is_listening(const struct jvm_attachment *a)
{
	char name[TEXT_MAX];
	struct stat st;

	snprintf(name, sizeof(name), SOCKET, a->own_pid);
	return !fstatat(a->tmp, name, &st, AT_SYMLINK_NOFOLLOW) && S_ISSOCK(st.st_mode);
}

/* The thread that answers the signal exists only once the JVM is up, and not under -Xrs. */
static bool answers_signals(pid_t pid, struct buf *text)
{
	char name[TEXT_MAX];
	pidvec threads = { 0 };
	bool found = false;

	proc_threads(pid, &threads);
	vec_for_each(tid, &threads) {
		snprintf(name, sizeof(name), "task/%d/comm", *tid);
		found |= proc_read(pid, name, text) && str_is(buf_str(text), "Signal Dispatch\n");
	}
	vec_release(&threads);
	return found;
}

static bool catches_quit(pid_t pid, struct buf *text)
{
	struct str rest = proc_read(pid, "status", text) ? buf_str(text) : STR(""), line;
	uint64_t caught;

	while (str_line(&rest, &line))
		if (str_eat(&line, "SigCgt:") && parse_hex(str_trim(line), &caught))
			return caught >> (SIGQUIT - 1) & 1;
	return false;
}

/* Replaces @text with the file of counters that the JVM has mapped, if it has one. */
static bool read_counters(pid_t pid, struct buf *text)
{
	const char *found =
		proc_read(pid, "maps", text) ? strstr(buf_cstr(text), "/tmp/hsperfdata_") : NULL;
	char *path =
		found ? str_printf("/proc/%d/root%.*s", pid, (int)strcspn(found, "\n"), found) :
			NULL;
	struct error *err;

	buf_clear(text);
	err = path ? file_read(path, MIB, text) : NULL;
	error_free(err);
	free(path);
	return path && !err;
}

/* Before a counter's name stands a header, whose last word says where the value is. */
static bool allows_attach(pid_t pid, struct buf *text)
{
	enum { HEADER = 20, OFFSET = sizeof(uint32_t) };
	static const char name[] = "sun.rt.jvmCapabilities";
	const char *found = read_counters(pid, text) ?
				    memmem(buf_cstr(text), text->len, name, sizeof(name)) :
				    NULL;
	size_t at = found ? (size_t)(found - text->data) : 0;

	return at >= HEADER &&
	       field_at(buf_str(text), at - HEADER + field_at(buf_str(text), at - OFFSET, OFFSET),
			1) == '1';
}

static bool knock(struct jvm_attachment *a)
{
	char name[TEXT_MAX];
	int fd;

	snprintf(name, sizeof(name), KNOCK, a->own_pid);
	fd = openat(a->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	a->knocked = true;
	close(fd);
	return !kill(a->pid, SIGQUIT);
}

static void stop_knocking(struct jvm_attachment *a)
{
	char name[TEXT_MAX];

	snprintf(name, sizeof(name), KNOCK, a->own_pid);
	if (a->knocked)
		unlinkat(a->tmp, name, 0);
	a->knocked = false;
}

bool jvm_attach_open(struct jvm_attachment *a, pid_t pid, struct buf *scratch)
{
	int64_t own_pid = proc_status(pid, "NSpid");
	char path[TEXT_MAX];

	snprintf(path, sizeof(path), "/proc/%d/root/tmp", pid);
	*a = (struct jvm_attachment){
		.pid = pid,
		.own_pid = own_pid > 0 ? (pid_t)own_pid : pid,
		.tmp = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
	};
	if (a->tmp < 0 || (geteuid() && proc_status(pid, "Uid") != geteuid()))
		return false;
	return is_listening(a) || (answers_signals(pid, scratch) && allows_attach(pid, scratch) &&
				   catches_quit(pid, scratch) && knock(a));
}

/* Anyone may have put a socket in /tmp. */
static bool is_its_socket(const struct jvm_attachment *a, int fd)
{
	struct ucred peer;

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) &&
	       peer.pid == a->pid;
}

/* A request is the protocol's version, an operation and three arguments, each with a NUL. */
int jvm_attach_ask(struct jvm_attachment *a, const char *command)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	char request[TEXT_MAX];
	int len = snprintf(request, sizeof(request), "1%cjcmd%c%s%c%c", 0, 0, command, 0, 0) + 1;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" SOCKET, a->tmp,
		 a->own_pid);
	if (fd >= 0 && !connect(fd, (struct sockaddr *)&address, sizeof(address)) &&
	    is_its_socket(a, fd) && send(fd, request, (size_t)len, MSG_NOSIGNAL) == len) {
		stop_knocking(a);
		return fd;
	}
	if (fd >= 0)
		close(fd);
	return -1;
}

void jvm_attach_close(struct jvm_attachment *a)
{
	for (int waited = 0;
	     a->knocked && !is_listening(a) && !kill(a->pid, 0) && waited < PATIENCE_MILLISECONDS;
	     waited += PAUSE_MILLISECONDS)
		usleep(PAUSE_MILLISECONDS * 1000);
	stop_knocking(a);
	if (a->tmp >= 0)
		close(a->tmp);
	a->tmp = -1;
}
