/* The BPF side band of a capture: `ksym`, `bpfprog` and `btf` records. */
#pragma once

#include "capture/addon.h"

/*
 * For one run, which is timed by CLOCK_MONOTONIC or by the @perf_clock. Lack of
 * privilege is no error; *@out is NULL if it leaves nothing to be learnt.
 */
struct error *bpf_addon_new(bool perf_clock, const struct diag *diag, struct addon **out);
