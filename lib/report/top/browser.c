#include "report/top/browser.h"

static void forget_list(struct browser *b)
{
	hotspots_release(&b->list);
	view_release(&b->view);
	b->list = (struct hotspots){ 0 };
	b->view = (struct view){ 0 };
}

static struct error *snapshot(const struct browser *b, const struct recent *recent, bool waits,
			      struct measured *m)
{
	measured_release(m);
	*m = (struct measured){ .selection = b->selection, .group_by = "tid" };
	TRY(recent_replay(recent, waits, (struct sink){ measured_put, m }));
	return measured_finish(m);
}

struct error *browser_refresh(struct browser *b, const struct recent *recent)
{
	forget_list(b);
	b->totals = recent_totals(recent);
	TRY(snapshot(b, recent, false, &b->running));
	TRY(snapshot(b, recent, true, &b->waiting));
	return browser_list(b);
}

static bool holds(struct str text, struct str part)
{
	for (; text.len >= part.len; text = str_skip(text, 1))
		if (!strncasecmp(text.ptr, part.ptr, part.len))
			return true;
	return false;
}

struct error *browser_list(struct browser *b)
{
	const struct measured *m = b->tab == TAB_WAITS ? &b->waiting : &b->running;
	struct str filter = b->subjects.len ? STR("") : buf_str(&b->filter);
	size_t kept = 0;

	forget_list(b);
	b->view.subject = b->subjects.len ? vec_last(&b->subjects) : NULL;
	b->view.kind = b->view.subject	     ? VIEW_CALLERS :
		       b->tab == TAB_THREADS ? VIEW_GROUPS :
					       VIEW_FUNCTIONS;
	b->view.by_total = b->by_total || b->view.subject;
	TRY(view_open(
		&b->view, m,
		profile_event(&m->profile, b->tab == TAB_WAITS ? NULL : b->selection->event)));
	TRY(hotspots_find(&b->list, &b->view));
	vec_for_each(row, &b->list.rows)
		if (holds(row->name, filter) || holds(row->place, filter))
			b->list.rows.items[kept++] = *row;
	b->list.rows.len = kept;
	b->cursor = MIN(b->cursor, kept ? kept - 1 : 0);
	return buf_error(&b->filter);
}

struct error *browser_enter(struct browser *b)
{
	const struct hotspot *row = b->list.rows.len ? &b->list.rows.items[b->cursor] : NULL;
	char *name;

	/* What has no library is no function, as the root is not. */
	if (!row || b->tab == TAB_THREADS || !row->place.len)
		return NULL;
	name = str_dup(row->name);
	if (!name || !vec_push(&b->subjects, name)) {
		free(name);
		return error_nomem();
	}
	b->cursor = 0;
	return NULL;
}

void browser_leave(struct browser *b, size_t depth)
{
	while (b->subjects.len > depth)
		free(b->subjects.items[--b->subjects.len]);
	b->cursor = 0;
}

void browser_release(struct browser *b)
{
	forget_list(b);
	browser_leave(b, 0);
	vec_release(&b->subjects);
	measured_release(&b->running);
	measured_release(&b->waiting);
	buf_release(&b->filter);
}
