/* The kernel's announcements of generated code, from every process on every CPU. */
#pragma once

#include "base/vec.h"
#include "capture/ring.h"
#include "stream/record.h"

/* All zeroes is one that is not open. */
struct bpf_watch {
	VEC(struct ring) rings; /* each descriptor can be read once its ring has a record */
	struct abi_decoder *decoder;
	struct ring_scratch *scratch;
};

/* Times are by CLOCK_MONOTONIC, or by the @perf_clock. A refusal leaves no ring open. */
struct error *bpf_watch_open(struct bpf_watch *w, bool perf_clock);

/* Gives @sink the `ksym`, `bpfprog` and `lost` records so far, a ring at a time. */
struct error *bpf_watch_drain(struct bpf_watch *w, struct sink sink);

void bpf_watch_release(struct bpf_watch *w);
