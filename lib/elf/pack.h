/* A tar of files in the cache's layout, which unpacks as a --debug-dir. */
#pragma once

#include "base/strmap.h"
#include "elf/keeper.h"
#include "stream/output.h"

/* The caller sets `out`, and zeroes the rest. */
struct pack {
	struct output *out;
	struct strmap members;
	struct buf name;
};

/* Writes each file that it is given, once. */
struct keeper pack_keeper(struct pack *p);

/* Writes the end of the archive. */
struct error *pack_finish(struct pack *p);

void pack_release(struct pack *p);
