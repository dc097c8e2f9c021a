/*
 * Saves what was sampled to the build-ID cache. Copying takes time, so the
 * capture only hands files in, and another thread may save them. The capture
 * goes on without the cache, so trouble here is a remark, made once.
 */
#pragma once

#include "elf/file.h"

struct cache_queue;

/* NULL when memory runs out. */
struct cache_queue *cache_queue_new(const struct diag *diag);

/* Takes over @fd. The strings must outlive the cache queue. */
void cache_queue_add_file(struct cache_queue *q, int fd, const char *name, struct str buildid);

/* @vdso must outlive the cache queue. */
void cache_queue_add_vdso(struct cache_queue *q, const struct elf_file *vdso);

/* Saves the files that have been handed in. One thread at a time may call this. */
void cache_queue_save(struct cache_queue *q);

/* Saves the symbols of the running kernel, on the same terms. */
void cache_queue_save_kernel(struct cache_queue *q, struct str buildid, struct str boot);

/* Saves what is left first. Accepts NULL. */
void cache_queue_free(struct cache_queue *q);
