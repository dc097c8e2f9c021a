/*
 * How to unwind Go. Its runtime moves to the thread's own stack for system calls, the
 * clock and C, which neither its table nor its DWARF describes. It leaves the frame
 * pointer alone as it does, so the kernel's chain of those leads back to the goroutine.
 */
#pragma once

#include "symbols/runtime/go-table.h"
#include "unwind/rules.h"

/* *@out is in @arena, or NULL unless @addr is Go's, for x86-64. */
struct error *go_rules_at(const struct go_table *t, uint64_t addr, struct arena *arena,
			  const struct frame_rules **out);
