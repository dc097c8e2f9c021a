/*
 * Generated code that only /proc/kallsyms tells of: the trampolines that were
 * there before the capture and, without privilege, the programs too. They come
 * last in that file, which takes the kernel tens of milliseconds to produce, so
 * it is read in steps and may be abandoned.
 */
#pragma once

#include "base/vec.h"
#include "stream/record.h"

/* All zeroes is one with nothing to do. */
struct ksym_scan {
	bool active;
	bool with_programs;
	int fd;
	struct buf text; /* an unfinished line */
	struct arena names;
	VEC(struct scanned_ksym) found;
};

/* Leaves @s inactive if @path cannot be read, or hides the addresses. */
void ksym_scan_start(struct ksym_scan *s, const char *path, bool with_programs);

/* Reads a little more, while @s is active. */
struct error *ksym_scan_step(struct ksym_scan *s);

/* Once it is not, writes and forgets what it found: `ksym` records with no time. */
struct error *ksym_scan_write(struct ksym_scan *s, struct sink out);

void ksym_scan_release(struct ksym_scan *s);
