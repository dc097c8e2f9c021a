/* What a bundle's JSON says, checked, and with its traces mapped into memory. */
#pragma once

#include "base/strmap.h"
#include "stream/record.h"

struct bundle_source {
	const char *name;
	struct str json;
	struct str dir; /* what precedes a relative path: empty, or ending in a slash */
};

struct bundle_module {
	int64_t pid; /* KERNEL_PID for the kernel */
	uint64_t address;
	const char *path;
	const char *file;   /* a copy, or NULL */
	struct str buildid; /* lower-case hex, or empty */
};

struct bundle_thread {
	int64_t pid, tid;
	struct str trace; /* may be empty */
};

struct bundle_cpu {
	int64_t id;
	struct str trace, switches;
	const char *switches_path;
};

/* All zeroes is an empty one. Its strings are in its arena. */
struct description {
	struct record auxinfo;
	const char *arch;
	VEC(struct bundle_module) modules;
	VEC(struct bundle_thread) threads;
	VEC(struct bundle_cpu) cpus;
	struct arena arena;
};

/* Release @d whatever the outcome. */
struct error *description_read(struct description *d, const struct bundle_source *source);
void description_release(struct description *d);
