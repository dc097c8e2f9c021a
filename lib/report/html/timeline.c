#include "report/html/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "base/hash.h"

enum { SAMPLES_HELD = 1 << 20, SAMPLES_SHOWN = 50000, LANES_MAX = 100 };

/* A thread of one run. */
struct lane {
	const struct run *run;
	struct str tid, comm;
	uint64_t *start; /* of its run */
	size_t order;	 /* of arrival; SIZE_MAX once it has joined the others */
	double weight;
	double phase; /* of thinning */
};

struct timed_sample {
	const struct stack *stack;
	struct lane *lane;
	uint64_t time;
	double period, count; /* of all the samples that it stands for */
};

struct timeline {
	const struct measured *measured;
	size_t key;
	VEC(struct timed_sample) samples;
	struct strmap lanes, starts;
	struct buf scratch;
};

struct timeline *timeline_new(const struct measured *m, size_t key)
{
	struct timeline *t = malloc(sizeof(*t));

	if (t)
		*t = (struct timeline){ .measured = m, .key = key };
	return t;
}

void timeline_free(struct timeline *t)
{
	vec_release(&t->samples);
	strmap_release(&t->lanes);
	strmap_release(&t->starts);
	buf_release(&t->scratch);
	free(t);
}

static struct lane *lane_of(struct timeline *t, const struct stack *stack)
{
	const struct run *run = t->measured->run;
	struct str tid = stack_value(stack, t->key);
	struct lane *lane;

	buf_clear(&t->scratch);
	buf_put_str(&t->scratch, STRMAP_KEY(run->index));
	buf_put_str(&t->scratch, tid);
	lane = strmap_value(&t->lanes, buf_str(&t->scratch), sizeof(*lane));
	if (lane && !lane->run)
		*lane = (struct lane){
			.run = run,
			.tid = tid,
			.start = strmap_value(&t->starts, STRMAP_KEY(run->index),
					      sizeof(*lane->start)),
			.order = strmap_len(&t->lanes),
			.phase = ldexp((double)hash_u64(strmap_len(&t->lanes)), -64),
		};
	return lane && lane->start && !t->scratch.failed ? lane : NULL;
}

/*
 * Leaves about @goal samples of @event. One with less than a quantum is kept with a chance in
 * proportion, and then weighs a quantum: so sums stay unbiased, and every long wait stays.
 */
static void thin(struct timeline *t, const struct sampled_event *event, size_t goal)
{
	size_t count = 0, kept = 0;
	double quantum = 0;

	vec_for_each(m, &t->samples) {
		count += m->stack->event == event;
		quantum += m->stack->event == event ? fmax(m->period, 1) / (double)goal : 0;
	}
	if (count <= goal)
		return;
	vec_for_each(m, &t->samples) {
		double chance =
			m->stack->event == event ? fmin(1, fmax(m->period, 1) / quantum) : 1;

		m->lane->phase += chance;
		if (m->lane->phase < 1)
			continue;
		m->lane->phase--;
		m->period /= chance;
		m->count /= chance;
		t->samples.items[kept++] = *m;
	}
	t->samples.len = kept;
}

struct error *timeline_add(void *timeline, const struct stack *stack, uint64_t time,
			   uint64_t period)
{
	struct timeline *t = timeline;
	const struct profile *p = &t->measured->profile;
	size_t events = strmap_len(&p->events);
	struct lane *lane;

	if (!time)
		return NULL;
	lane = lane_of(t, stack);
	if (!lane ||
	    !vec_push(&t->samples, (struct timed_sample){ stack, lane, time, (double)period, 1 }))
		return error_nomem();
	lane->comm = stack->comm;
	*lane->start = *lane->start ? MIN(*lane->start, time) : time;
	if (t->samples.len >= SAMPLES_HELD + events)
		for (size_t i = 0; i < events; i++)
			thin(t, profile_event_at(p, i), MAX(SAMPLES_HELD / 2 / events, 1));
	return NULL;
}

static int compare_lanes(const void *pa, const void *pb)
{
	const struct strmap_entry *a = *(void *const *)pa, *b = *(void *const *)pb;
	const struct lane *first = a->ptr, *second = b->ptr;

	return COMPARE(second->weight, first->weight);
}

