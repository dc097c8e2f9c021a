/*
 * The way from a run's sources to the stream. It merges them by time, and lets
 * the files, runtimes and spool have their say on each record.
 */
#pragma once

#include "capture/mapped-files.h"
#include "capture/runtime/runtimes.h"
#include "capture/spool.h"
#include "capture/stack-copy.h"
#include "stream/writer.h"

struct recorder {
	struct writer *writer;
	struct spool *spool;
	struct mapped_files *mapped;
	struct runtimes runtimes; /* the caller initialises them */
	struct sink filters;	  /* gets the merged records; a stage may be put in front of it */

	struct stack_copies stack_copies;
	VEC(struct record *) early; /* those whose time has not come, the latest last */
	uint64_t time;		    /* that the stream has reached */
	uint64_t dropped, untold;   /* because the spool was full; not yet in a `lost` record */
};

void recorder_init(struct recorder *r, struct writer *writer, struct spool *spool,
		   struct mapped_files *mapped);
void recorder_release(struct recorder *r);

/* For records in time order. One that is late is given the time that the stream has reached. */
struct sink recorder_sink(struct recorder *r);

/* For records from elsewhere: each is copied, and waits until the stream reaches its time. */
struct sink recorder_side_sink(struct recorder *r);

/* Nothing more will come from up to @time. */
struct error *recorder_advance(struct recorder *r, uint64_t time);

/* Writes all that waits. */
struct error *recorder_finish(struct recorder *r);
