/* Which files it takes to name a stream on another day or another machine. */
#pragma once

#include "stream/record.h"
#include "symbols/gather.h"

struct needs;

/* NULL when memory runs out. */
struct needs *needs_new(void);

/* Accepts NULL. */
void needs_free(struct needs *n);

/* Takes the stream. What counts is the code of the processes that it has addresses of. */
struct sink needs_sink(struct needs *n);

/* Finds all that the stream so far needs. What is missing is only a remark. */
struct error *needs_gather(struct needs *n, const struct gatherer *g);
