/*
 * jit-PID.dump, in which a JIT compiler notes the code that it makes and moves, with
 * times and lines. The compiler maps the file, so a `map` record tells where it is.
 */
#pragma once

#include "stream/record.h"

struct jitdump;

bool is_jitdump_path(struct str path);

/* Takes over @fd, even on failure. The file may be empty, and may grow. NULL without memory. */
struct jitdump *jitdump_new(int fd);

/* Accepts NULL. */
void jitdump_free(struct jitdump *d);

/*
 * Gives @out a `jit` record without `time` and `pid` for each change up to @until, by
 * CLOCK_MONOTONIC; for all, if the file goes by another clock. A file that is damaged ends
 * there. Once the end is reached, it looks for more only if the file @may_have_grown.
 */
struct error *jitdump_read(struct jitdump *d, uint64_t until, bool may_have_grown, struct sink out);
