/* The command line of each process of a run, by its `comm` and `fork` records. */
#pragma once

#include "base/idmap.h"
#include "base/strmap.h"
#include "stream/record.h"

/* All zeroes is empty. */
struct process_commands {
	struct idmap by_pid;
	struct strmap lines;
	bool has_lines; /* if not, this run's records tell no more than its own `cmd` */
};

/* Takes any record. */
struct error *process_commands_apply(struct process_commands *c, const struct record *rec);

/* Appends that of @rec's process, or its name if it ended too soon. False if neither is known. */
bool process_commands_put(const struct process_commands *c, const struct record *rec,
			  struct buf *out);

void process_commands_release(struct process_commands *c);
