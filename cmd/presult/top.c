/* presult top: the hottest functions of the last seconds, as they change. */
#include "report/top/top.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "presult/commands.h"

#define DELAY_MIN (10 * NSEC_PER_MSEC)
#define TIME_MAX (3600 * NSEC_PER_SEC)

/* A signal that would end us waits until the terminal is restored, and then does. */
static struct error *run_guarded(struct top_options *opts)
{
	static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
				     SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };
	sigset_t held, before;
	struct error *err;

	sigemptyset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		sigaddset(&held, fatal[i]);
	opts->stop_fd = signalfd(-1, &held, SFD_CLOEXEC);
	if (opts->stop_fd < 0)
		return error_os(errno, "signalfd");
	sigprocmask(SIG_BLOCK, &held, &before);
	err = top_run(opts);
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(opts->stop_fd);
	return err;
}

static struct error *run_top(struct top_options *opts, const char *path)
{
	if (!isatty(STDOUT_FILENO))
		return error_new("top needs a terminal; presult report writes to files and pipes");
	if (path && strcmp(path, "-") && !freopen(path, "r", stdin))
		return error_os(errno, "%s", path);
	if (isatty(STDIN_FILENO))
		return error_new(
			"top needs a stream, as in: pcapture -p PID | pbuildid | presult top");
	setlocale(LC_CTYPE, "");
	return run_guarded(opts);
}

int cmd_top(char **args)
{
	struct top_options opts = { .span = 5 * NSEC_PER_SEC, .delay = NSEC_PER_SEC / 2 };
	const struct option_spec options[] = {
		OPT_DURATION(0, "window", "SECONDS", &opts.span, "how far back to look (5)"),
		OPT_DURATION(0, "delay", "SECONDS", &opts.delay, "between two updates (0.5)"),
		OPT_STRING(0, "event", "NAME", &opts.selection.event,
			   "the samples of this event, not of the first"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult top",
		.synopsis = "[OPTION]... [STREAM]",
		.summary = "Show the hottest functions of a live stream's last seconds.",
		.options = options,
	};

	args = tool_parse(&usage, args);
	if (args[0] && args[1])
		tool_misuse(&usage, "give one stream");
	if (MIN(opts.span, opts.delay) < DELAY_MIN || MAX(opts.span, opts.delay) > TIME_MAX)
		tool_misuse(&usage, "--window and --delay go from 10 ms to an hour");
	return tool_status(run_top(&opts, args[0]));
}
