/*
 * The kernel's side of one run: its events, rings and add-ons, from opening them
 * to their last record. run.h decides when each step is taken.
 */
#pragma once

#include "capture/attach.h"
#include "capture/duplicates.h"
#include "capture/recorder.h"
#include "capture/session.h"

struct collector {
	struct session *session;
	probevec probes;
	struct rings rings;
	struct abi_decoder *decoder;
	struct attachment attachment;
	struct duplicate_filter duplicates;
	struct coverage coverage;
	struct recorder recorder;
	VEC(struct addon *) addons;
	pidvec command;	     /* its process, for those of them that take a list */
	struct addon *clock; /* the one that tells the time, if any */
	uint64_t origin;     /* a time before every record */
	uint64_t modules_seen, modules_due;
	bool follows_modules;
	bool enabled, was_enabled;
	uint64_t repeat_at, repeat_after; /* when to give the last order again, or 0 */
};

/* Opens all, and starts tracking. Call collector_release() whatever the outcome. */
struct error *collector_open(struct collector *c, struct session *session,
			     const struct run_status *run, pid_t command);
void collector_release(struct collector *c);

/* Writes all that precedes the first sample. */
struct error *collector_begin(struct collector *c, struct run_status *run);

/* Enables the events, but for those that the command's exec will. */
void collector_start(struct collector *c);
void collector_enable(struct collector *c, bool on);

struct error *collector_mark(struct collector *c, struct str name);

/* Writes what has happened until just now. */
struct error *collector_turn(struct collector *c);

/* The same without a margin, for when the workload has ended. */
struct error *collector_catch_up(struct collector *c);

/* Stops the events, and writes the rest of their records, then their counts. */
struct error *collector_finish(struct collector *c, struct run_status *run);

/* After that and the workload's exit: writes the CPU time that was not sampled. */
struct error *collector_account(struct collector *c, const struct run_status *run);
