/* PERF_RECORD_SAMPLE. Its fields come in the order that perf_event_open(2) lists. */
#pragma once

#include "abi/state.h"

struct error *abi_decode_sample(struct abi_decoder *d, struct raw_record *raw, struct sink sink);

/* 0 unless its user frames were deferred. */
uint64_t abi_sample_cookie(struct raw_record *raw);
