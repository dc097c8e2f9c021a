#include "base/progress.h"

#include <inttypes.h>
#include <time.h>

enum { FIRST = CLOCKS_PER_SEC / 2, INTERVAL = CLOCKS_PER_SEC / 5 };

void progress_add(struct progress *p, uint64_t bytes)
{
	uint64_t now = p->diag && p->diag->progress ? (uint64_t)clock() : 0;

	p->done += bytes;
	if (now < FIRST || now < p->shown_at + INTERVAL)
		return;
	p->shown_at = now;
	if (p->total)
		diag_progress(p->diag, "%s: %" PRIu64 "%% of %.1f MiB", p->doing,
			      MIN(100 * p->done / p->total, 100), (double)p->total / MIB);
	else
		diag_progress(p->diag, "%s: %.1f MiB", p->doing, (double)p->done / MIB);
}

void progress_end(const struct progress *p)
{
	if (p->shown_at)
		diag_progress(p->diag, NULL);
}
