/* The running kernel and its modules, as `map` records. */
#pragma once

#include "stream/record.h"

/* @root is what precedes /proc and /sys: "" for this machine. */

/* Appends the kernel's build ID to @hex, if it has one. */
void kernel_build_id(const char *root, struct buf *hex);

/* If the kernel hides its addresses there is no record, and the error has EACCES. */
struct error *kernel_map(const char *root, uint64_t time, struct sink out);

/* Writes nothing if the modules are as the last call left them in *@seen, which starts at 0. */
struct error *kernel_module_maps(const char *root, uint64_t time, struct sink out, uint64_t *seen);
