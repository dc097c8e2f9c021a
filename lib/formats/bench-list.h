/*
 * The runs of a benchmark harness, held until all are known: a batch is named by a
 * hash of what it measured, so that it has one name however its file was saved.
 *
 * All strings are copied. Like a struct buf, a list remembers its first failure and
 * then stops growing; bench_list_emit() returns that.
 */
#pragma once

#include "base/strmap.h"
#include "formats/quota.h"
#include "stream/record.h"

/* The owner sets the quota, and zeroes the rest. */
struct bench_list {
	struct quota quota;
	struct error *err;
	struct strmap strings;
	struct strmap repetitions; /* by name and configuration: how many so far */
	struct strmap directions;  /* by a metric's name: whether higher is better */
	const struct bench_setting *settings;
	VEC(struct bench_run) runs;
	VEC(struct bench_metric) metrics;
	VEC(uint64_t) batches;
	bool in_batch;
};

/* These hold for the runs that follow. An empty @value unsets. */
void bench_describe(struct bench_list *l, enum field f, struct str value);
void bench_configure(struct bench_list *l, struct str key, struct str value);
void bench_unconfigure(struct bench_list *l);

/* Starts the next repetition of @name. */
void bench_add_run(struct bench_list *l, struct str name);

/* These are about the last run. Higher is better if the name or the unit is that of a rate. */
void bench_add_metric(struct bench_list *l, struct str name, double value, struct str unit);
void bench_fail(struct bench_list *l, int64_t status, struct str reason);

/* A run that has a single metric. */
void bench_add_value(struct bench_list *l, struct str name, const char *metric, double value,
		     struct str unit);

/* Says which way the metrics called @name improve, those already added too. */
void bench_set_better(struct bench_list *l, struct str name, bool higher);

/* The runs that follow are those of another process. */
static inline void bench_end_batch(struct bench_list *l)
{
	l->in_batch = false;
}

struct error *bench_list_emit(struct bench_list *l, const char *source, struct sink sink);
void bench_list_release(struct bench_list *l);

/* Gives @run a batch that is named by @hash. The field points into @text. */
enum { BATCH_NAME_SIZE = 17 };
void run_set_batch(struct record *run, char text[BATCH_NAME_SIZE], uint64_t hash);
