/* Draws a browser on the current screen of ncurses. */
#pragma once

#include "report/top/browser.h"

struct screen_status {
	const char *mode;   /* "paused" and the like, or NULL */
	const char *remark; /* or NULL */
	bool typing;	    /* the filter */
};

struct error *screen_draw(struct browser *b, const struct screen_status *status);

/* How many rows of the list there is room for. */
size_t screen_rows(void);
