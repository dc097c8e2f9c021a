/* Records, made from /proc, for the processes that were there before a capture. */
#pragma once

#include "capture/proc.h"
#include "stream/record.h"

/*
 * Gives @out the `comm` of each thread and the `map` of each executable region of
 * @pids, or of all processes if there are none. Start tracking first, and pass a
 * @time from before that: then the kernel's records mend whatever changes meanwhile.
 */
struct error *snapshot_processes(const pidvec *pids, uint64_t time, struct sink out);
