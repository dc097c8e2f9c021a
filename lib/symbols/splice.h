/*
 * Puts the frames that a runtime gave a sample (`rtstack`) among its native ones, each where
 * its anchor lies. A runtime is a function in runtime/, and a row in splice.c.
 */
#pragma once

#include "symbols/runtime/frames.h"
#include "symbols/symbolizer.h"
#include "unwind/unwind.h"

/* Changes @trace, which is that of @sample; and its `ip`, if the leaf is no longer that. */
struct error *splice_frames(struct splice *s, struct process_view *view, struct record *sample,
			    struct backtrace *trace);

void splice_release(struct splice *s);
