/* The stacks of one event that --focus and --ignore let through, and a way to look at them. */
#pragma once

#include "model/measured.h"

enum { KEYS_MAX = 8 };

enum view_kind {
	VIEW_FUNCTIONS,
	VIEW_LIBRARIES,
	VIEW_LINES,  /* the groups are source lines */
	VIEW_GROUPS, /* the groups are threads, hosts or the like */
	VIEW_CALLERS,
	VIEW_CALLEES,
};

struct view {
	/* The caller sets these, and zeroes the rest. */
	enum view_kind kind;
	size_t outer; /* so many of the keys divide the rows; the next is that of lines or groups */
	const char *subject; /* the function whose callers or callees are wanted */
	bool by_total;	     /* tables put the largest total first, not the largest self */
	bool by_samples;     /* every sample weighs the same, whatever its period */
	bool among_others;   /* nobody will miss the other events in it */

	const struct measured *measured;
	const struct profile *profile;
	const struct sampled_event *event; /* NULL if nothing was sampled */
	VEC(const struct stack *) stacks;
	struct tally total;
	struct tally shown; /* less than the total only if there is a subject */
	bool raw;	    /* some of the stacks have not been through pbuildid */

	uint8_t *marks; /* private */
};

/* Looks at @event of @m, which must outlive the view. */
struct error *view_open(struct view *v, const struct measured *m,
			const struct sampled_event *event);
void view_release(struct view *v);

/* Is @stack one of those that count towards the total? */
bool view_admits(const struct view *v, const struct stack *stack);

bool view_is_subject(const struct view *v, uint32_t function);

/* The ERROR_NEGATIVE for a subject that no stack has. */
struct error *view_lacks_subject(const struct view *v);

static inline uint64_t view_weight(const struct view *v, struct tally t)
{
	return v->by_samples ? t.samples : t.period;
}

static inline double view_percent(const struct view *v, struct tally t)
{
	uint64_t total = view_weight(v, v->total);

	return total ? 100 * (double)view_weight(v, t) / (double)total : 0;
}

/* What a flame graph stacks up. What is no function has an empty library. */
typedef VEC(struct function) pathvec;

/* Replaces @path with that of @stack, from the bottom up. False when memory runs out. */
bool view_path(const struct view *v, const struct stack *stack, pathvec *path);

/* How many of the first levels of a path are not frames. */
size_t view_labels(const struct view *v);

/* The value of @stack for the key at @index, or UNKNOWN_NAME. */
struct str view_value(const struct stack *stack, size_t index);

/* Are the weights nanoseconds? */
static inline bool view_is_timed(const struct view *v)
{
	return v->event && v->event->timed && !v->by_samples && !v->measured->weight;
}

struct unit view_unit(const struct view *v);

/* A weight for people: "1.25 s", or "3400 page-faults". */
struct amount view_amount(const struct view *v, double weight);
