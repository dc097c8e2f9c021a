/* The kernel's symbols as the cache keeps them: /proc/kallsyms, for one build and one boot. */
#pragma once

#include "base/buf.h"
#include "stream/image.h"

/* What a kernel is filed under. @buildid may be empty. */
struct image kallsyms_image(struct str buildid);

/* Appends the build ID of the running kernel; false if it has none. */
bool kallsyms_running_build_id(struct buf *hex);

/* Appends the name of the file for @boot, which may be empty. */
void kallsyms_name(struct buf *name, struct str boot);

/*
 * Appends the symbols under @proc, without those of BPF programs, whose addresses
 * are soon reused. If the kernel hides its addresses, the error has EACCES.
 */
struct error *kallsyms_snapshot(const char *proc, struct buf *out);

/* Is any address in @text, the first few KiB of the file, other than 0? */
bool kallsyms_shows_addresses(struct str text);

/* Appends a line for each loaded module: its name and its address. */
struct error *kallsyms_modules(const char *proc, struct buf *out);
