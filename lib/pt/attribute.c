#include "pt/attribute.h"

/* Keeps a trace without times, or one that is all gaps, from taking quadratic time. */
enum { CANDIDATES_MAX = 4096 };

void attribute_afresh(struct attribution *a)
{
	const struct context *contexts = a->contexts->items;

	a->time = packets_time(a->packets);
	a->stale = false;
	while (a->index && contexts[a->index].from > a->time)
		a->index--;
	attribute_by_time(a, 0);
}

void attribute_by_time(struct attribution *a, uint64_t ip)
{
	const struct context *c = attribution_context(a);
	bool bound = ip && c->tid != NO_ID && !context_is_kernel(c, ip);

	a->stale &= a->time == packets_time(a->packets);
	a->time = packets_time(a->packets);
	for (; a->index + 1 < a->contexts->len && c[1].from <= a->time; c++, a->index++)
		if (bound && c[1].tid != c->tid)
			break;
}

void attribute_pause(struct attribution *a, uint64_t ip)
{
	a->paused_at = ip;
	a->stale = true;
}

static uint64_t latest_possible(struct attribution *a)
{
	if (a->packets->pos > a->next_offset)
		a->next_time = packets_next_time(a->packets, &a->next_offset);
	return a->next_time;
}

/* Can the context of the moment not be right for code at @ip? */
static bool is_vacant(const struct attribution *a, uint64_t ip)
{
	const struct context *c = attribution_context(a);

	return (c->tid == NO_ID || a->time > c->end) && !context_is_kernel(c, ip);
}

void attribute_by_place(struct attribution *a, uint64_t ip)
{
	const struct context *now = attribution_context(a);
	size_t last = MIN(a->contexts->len - 1, a->index + CANDIDATES_MAX), fallback = a->index;
	bool vacant = is_vacant(a, ip), unmapped = !context_find(now, ip);
	bool stranger = a->stale && (a->paused_at ? a->paused_at != ip : unmapped);

	a->stale = false;
	if (!vacant && !unmapped && !stranger)
		return;
	for (size_t i = a->index + 1; i <= last; i++) {
		const struct context *c = &a->contexts->items[i];
		bool same = c->tid == now->tid;

		if (c->from > latest_possible(a) || (!same && !vacant && !stranger))
			break;
		if (c->tid == NO_ID || (same && !vacant && !unmapped))
			continue;
		if (context_find(c, ip)) {
			a->index = i;
			return;
		}
		if (vacant && fallback == a->index)
			fallback = i;
	}
	a->index = fallback;
}
