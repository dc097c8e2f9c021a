/* Being told to stop, and passing that on to a workload. */
#pragma once

#include "capture/launcher.h"

enum interrupt {
	INTERRUPT_NONE,
	INTERRUPT_SENT,
	INTERRUPT_TYPED, /* the terminal has told the workload too */
};

/* Takes the waiting signals from @signal_fd, a signalfd that does not block. */
enum interrupt interrupt_take(int signal_fd);

/*
 * Ends @w and its descendants: by SIGTERM, and after some seconds or another
 * typed interrupt by SIGKILL. workload_wait() will then return at once.
 */
void workload_stop(const struct workload *w, enum interrupt why, int signal_fd);

/* Waits for @w to end. False if a signal comes first, or the @deadline, unless that is 0. */
bool workload_await(const struct workload *w, int signal_fd, uint64_t deadline);
