#include "capture/output-keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/spool.h"

#define CHUNK (256 * KIB)

static struct error *do_nothing(void *ctx UNUSED)
{
	return NULL;
}

static struct error *copy_all(int from, struct output *to)
{
	for (;;) {
		char *at = buf_reserve(output_buf(to), CHUNK);
		ssize_t got = at ? TEMP_FAILURE_RETRY(read(from, at, CHUNK)) : 0;

		if (got <= 0)
			return buf_error(output_buf(to));
		buf_advance_to(output_buf(to), at + got);
		TRY(output_flush(to));
	}
}

static struct error *keep(int from, uint64_t cap, const struct diag *diag)
{
	struct output *output;
	struct spool *spool;
	struct error *err;

	TRY(output_open(NULL, OUTPUT_PRIVATE, &output));
	TRY(spool_open(output, cap, (struct pause_hook){ do_nothing, NULL }, diag, &spool));
	spool_hold(spool);
	err = copy_all(from, output);
	return error_worst(spool_close(spool), err);
}

/* Its exit status is an errno. */
static _Noreturn void be_keeper(const int ends[2], int to, uint64_t cap, const struct diag *diag)
{
	struct error *err;

	setsid();
	close(ends[1]);
	dup2(to, STDOUT_FILENO);
	err = keep(ends[0], cap, diag);
	if (!err)
		_exit(EXIT_SUCCESS);
	_exit(err->kind == ERROR_CLOSED ? EPIPE : err->errnum ?: EIO);
}

struct error *output_keeper_start(struct output_keeper *k, const struct output *output,
				  uint64_t cap, const struct diag *diag)
{
	struct error *err = NULL;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return error_os(errno, "cannot start a process");
	pid = fork();
	if (!pid)
		be_keeper(ends, output_fd(output), cap, diag);
	if (pid < 0) {
		err = error_os(errno, "cannot start a process");
	} else {
		dup3(ends[1], output_fd(output), O_CLOEXEC);
		*k = (struct output_keeper){ pid, output };
	}
	close(ends[0]);
	close(ends[1]);
	return err;
}

struct error *output_keeper_finish(struct output_keeper *k)
{
	int status = 0;

	if (!k->pid)
		return NULL;

	/* This closes the pipe, and leaves the output a descriptor of its own to close. */
	dup3(STDERR_FILENO, output_fd(k->output), O_CLOEXEC);
	TEMP_FAILURE_RETRY(waitpid(k->pid, &status, 0));
	k->pid = 0;
	if (!status)
		return NULL;
	if (WEXITSTATUS(status) == EPIPE)
		return error_of(ERROR_CLOSED, "%s: closed by its reader", output_name(k->output));
	return error_os(WEXITSTATUS(status) ?: EINTR, "%s: cannot write", output_name(k->output));
}
