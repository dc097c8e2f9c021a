#include "common/tool.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/map.h"
#include "base/version.h"

#define CLEAR_LINE "\r\033[K"

static bool progress_shown;

/* One write a message, so that the tools of a pipeline do not mix their lines. */
static void print_line(const char *message, bool passing)
{
	struct buf line = { 0 };

	if (progress_shown)
		buf_puts(&line, CLEAR_LINE);
	if (message) {
		buf_printf(&line, "%s: ", program_invocation_short_name);
		escape_terminal(&line, str_from(message));
	}
	if (!passing)
		buf_putc(&line, '\n');
	progress_shown = passing && message;
	error_free(fd_write_all(STDERR_FILENO, "standard error",
				line.failed ? STR("out of memory\n") : buf_str(&line)));
	buf_release(&line);
}

static void say(void *ctx UNUSED, const char *message)
{
	print_line(message, false);
}

static void progress(void *ctx UNUSED, const char *message)
{
	print_line(message, true);
}

const struct diag *tool_diag(void)
{
	static const struct diag plain = { say, NULL, NULL }, lively = { say, progress, NULL };

	return isatty(STDERR_FILENO) ? &lively : &plain;
}

static struct error *name_memory_limit(struct error *err)
{
	struct rlimit limit;

	if (err->errnum != ENOMEM || getrlimit(RLIMIT_AS, &limit) ||
	    limit.rlim_cur == RLIM_INFINITY)
		return err;
	return error_remedy(err, "this needs more than the limit of %zu MiB that ulimit -v sets",
			    (size_t)(limit.rlim_cur / MIB));
}

int tool_status(struct error *err)
{
	int status;

	err = error_worst(map_check(), err);
	if (!err)
		return EXIT_SUCCESS;
	err = name_memory_limit(err);
	status = err->kind == ERROR_NEGATIVE ? EXIT_NEGATIVE : EXIT_TROUBLE;
	if (err->kind == ERROR_CLOSED)
		status = 128 + SIGPIPE;
	else if (*err->message)
		print_line(err->message, false);
	error_free(err);
	return status;
}

void tool_misuse(const struct usage *usage, const char *fmt, ...)
{
	struct error *err;
	va_list args;

	va_start(args, fmt);
	err = error_vof(ERROR_TROUBLE, fmt, args);
	va_end(args);
	tool_status(error_remedy(err, "see %s --help", usage->command));
	exit(usage->trouble ? usage->trouble : EXIT_TROUBLE);
}

static _Noreturn void print_and_exit(struct buf *text)
{
	struct error *err = fd_write_all(STDOUT_FILENO, "standard output", buf_str(text));

	buf_release(text);
	exit(tool_status(err));
}

static void write_help(const struct usage *usage, const struct subcommand *commands,
		       const struct option_spec *common, struct buf *out)
{
	struct str forms = str_from(usage->synopsis), form;
	const char *page = usage->page ? usage->page : usage->command;

	while (str_line(&forms, &form))
		buf_printf(out, "%s %s %.*s\n", out->len ? "      " : "usage:", usage->command,
			   STR_ARG(form));
	buf_printf(out, "\n%s\n\n", usage->summary);
	for (const struct subcommand *c = commands; c && c->name; c++)
		buf_printf(out, "  %-16s%s\n%s", c->name, c->summary, c[1].name ? "" : "\n");
	options_help(common, out);
	if (usage->options)
		options_help(usage->options, out);
	buf_printf(out, "\nThe manual has more, and examples: man %.*s\n", (int)strcspn(page, " "),
		   page);
}

static char **parse(const struct usage *usage, const struct subcommand *commands, char **args)
{
	bool help = false, version = false;
	const struct option_spec common[] = {
		OPT_FLAG('h', "help", &help, "print this help"),
		OPT_FLAG(0, "version", &version, "print the version"),
		OPT_END,
	};
	const struct option_spec *const tables[] = { common, usage->options, NULL };
	struct error *err = options_parse(tables, args, usage->options_first || commands);
	struct buf text = { 0 };

	if (err)
		tool_misuse(usage, "%s", err->message);
	if (help)
		write_help(usage, commands, common, &text);
	else if (version)
		buf_printf(&text, "%.*s (perfpipe) " PERFPIPE_VERSION "\n",
			   (int)strcspn(usage->command, " "), usage->command);
	else
		return args;
	print_and_exit(&text);
}

char **tool_parse(const struct usage *usage, char **args)
{
	return parse(usage, NULL, args);
}

int tool_dispatch(const struct usage *usage, const struct subcommand *commands, char **args)
{
	args = parse(usage, commands, args);
	if (!*args)
		tool_misuse(usage, "no command given");
	for (; commands->name; commands++)
		if (!strcmp(*args, commands->name))
			return commands->run(args + 1);
	tool_misuse(usage, "unknown command '%s'", *args);
}

static bool is_pipe(const char *path)
{
	struct stat st;

	if (strcmp(path, "-") ? stat(path, &st) : fstat(STDIN_FILENO, &st))
		return false;
	return S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode);
}

bool tool_reads_pipe(char *const *paths)
{
	bool piped = !*paths && is_pipe("-");

	for (; *paths; paths++)
		piped |= is_pipe(*paths);
	return piped;
}

static void ignore_once(int signal UNUSED)
{
}

void tool_await_input(char *const *paths)
{
	struct sigaction once = { .sa_handler = ignore_once }, old;

	if (!*paths && isatty(STDIN_FILENO))
		print_line("no file given, so reading the terminal; Ctrl-D ends that", false);
	once.sa_flags = (int)(SA_RESETHAND | SA_RESTART);
	if (tool_reads_pipe(paths) && !sigaction(SIGINT, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(SIGINT, &once, NULL);
}
