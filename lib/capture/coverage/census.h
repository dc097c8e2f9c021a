/*
 * The threads of one run, by the records that pass: what each is called, how much of
 * it was sampled, and which the kernel has stopped telling us of.
 */
#pragma once

#include "base/idmap.h"
#include "base/strmap.h"
#include "capture/proc.h"
#include "stream/record.h"

/* All the threads of one name. */
struct command_time {
	struct str name;

	/* Of those whose CPU time is known. */
	uint64_t threads, time, period;

	/* Of the processes that have become setuid or the like, as far as /proc has shown it. */
	uint64_t hidden, hidden_time;
};

struct census_task {
	pid_t pid, tid;
	struct command_time *command;
	uint64_t period; /* of its samples */
	uint64_t time, reports;
	uint64_t seen;	 /* if it is hidden: its CPU time when we last looked */
	bool is_loading; /* it has called exec, and not yet mapped anything */
	bool has_ended;
	bool lacks_cmdline; /* the caller's */
};

/* The caller sets the first three members, and zeroes the rest. */
struct census {
	bool (*measures_time)(void *ctx, struct str event);
	void *ctx;
	size_t reports; /* how often census_note_time() is called for each thread */

	struct strmap commands;
	struct idmap tasks; /* by thread ID; one that has ended stays until its time is known */
	VEC(struct census_task) hidden;
	uint64_t threads, period; /* in all */
};

struct error *census_apply(struct census *c, const struct record *rec);

/* The thread @tid, if it is one of ours, has ended after @time on one of the CPUs. */
void census_note_time(void *census, pid_t tid, uint64_t time);

/* Looks how much CPU time the hidden processes have had. Call it often: they may end. */
void census_watch_hidden(struct census *c);

/* A process other than @except that still runs; if any is on a CPU or wants one, such a one. */
const struct census_task *census_find_survivor(const struct census *c, pid_t except, bool *busy);

void census_release(struct census *c);

static inline const struct command_time *census_command(const struct census *c, size_t index)
{
	return strmap_at(&c->commands, index)->ptr;
}
