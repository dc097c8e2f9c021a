/* What perf.data knows of mapped files beyond its MMAP records: build IDs, and the kernel. */
#pragma once

#include "base/cursor.h"
#include "base/strmap.h"
#include "stream/record.h"

/* All zeroes is an empty one. */
struct build_ids {
	struct strmap by_path;
	const struct strmap_entry *vmlinux; /* where perf knew the kernel by its file */
};

/* Reads one TOOL_BUILD_ID record, header and all. FEATURE_BUILD_ID is a series of them. */
struct error *build_ids_read(struct build_ids *ids, struct cursor *c);

void build_ids_release(struct build_ids *ids);

/* Completes a `map` record from the decoder. False if it says nothing and is best left out. */
bool perf_map_complete(const struct build_ids *ids, struct record *map);
