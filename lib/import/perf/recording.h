/* One perf.data on its way to a sink: what is known of it, and what is waiting its turn. */
#pragma once

#include "import/order.h"
#include "import/perf/bpf.h"
#include "import/perf/counts.h"
#include "import/perf/deferred.h"
#include "import/perf/maps.h"
#include "import/perf/run.h"

struct recording {
	const char *name;
	const struct diag *diag;
	struct sink sink;

	struct abi_decoder *decoder;
	struct order *order;
	struct attrs attrs;
	struct build_ids build_ids;
	struct bpf_sections bpf;
	struct counts counts;
	struct deferred deferred;
	struct arena arena;

	bool piped; /* the caller's */
	struct perf_run run;
	bool run_announced;
	unsigned rounds;
	struct record auxinfo;
	bool auxinfo_waits;
	bool idle_named;

	uint64_t lost,
		lost_by_perf; /* as the kernel said at the time, and as perf read at the end */
	uint64_t malformed;   /* records that were left out */
	struct error *flaw;   /* the first sign that the recording is not whole */
};

/* Release @r whatever the outcome. It must not move. */
struct error *recording_init(struct recording *r, const char *name, const struct diag *diag,
			     struct sink sink);
void recording_release(struct recording *r);

/* Notes that a part is missing or damaged. The rest is still delivered. */
PRINTF(2, 3) void recording_flaw(struct recording *r, const char *fmt, ...);

/* Copies what it needs of a feature's section, and marks @c if that is cut short. */
struct error *recording_read_feature(struct recording *r, uint64_t feature, struct cursor *c);

/* Writes the definitions that are waiting: the run, its events, and its kind of trace. */
struct error *recording_announce(struct recording *r);

/* Takes one of the kernel's records. It lies in the mapping @file, or if that is NULL is copied. */
struct error *recording_add(struct recording *r, struct str raw, const struct str *file);

/* As for order_end_round(). */
struct error *recording_end_round(struct recording *r);

/* Writes all that is left, and `end` unless there is a flaw, which becomes an ERROR_CUT. */
struct error *recording_finish(struct recording *r);
