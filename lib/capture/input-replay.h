/*
 * Gives every run the same standard input, or the first would do all the work. A file
 * is rewound. What comes from a pipe or a socket is kept in a scratch file, and fed to
 * each run through a pipe of its own.
 *
 * Nothing is taken before a run has read from its pipe: our input may never end, or be
 * meant for the `while read` loop around us.
 */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/error.h"

/* All zeroes leaves the input alone. */
struct input_replay {
	enum { REPLAY_NONE, REPLAY_FILE, REPLAY_PIPE, REPLAY_SOCKET } kind;
	off_t start; /* in a file */

	int copy; /* the scratch file, if any bytes are `copied` */
	off_t copied;

	/* Of the current run. */
	bool feeding;
	pthread_t feeder;
	int pipe, stop;
	struct error *failure;
};

void input_replay_init(struct input_replay *r);
void input_replay_release(struct input_replay *r);

/* *@fd is the next run's input, for the caller to close; or -1 if it is to have ours. */
struct error *input_replay_begin(struct input_replay *r, int *fd);

/* The run is over. An error means that it did not get all of its input. */
struct error *input_replay_end(struct input_replay *r);
