/* What `go test -bench` prints, a line at a time, for the formats that carry it. */
#pragma once

#include "formats/format.h"

/* The caller sets the first member, and zeroes the rest. */
struct go_bench {
	struct result_file *file;
	struct str pending; /* a name whose numbers are to follow the benchmark's own output */
	struct str begun;   /* the one that the last line announced, with -v */
	bool verbose;	    /* so that what benchmarks print stands between the results */
	bool failed;	    /* in this package */
};

/* @line must stay valid until go_bench_finish(). */
struct error *go_bench_line(void *go_bench, struct str line);
void go_bench_finish(struct go_bench *g);
