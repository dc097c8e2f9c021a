/*
 * Saves what was sampled to the build-ID cache. Copying takes time, so the
 * capture only hands files in, and another thread may save them. The capture
 * goes on without the cache, so trouble here is a remark, made once.
 */
#pragma once

#include "elf/file.h"

struct saver;

/* NULL when memory runs out. */
struct saver *saver_new(const struct diag *diag);

/* Takes over @fd. The strings must outlive the saver. */
void saver_add_file(struct saver *k, int fd, const char *name, struct str buildid);

/* @vdso must outlive the saver. */
void saver_add_vdso(struct saver *k, const struct elf_file *vdso);

/* Saves the files that have been handed in. One thread at a time may call this. */
void saver_save(struct saver *k);

/* Saves the symbols of the running kernel, on the same terms. */
void saver_save_kernel(struct saver *k, struct str buildid, struct str boot);

/* Saves what is left first. Accepts NULL. */
void saver_free(struct saver *k);
