/*
 * The files that processes map. Each is opened as soon as we hear of it, through
 * the process itself, since its path may lead elsewhere for us, or soon nowhere.
 * Those that turn out to be sampled go to the cache queue.
 */
#pragma once

#include "capture/cache-queue.h"
#include "stream/record.h"

struct mapped_files;

/* NULL when memory runs out. Free @cache_queue first, since it borrows from this. */
struct mapped_files *mapped_files_new(struct cache_queue *cache_queue);
void mapped_files_free(struct mapped_files *m);

/* Follows every record of a capture. Completes a `map` with what identifies its file. */
struct error *mapped_files_apply(struct mapped_files *m, struct record *rec);

/* From now on all files count as sampled, as a hardware trace needs them to. */
void mapped_files_keep_all(struct mapped_files *m);

/* Has any sample been in the kernel? */
bool mapped_files_kernel_sampled(const struct mapped_files *m);
