/*
 * A stage that removes what differs between two runs of one program, for diff:
 *
 * - Times, CPUs, copied stacks, and the records that only tell of scheduling or
 *   of the machine's speed are dropped.
 * - Process and thread ids count from 1, in order of appearance.
 * - Each file is mapped at a multiple of 2^32 plus its file offset, and addresses
 *   move with it, so user code can still be named afterwards.
 * - Samples and decoded records come last in their run, thread by thread.
 */
#pragma once

#include "stream/record.h"

struct stable;

/* NULL when memory runs out. */
struct stable *stable_new(struct sink next);
struct sink stable_sink(struct stable *s);
struct error *stable_finish(struct stable *s);
void stable_free(struct stable *s);
