/*
 * The exact CPU time of each thread that the launcher's children ever have, however
 * short its life. As a thread ends, the kernel reports its time on each of the CPUs.
 */
#pragma once

#include "capture/ring.h"
#include "capture/scope.h"

/* All zeroes reports nothing. */
struct task_times {
	VEC(struct ring) rings;
	int anchor; /* open if above 0 */
};

/* Call it before @launcher starts a workload. If the kernel refuses, nothing is reported. */
void task_times_open(struct task_times *t, pid_t launcher, const cpuvec *cpus);
void task_times_close(struct task_times *t);

/* Gives @note the reports that were there at the call before. A thread has one for each ring. */
void task_times_drain(struct task_times *t, void (*note)(void *ctx, pid_t tid, uint64_t time),
		      void *ctx);
