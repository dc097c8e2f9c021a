/*
 * Where all stacks will not fit, the light ones are thinned as by a comb: in sorted order,
 * each one that fills up a quantum of weight stands for those before it. Stacks that start
 * alike are neighbours, so no frame of the flame graph is off by more than that quantum.
 */
#include "report/html/stacks.h"

#include <math.h>

#include "base/escape.h"
#include "model/calltree.h"
#include "report/flame.h"

#define BYTES_MAX (2500 * KIB)
#define FRAMES_MAX 10000000 /* that a browser has to hold */

/* A function with this part of a quantum as its self is listed, whichever stacks are kept. */
#define LISTED_SELF 0.125

struct function_sums {
	double self, total;
	const struct callpath *last; /* recursion counts once */
};

/* Equal paths, or light ones that are shown as one. */
struct bundle {
	const struct callpath *path;
	double weight[SIDES], variance;
	size_t first, end; /* among the sorted paths */
};

struct packing {
	struct page_stacks *page;
	struct function_sums *sums;
	VEC(struct callpath) sorted;
	VEC(struct bundle) bundles;
	double total, quantum;

	/* Of one attempt. */
	struct buf functions, stacks;
	struct strmap dsos;
	const struct callpath *previous;
	uint32_t function_count, stack_count;
	size_t frames;
};

static uint32_t shared_frames(const struct callpath *a, const struct callpath *b)
{
	uint32_t count = 0;

	while (count < MIN(a->depth, b->depth) && a->frames[count] == b->frames[count])
		count++;
	return count;
}

static int compare_paths(const void *pa, const void *pb)
{
	const struct callpath *a = pa, *b = pb;
	uint32_t shared = shared_frames(a, b);

	if (shared < MIN(a->depth, b->depth))
		return COMPARE(a->frames[shared], b->frames[shared]);
	return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->below, b->below);
}

static double bundle_weight(const struct bundle *b)
{
	return b->weight[SIDE_BASE] + b->weight[SIDE_TARGET];
}

static void sum_functions(struct packing *k, const struct callpath *path)
{
	k->total += path->weight;
	k->sums[path->frames[path->depth - 1 - path->below]].self += path->weight;
	for (uint32_t i = 0; i < path->depth; i++) {
		struct function_sums *sums = &k->sums[path->frames[i]];

		sums->total += sums->last == path ? 0 : path->weight;
		sums->last = path;
	}
}

static bool bundle_paths(struct packing *k)
{
	vec_for_each(path, &k->page->paths->all)
		if (!vec_push(&k->sorted, *path))
			return false;
	vec_sort(&k->sorted, compare_paths);
	for (size_t i = 0; i < k->sorted.len; i++) {
		const struct callpath *path = &k->sorted.items[i];
		struct bundle *b;

		if ((!i || compare_paths(path - 1, path)) &&
		    !vec_push(&k->bundles, (struct bundle){ .path = path, .first = i }))
			return false;
		b = &vec_last(&k->bundles);
		b->weight[path->side] += path->weight;
		b->variance += path->variance;
		b->end = i + 1;
		sum_functions(k, path);
	}
	return true;
}

static void put_sigmas(struct buf *out, const char *before, const struct path_function *f)
{
	buf_printf(out, "%s[%d,%d]", before, sigmas_needed(f, -1), sigmas_needed(f, 1));
}

static uint32_t place_function(struct packing *k, uint32_t id)
{
	const struct path_function *f = &k->page->paths->functions.items[id];
	uint32_t *place = &k->page->function_of[id];
	const struct strmap_entry *dso;

	if (*place != NOT_ON_PAGE)
		return *place;
	dso = strmap_intern(&k->dsos, f->function.dso, NULL);
	k->functions.failed |= !dso;
	buf_puts(&k->functions, k->function_count ? ",\n[" : "[");
	escape_json(&k->functions, f->function.name);
	buf_printf(&k->functions, ",%u,%d,%.0f,%.0f", dso ? dso->index : 0, code_kind(&f->function),
		   k->sums[id].self, k->sums[id].total);
	if (k->page->differential)
		put_sigmas(&k->functions, ",", f);
	buf_putc(&k->functions, ']');
	return *place = k->function_count++;
}

static void put_stack(struct packing *k, const struct bundle *b)
{
	const struct callpath *path = b->path;
	uint32_t shared = k->previous ? shared_frames(k->previous, path) : 0;
	struct buf *out = &k->stacks;

	buf_printf(out, "%s%u,%u", k->stack_count ? ",\n" : "", shared, path->depth - shared);
	for (uint32_t i = shared; i < path->depth; i++) {
		buf_putc(out, ',');
		buf_put_u64(out, place_function(k, path->frames[i]));
	}
	buf_printf(out, ",%u,%.15g", path->below, round(100 * b->weight[SIDE_TARGET]) / 100);
	if (k->page->differential)
		buf_printf(out, ",%.15g,%.3g", round(100 * b->weight[SIDE_BASE]) / 100,
			   b->variance);
	k->previous = path;
	k->frames += path->depth;
	k->stack_count++;
}

