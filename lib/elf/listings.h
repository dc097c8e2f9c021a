/*
 * A missing file costs a system call in each place where it might be. So once very many have
 * been asked about, each directory is read once instead, and what is put there later goes
 * unseen. Threads may share this.
 */
#pragma once

#include "base/str.h"

struct listings;

/* NULL when memory runs out. */
struct listings *listings_new(void);

/* Accepts NULL. */
void listings_free(struct listings *l);

/* False only if @path under @dir is sure not to exist, with any suffix that starts with a dot. */
bool listings_may_hold(struct listings *l, struct str dir, struct str path);
