/* A recipe's commands: split into words, run without a shell, and logged. */
#pragma once

#include "fetch/job.h"

struct steps {
	struct job *job;
	const char *dir;		      /* where they run */
	const char *prefix, *remote, *events; /* for {prefix}, {remote} and {events} */
	const char *log;		      /* the file that their output is appended to */
};

/* Runs each command of @key, and ends one that takes over @seconds, unless that is 0. */
struct error *steps_run(const struct steps *s, const char *key, unsigned seconds);

/* Shows the end of the log as remarks. */
void steps_show_log(const struct steps *s);
