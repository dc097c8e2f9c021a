/*
 * What one process of a benchmark harness has reported. `presult cat` reads it for
 * us: that knows every format, and pcapture starts without their libraries.
 */
#pragma once

#include <sys/stat.h>

#include "base/strmap.h"
#include "stream/record.h"

typedef VEC(struct record *) recordvec;

/*
 * All that it says of one benchmark. Repetitions within a process are no independent
 * evidence, so of each metric only the median one is here.
 */
struct reported_run {
	struct str key;		  /* its name and configuration */
	struct record *run, *end; /* `run` is NULL for what the harness gives no name */
	recordvec values;	  /* `metric` and `count` */
	recordvec others;	  /* such as tests */
};

/* All zeroes is a new one. */
struct harness {
	const char *path; /* NULL for its standard output */
	struct stat before;
	bool has_output;
	int output;
	struct strmap runs;
};

/* Before each run. @path is as for --results. *@output is for the workload, or -1. */
struct error *harness_prepare(struct harness *h, const char *path, int *output);

/* After a run: replaces the runs. It is an error if there is nothing new. */
struct error *harness_read(struct harness *h);

/* After a run that failed: shows the end of what it printed. */
void harness_show_output(const struct harness *h, const struct diag *diag);

void harness_release(struct harness *h);

static inline const struct reported_run *harness_run(const struct harness *h, size_t index)
{
	return strmap_at(&h->runs, index)->ptr;
}

static inline struct str reported_name(const struct record *value)
{
	return record_str(value, value->type == REC_METRIC ? F_NAME : F_EVENT);
}

static inline double reported_amount(const struct record *value)
{
	return value->type == REC_METRIC ? record_real(value, F_AMOUNT) :
					   (double)record_u64(value, F_VALUE);
}
