/* What every tool's main() does alike: its command line, its messages and its exit status. */
#pragma once

#include "base/options.h"

enum { EXIT_NEGATIVE = 1, EXIT_TROUBLE = 2 };

struct usage {
	const char *command;  /* "pdecode", or "presult report" */
	const char *synopsis; /* what follows the command; one form a line */
	const char *summary;
	const char *page; /* of the manual, if not the tool's own */
	const struct option_spec *options;
	bool options_first; /* the first operand ends the options */
	int trouble;	    /* the status for a bad command line, if not EXIT_TROUBLE */
};

/*
 * Returns the operands among @args (argv + 1), ending in NULL. Exits after
 * --help, --version or a mistake.
 */
char **tool_parse(const struct usage *usage, char **args);

/* Exits over a mistake in the command line. */
_Noreturn PRINTF(2, 3) void tool_misuse(const struct usage *usage, const char *fmt, ...);

struct subcommand {
	const char *name, *summary;
	int (*run)(char **args); /* gets what follows the name, and returns the exit status */
};

/* Runs the one of @commands that @args names. The list ends in a NULL name. */
int tool_dispatch(const struct usage *usage, const struct subcommand *commands, char **args);

/* Prints remarks on standard error, after the tool's name. */
const struct diag *tool_diag(void);

/*
 * Prints and frees @err, and returns the exit status that it stands for. Accepts NULL.
 * A negative answer with an empty message prints nothing.
 */
int tool_status(struct error *err);

/* Is one of @paths (none, or "-": standard input) a pipe? */
bool tool_reads_pipe(char *const *paths);

/*
 * Call it before reading @paths. For a pipe, it outlives the first Ctrl-C, so that the capture at
 * the other end can finish. For a terminal, it says why nothing seems to happen.
 */
void tool_await_input(char *const *paths);
