/* The running kernel and its modules, as `map` records. */
#pragma once

#include "stream/record.h"

/* @root is what precedes /proc and /sys: "" for this machine. */

/* Appends the kernel's build ID to @hex, if it has one. */
void kernel_build_id(const char *root, struct buf *hex);

/* If the kernel hides its addresses there are no records, and the error has EACCES. */
struct error *kernel_maps(const char *root, uint64_t time, struct sink out);
