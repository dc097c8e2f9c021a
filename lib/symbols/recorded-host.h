/* Where a run was recorded, and so what this machine's /proc and /tmp can say about it. */
#pragma once

#include "base/boot.h"
#include "stream/record.h"

struct recorded_host {
	char boot[BOOT_ID_MAX]; /* empty if unknown */
	bool this_boot;		/* it is known to be the running one */
	bool elsewhere;		/* it is known to be another host, or another boot */
	uint64_t born;		/* no process is older, in nanoseconds since the epoch; or 0 */
};

void recorded_host_from_run(struct recorded_host *host, const struct record *run);
