/* A live capture's dealings with the process: its output, its signals and its exit status. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "capture/capture.h"
#include "pcapture/pcapture.h"

/* SIGINT is taken even where it is ignored, as in a script's background jobs; nohup is heeded. */
static struct error *take_signals(sigset_t *taken, int *fd)
{
	struct sigaction hangup;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigaddset(taken, SIGINT);
	sigaddset(taken, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(taken, SIGHUP);
	sigprocmask(SIG_BLOCK, taken, NULL);
	*fd = signalfd(-1, taken, SFD_NONBLOCK | SFD_CLOEXEC);
	return *fd < 0 ? error_os(errno, "signalfd") : NULL;
}

static void let_pass(int signal UNUSED)
{
}

/* While a slow reader takes the rest, one more signal of a kind is survived, but not two. */
static void return_signals(const sigset_t *taken)
{
	const struct sigaction once = { .sa_handler = let_pass,
					.sa_flags = (int)(SA_RESETHAND | SA_RESTART) };

	for (int signal = 1; signal < SIGRTMIN; signal++)
		if (sigismember(taken, signal) == 1)
			sigaction(signal, &once, NULL);
	sigprocmask(SIG_UNBLOCK, taken, NULL);
}

/* The workload must not keep us from the rings. Its launcher is forked by now. */
static void take_precedence(void)
{
	enum { BOOST = 10 };

	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - BOOST);
}

static struct error *run_and_close(const struct capture_options *opts, struct capture_setup *setup,
				   int *status)
{
	struct error *err, *late;
	struct session session;
	sigset_t taken;

	sigemptyset(&taken);
	TRY(take_signals(&taken, &setup->signal_fd));
	take_precedence();
	err = capture_run(&session, opts, setup, status);
	close(setup->signal_fd);
	return_signals(&taken);
	late = capture_close(&session);
	if (late && !err)
		*status = STATUS_TROUBLE;
	return error_worst(err, late);
}

int capture_live(const struct capture_options *opts, const struct filter_options *io,
		 const struct diag *diag)
{
	struct launcher launcher = { 0 };
	struct capture_setup setup = { .launcher = &launcher, .diag = diag };
	struct error *err = NULL;
	int status = STATUS_TROUBLE;

	if (opts->command)
		err = launcher_start(&launcher, capture_output_is_stdout(io->output));
	if (!err)
		err = capture_output_open(&setup.output, io->output, io->encoding, OUTPUT_LIVE);
	if (!err)
		err = run_and_close(opts, &setup, &status);
	launcher_stop(&launcher);
	if (err && err->kind == ERROR_CLOSED)
		status = tool_status(err);
	else
		tool_status(err);
	capture_output_close(&setup.output, opts, tool_diag());
	return status;
}
