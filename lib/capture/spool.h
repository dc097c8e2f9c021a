/*
 * Stands between a capture and its output, so that a slow reader never keeps us
 * from the rings. A thread does the writing. What it cannot yet be rid of waits
 * in memory, and then in a scratch file.
 */
#pragma once

#include "stream/input.h"
#include "stream/output.h"

struct spool;

/*
 * Diverts @output, which must outlive the spool. At @cap waiting bytes it is full.
 * The thread calls @before ahead of each write.
 */
struct error *spool_open(struct output *output, uint64_t cap, struct pause_hook before,
			 const struct diag *diag, struct spool **out);

/* Writes nothing until it is closed or full. */
void spool_hold(struct spool *s);

/* Then the caller should leave out what it can. A little later, writing to it blocks. */
bool spool_is_full(const struct spool *s);

/* Why the output has failed, if it has. Each call makes a new error. */
struct error *spool_error(struct spool *s);

/* Waits until all is written, and frees @s. Accepts NULL. */
struct error *spool_close(struct spool *s);
