/*
 * The command that perf started, as the records show it. That names the run where the header
 * does not, as in perf 7.3. And since a pipe does not mark its end, only the command's exit
 * tells one that is whole from one whose perf was killed.
 */
#pragma once

#include <limits.h>

#include "base/cursor.h"

/* All zeroes is a recording without one. */
struct perf_workload {
	uint32_t pid;
	char name[NAME_MAX + 1]; /* empty until it has called exec */
	bool mapped, exited;
};

/* Takes each of the kernel's records, in any order but that perf's own come first. */
void perf_workload_notice(struct perf_workload *w, struct str raw);