/* Says that the bundles from @b up to @end, heavy or light as asked, are the next stack. */
static void refer_to_next(struct packing *k, const struct bundle *b, const struct bundle *end,
			  bool heavy)
{
	for (; b < end; b++)
		for (size_t i = b->first; i < b->end; i++)
			if (heavy || bundle_weight(b) < k->quantum)
				k->page->stack_of[k->sorted.items[i].index] = k->stack_count;
}

static bool fits(const struct packing *k)
{
	return k->functions.len + k->stacks.len <= BYTES_MAX && k->frames <= FRAMES_MAX;
}

static void put_stacks(struct packing *k)
{
	const struct bundle *waiting = k->bundles.items, *end = waiting + k->bundles.len;
	struct bundle carried = { 0 };

	for (const struct bundle *b = waiting; b < end && fits(k); b++) {
		if (bundle_weight(b) >= k->quantum) {
			refer_to_next(k, b, b + 1, true);
			put_stack(k, b);
		} else {
			carried.path = b->path;
			carried.weight[SIDE_BASE] += b->weight[SIDE_BASE];
			carried.weight[SIDE_TARGET] += b->weight[SIDE_TARGET];
			carried.variance += b->variance;
		}
		if (carried.path && (bundle_weight(&carried) >= k->quantum || b + 1 == end)) {
			refer_to_next(k, waiting, b + 1, false);
			put_stack(k, &carried);
			carried = (struct bundle){ 0 };
			waiting = b + 1;
		}
	}
}

static void attempt(struct packing *k)
{
	uint32_t functions = (uint32_t)k->page->paths->functions.len;

	buf_clear(&k->functions);
	buf_clear(&k->stacks);
	strmap_clear(&k->dsos);
	k->previous = NULL;
	k->function_count = k->stack_count = 0;
	k->frames = 0;
	for (uint32_t id = 0; id < functions; id++)
		k->page->function_of[id] = NOT_ON_PAGE;
	put_stacks(k);
	for (uint32_t id = 0; id < functions && fits(k); id++)
		if (k->sums[id].self >= LISTED_SELF * k->quantum)
			place_function(k, id);
}

static struct error *pack(struct packing *k)
{
	struct page_stacks *p = k->page;
	size_t functions = p->paths->functions.len;

	k->sums = arena_calloc(&p->arena, functions, sizeof(*k->sums));
	p->function_of = arena_calloc(&p->arena, functions, sizeof(*p->function_of));
	p->stack_of = arena_calloc(&p->arena, p->paths->all.len, sizeof(*p->stack_of));
	if (!k->sums || !p->function_of || !p->stack_of || !bundle_paths(k))
		return error_nomem();
	for (attempt(k); !fits(k); attempt(k)) {
		if (k->quantum >= k->total)
			return error_new(
				"a single stack is too large for a page; use another format");
		k->quantum =
			k->quantum > 0 ? 1.25 * k->quantum : k->total / (double)k->bundles.len / 2;
	}
	return error_worst(buf_error(&k->functions), buf_error(&k->stacks));
}

static void put_profile(struct packing *k, struct buf *out)
{
	buf_puts(out, "\"profile\":{\"unit\":");
	escape_json(out, str_from(view_unit(k->page->view).name));
	buf_puts(out, ",\"legend\":");
	escape_json(out, str_from(flame_legend(k->page->differential)));
	put_sigmas(out, ",\"sigmas\":", NULL);
	buf_printf(out, ",\"differential\":%s,\"error\":%.3g,\"dsos\":[",
		   k->page->differential ? "true" : "false",
		   k->quantum > 0 ? k->quantum / k->total : 0);
	for (size_t i = 0; i < strmap_len(&k->dsos); i++) {
		buf_puts(out, i ? "," : "");
		escape_json(out, strmap_at(&k->dsos, i)->key);
	}
	buf_printf(out, "],\n\"functions\":[%s],\n\"stacks\":[%s]}", buf_cstr(&k->functions),
		   buf_cstr(&k->stacks));
}

struct error *page_stacks_write(struct page_stacks *p, struct buf *out)
{
	struct packing k = { .page = p };
	struct error *err = pack(&k);

	if (!err)
		put_profile(&k, out);
	vec_release(&k.sorted);
	vec_release(&k.bundles);
	buf_release(&k.functions);
	buf_release(&k.stacks);
	strmap_release(&k.dsos);
	return err;
}
