/*
 * The files that processes map. Each is opened as soon as we hear of it, through
 * the process itself, since its path may lead elsewhere for us, or soon nowhere.
 * Those that turn out to be sampled go to the saver.
 */
#pragma once

#include "capture/saver.h"
#include "stream/record.h"

struct mapped;

/* NULL when memory runs out. Free @saver first, since it borrows from this. */
struct mapped *mapped_new(struct saver *saver);
void mapped_free(struct mapped *m);

/* Follows every record of a capture. Completes a `map` with what identifies its file. */
struct error *mapped_apply(struct mapped *m, struct record *rec);

/* From now on all files count as sampled, as a hardware trace needs them to. */
void mapped_keep_all(struct mapped *m);

/* Has any sample been in the kernel? */
bool mapped_kernel_sampled(const struct mapped *m);