static int compare_samples(const void *pa, const void *pb)
{
	const struct timed_sample *a = pa, *b = pb;
	int order = COMPARE(a->lane->order, b->lane->order);

	return order ? order : COMPARE(a->time, b->time);
}

/* Keeps the samples whose stacks have a path, and returns how many lanes had to be joined. */
static size_t arrange(struct timeline *t, const struct view *v, const uint32_t *path_of)
{
	size_t kept = 0, joined = 0;

	vec_for_each(m, &t->samples)
		if (path_of[m->stack->index])
			t->samples.items[kept++] = *m;
	t->samples.len = kept;
	thin(t, v->event, SAMPLES_SHOWN);
	vec_for_each(m, &t->samples) {
		m->time = (m->time - *m->lane->start) / NSEC_PER_USEC;
		m->lane->weight += m->period;
	}

	/* This spoils the map for lookups, of which there are no more. */
	vec_sort(&t->lanes.entries, compare_lanes);
	for (size_t i = LANES_MAX; i < strmap_len(&t->lanes); i++) {
		struct lane *lane = strmap_at(&t->lanes, i)->ptr;

		lane->order = SIZE_MAX;
		joined += lane->weight > 0;
	}
	vec_sort(&t->samples, compare_samples);
	return joined;
}

static void open_lane(struct timeline *t, const struct lane *lane, size_t joined, struct buf *out)
{
	buf_clear(&t->scratch);
	if (lane->order == SIZE_MAX)
		buf_printf(&t->scratch, "%zu more threads", joined);
	else
		buf_printf(&t->scratch, "%.*s %.*s", STR_ARG(lane->comm), STR_ARG(lane->tid));
	if (lane->order != SIZE_MAX && strmap_len(&t->starts) > 1)
		buf_printf(&t->scratch, ", run %" PRIu32, lane->run->index + 1);
	buf_puts(out, "{\"name\":");
	escape_json(out, buf_str(&t->scratch));
	buf_puts(out, ",\"samples\":[");
}

static void put_timeline(struct timeline *t, struct page_lines *lines, const uint32_t *path_of,
			 struct buf *out)
{
	const struct view *v = lines->stacks->view;
	size_t joined = arrange(t, v, path_of);
	double length = 1;

	if (!t->samples.len)
		return;
	buf_puts(out, ",\n\"timeline\":{\"lanes\":[");
	vec_for_each(m, &t->samples) {
		bool is_first = m == t->samples.items || m->lane->order != m[-1].lane->order;
		uint32_t path = path_of[m->stack->index] - 1;

		buf_puts(out, !is_first ? ",\n" : m != t->samples.items ? "]},\n" : "");
		if (is_first)
			open_lane(t, m->lane, joined, out);
		buf_printf(out, "%" PRIu64 ",%d,%.0f,%" PRIu32 ",%" PRId64,
			   m->time - (is_first ? 0 : m[-1].time), m->stack->activity,
			   v->by_samples ? m->count : m->period, lines->stacks->stack_of[path],
			   page_lines_find(lines, path));
		length = fmax(length, (double)m->time + (view_is_timed(v) ? m->period / 1000 : 1));
	}
	buf_printf(out, "]}],\n\"length\":%.0f,\"kept\":%zu,\"seen\":%" PRIu64 ",\"states\":[",
		   ceil(length), t->samples.len, v->shown.samples);
	for (enum activity a = 0; a < ACTIVITIES; a++)
		buf_printf(out, "%s\"%s\"", a ? "," : "", activity_names[a]);
	buf_puts(out, "]}");
}

struct error *timeline_write(struct timeline *t, struct page_lines *lines, struct buf *out)
{
	const struct view *v = lines->stacks->view;
	uint32_t *path_of = calloc(strmap_len(&v->profile->stacks), sizeof(*path_of)); /* from 1 */

	if (!path_of)
		return error_nomem();
	for (uint32_t i = 0; i < v->stacks.len; i++)
		path_of[v->stacks.items[i]->index] = i + 1;
	put_timeline(t, lines, path_of, out);
	free(path_of);
	return buf_error(&t->scratch);
}
