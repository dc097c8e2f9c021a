/* What `presult top` shows, apart from how: a snapshot of recent samples, and a place in it. */
#pragma once

#include "model/hotspots.h"
#include "report/top/recent.h"

enum top_tab { TAB_FUNCTIONS, TAB_THREADS, TAB_WAITS, TABS };

/* The caller sets the selection, and zeroes the rest. */
struct browser {
	const struct selection *selection;

	/* What the user chose. Call browser_list() after a change. */
	enum top_tab tab;
	bool by_total;
	struct buf filter;
	VEC(char *) subjects; /* the callers of the last are shown; each came from the one before */
	size_t cursor;

	struct measured running, waiting;
	struct recent_totals totals;
	struct view view;
	struct hotspots list; /* only the rows that pass the filter */
};

/* Takes a new snapshot, and lists it. */
struct error *browser_refresh(struct browser *b, const struct recent *recent);

struct error *browser_list(struct browser *b);

/* Opens the callers of the row under the cursor. */
struct error *browser_enter(struct browser *b);

/* Goes back to at most @depth subjects. */
void browser_leave(struct browser *b, size_t depth);

void browser_release(struct browser *b);
