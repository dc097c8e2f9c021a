/*
 * Holds a benchmark's output back until its last run, so that the rest of the pipe
 * cannot disturb a measurement. It is a process in a session of its own: if the
 * capture is killed, the runs that were finished still reach the reader.
 */
#pragma once

#include "stream/output.h"

/* All zeroes is none. */
struct output_keeper {
	pid_t pid;
	const struct output *output;
};

/*
 * Takes the place of @output's file, which it starts to write when it has @cap bytes.
 * Call this while the process has one thread.
 */
struct error *output_keeper_start(struct output_keeper *k, const struct output *output,
				  uint64_t cap, const struct diag *diag);

/* Once all has been written to the output: lets it go, and waits for the reader to take it. */
struct error *output_keeper_finish(struct output_keeper *k);
