#include "report/top/screen.h"

#include <inttypes.h>
#define NCURSES_NOMACROS
#include <ncurses.h>

#include "base/escape.h"
#include "base/utf8.h"

enum { HEAD_ROWS = 3, FOOT_ROWS = 1, FIGURES_WIDTH = 30, PLACE_WIDTH = 24, HOT_PERCENT = 5 };

#define KEYS "q quit  Space pause  / filter  Enter callers  Left back  Tab next view  s sort"

struct pen {
	struct buf text, safe, fitted;
};

size_t screen_rows(void)
{
	return (size_t)MAX(LINES - HEAD_ROWS - FOOT_ROWS, 1);
}

/* Writes and empties the pen's text, in at most @width columns, and pads it to that if asked. */
static void put(struct pen *p, int width, attr_t style, bool padded)
{
	size_t room = (size_t)MAX(0, MIN(width, COLS - 1 - getcurx(stdscr)));

	buf_clear(&p->safe);
	buf_clear(&p->fitted);
	escape_terminal(&p->safe, buf_str(&p->text));
	utf8_shorten(&p->fitted, buf_str(&p->safe), room);
	if (padded)
		buf_repeat(&p->fitted, ' ', room - utf8_width(buf_str(&p->fitted)));
	attrset((int)style);
	addstr(buf_cstr(&p->fitted));
	buf_clear(&p->text);
}

static void put_head(struct pen *p, const struct browser *b, const struct screen_status *status)
{
	static const char *const tabs[TABS] = { "f Functions", "t Threads", "w Waits" };
	const struct view *v = &b->view;

	move(0, 0);
	for (enum top_tab tab = 0; tab < TABS; tab++) {
		buf_printf(&p->text, " %s ", tabs[tab]);
		put(p, COLS, tab == b->tab ? A_REVERSE : A_NORMAL, false);
	}
	buf_printf(&p->text, "  %s", status->mode ? status->mode : "");
	put(p, COLS, A_BOLD, false);
	move(1, 0);
	if (v->subject)
		buf_printf(&p->text, "Callers of %s. ", v->subject);
	buf_printf(&p->text, "Last %.1f s: %" PRIu64 " samples", (double)b->totals.span / 1e9,
		   b->totals.samples);
	if (b->totals.lost)
		buf_printf(&p->text, ", %" PRIu64 " lost", b->totals.lost);
	if (v->event)
		buf_printf(&p->text, "; %s%s%s", view_amount(v, (double)v->total.period).text,
			   view_is_timed(v) ? " of " : "",
			   view_is_timed(v) ? v->event->name.ptr : "");
	put(p, COLS, A_NORMAL, false);
}

/* The pen holds the figures. */
static void put_row(struct pen *p, int y, struct str name, struct str place, attr_t style)
{
	int place_width = COLS >= 80 ? PLACE_WIDTH : 0;

	move(y, 0);
	put(p, FIGURES_WIDTH, style, true);
	buf_put_str(&p->text, name);
	put(p, COLS - 1 - FIGURES_WIDTH - place_width, style, true);
	buf_printf(&p->text, "  %.*s", STR_ARG(place));
	put(p, place_width, style, true);
}

static void put_list(struct pen *p, const struct browser *b)
{
	const struct view *v = &b->view;
	size_t first = b->cursor - b->cursor % screen_rows();
	bool threads = v->kind == VIEW_GROUPS;

	buf_printf(&p->text, "%7s  %7s  %10s", v->by_total ? "Self" : "Self*",
		   v->by_total ? "Total*" : "Total", view_is_timed(v) ? "Time" : "");
	put_row(p, HEAD_ROWS - 1,
		str_from(threads    ? "Thread" :
			 v->subject ? "Caller" :
				      "Function"),
		str_from(threads ? "tid" : "Library"), A_UNDERLINE);
	for (size_t i = first; i < MIN(b->list.rows.len, first + screen_rows()); i++) {
		const struct hotspot *row = &b->list.rows.items[i];
		double self = view_percent(v, row->self);
		double time = (double)(v->by_total ? row->total : row->self).period;

		buf_printf(&p->text, "%6.2f%%  %6.2f%%  %10s", self, view_percent(v, row->total),
			   view_is_timed(v) ? view_amount(v, time).text : "");
		put_row(p, HEAD_ROWS + (int)(i - first), threads ? row->place : row->name,
			threads ? row->name : row->place,
			(i == b->cursor ? A_REVERSE : 0) | (self >= HOT_PERCENT ? A_BOLD : 0));
	}
	if (v->event)
		return;
	move(HEAD_ROWS, 0);
	buf_puts(&p->text,
		 b->tab == TAB_WAITS ?
			 "No wait has ended. Waits need: pcapture --switch | pctxsw --wall" :
			 "No samples. The program may be idle.");
	put(p, COLS, A_NORMAL, false);
}

static void put_foot(struct pen *p, struct browser *b, const struct screen_status *status)
{
	move(LINES - 1, 0);
	if (status->typing || b->filter.len) {
		buf_printf(&p->text, "Filter: %s%s  ", buf_cstr(&b->filter),
			   status->typing ? "_" : "");
		put(p, COLS, A_BOLD, false);
	}
	buf_puts(&p->text, status->remark ? status->remark : KEYS);
	put(p, COLS, status->remark ? A_BOLD : A_DIM, false);
}

struct error *screen_draw(struct browser *b, const struct screen_status *status)
{
	struct pen p = { 0 };
	bool failed;

	erase();
	if (LINES > HEAD_ROWS + FOOT_ROWS) {
		put_head(&p, b, status);
		put_list(&p, b);
		put_foot(&p, b, status);
	}
	refresh();
	failed = p.text.failed || p.safe.failed || p.fitted.failed;
	buf_release(&p.text);
	buf_release(&p.safe);
	buf_release(&p.fitted);
	return failed ? error_nomem() : NULL;
}
