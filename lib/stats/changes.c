/*
 * Spikes are clipped. Seeded binary segmentation then cuts the series wherever it
 * might change, and neighbouring pieces are joined again, as a level or as a line,
 * unless a cut pays for itself. The cuts that remain are tested.
 */
#include "stats/changes.h"

#include <math.h>

#include "stats/student.h"

#define ALPHA 0.002 /* of a false change anywhere in a series */

/* In deviations of the noise. */
#define SPIKE 2.5
#define WORTH_A_LOOK 3.0
#define OUTLIER 10.0

/* Less noise than this leaves an outlier within what any benchmark does now and then. */
#define QUIET 0.01

enum {
	PIECE_MIN = 2,
	PIECE_SURE = 3,
	FREEDOM_MIN = 8, /* a short series is judged as mildly as one that has so much */
	SWEEPS = 2,
};

/* Of all the values before an index. */
struct prefix_sums {
	double x, ix, xx;
};

struct segmentation {
	struct change_limits limits;
	size_t n;
	double origin; /* taken off all values, to keep the sums small */
	struct prefix_sums *sums;
	double variance, critical;
	VEC(size_t) cuts; /* the first index of each piece, and n */
};

/* A piece, as a level or as a line. */
struct fit {
	double count, first, last; /* the fitted ends */
	double squares, cost;
	double leverage; /* the variance of an end, in units of a value's */
};

static double median_of_three(double a, double b, double c)
{
	return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

/* From the differences of neighbours, of which a step spoils but one. */
static double rough_noise(const double *values, size_t n, double *scratch)
{
	double limit, squares = 0, count = 0;

	for (size_t i = 1; i < n; i++)
		scratch[i - 1] = fabs(values[i] - values[i - 1]);
	limit = OUTLIER * stats_median(scratch, n - 1);
	for (size_t i = 0; i < n - 1 && scratch[i] <= limit; i++, count++)
		squares += scratch[i] * scratch[i];
	return sqrt(squares / count / 2);
}

/* A value beyond both its neighbours is pulled back, so that it is noise, and not much. */
static void sum_without_spikes(struct segmentation *s, const double *values, double noise)
{
	s->origin = values[0];
	for (size_t i = 0; i < s->n; i++) {
		size_t middle = MIN(MAX(i, 1), s->n - 2);
		double usual =
			median_of_three(values[middle - 1], values[middle], values[middle + 1]);
		double x =
			median_of_three(usual - SPIKE * noise, values[i], usual + SPIKE * noise) -
			s->origin;
		const struct prefix_sums *to = &s->sums[i];

		s->sums[i + 1] =
			(struct prefix_sums){ to->x + x, to->ix + (double)i * x, to->xx + x * x };
	}
}

/* The squares that a cut at @at saves between @start and @end. */
static double gain_of(const struct segmentation *s, size_t start, size_t at, size_t end)
{
	double left = (double)(at - start), all = (double)(end - start);
	double excess = (s->sums[at].x - s->sums[start].x) * all -
			(s->sums[end].x - s->sums[start].x) * left;

	return excess * excess / (left * (all - left) * all);
}

/* Windows of every scale are searched, since a rise and a fall hide each other in the whole. */
static size_t best_cut(const struct segmentation *s, size_t start, size_t end)
{
	double best = WORTH_A_LOOK * WORTH_A_LOOK * s->variance;
	size_t cut = 0;

	for (size_t width = end - start; width >= 2 * (size_t)PIECE_MIN; width = (width + 1) / 2) {
		for (size_t next = start; next + width / 2 < end; next += width / 2) {
			size_t from = MIN(next, end - width), to = from + width;

			for (size_t at = from + PIECE_MIN; at + PIECE_MIN <= to; at++) {
				double gain = gain_of(s, from, at, to);

				if (gain > best) {
					best = gain;
					cut = at;
				}
			}
		}
	}
	return cut;
}

static struct error *cut_everywhere(struct segmentation *s)
{
	if (!vec_push(&s->cuts, 0) || !vec_push(&s->cuts, s->n))
		return error_nomem();
	for (size_t i = 1; i < s->cuts.len;) {
		size_t cut = best_cut(s, s->cuts.items[i - 1], s->cuts.items[i]);

		if (!cut) {
			i++;
			continue;
		}
		if (!vec_add(&s->cuts))
			return error_nomem();
		memmove(&s->cuts.items[i + 1], &s->cuts.items[i],
			(s->cuts.len - 1 - i) * sizeof(*s->cuts.items));
		s->cuts.items[i] = cut;
	}
	return NULL;
}

/* What a cut must save. A slope has no place to choose, so it comes a little cheaper. */
static double price_of_cut(const struct segmentation *s)
{
	return s->critical * s->critical * s->variance;
}

static struct fit fit_piece(const struct segmentation *s, size_t start, size_t end)
{
	const struct prefix_sums *a = &s->sums[start], *b = &s->sums[end];
	double n = (double)(end - start), sum = b->x - a->x, mean = sum / n;
	double squares = fmax(b->xx - a->xx - sum * mean, 0), price = 0.75 * price_of_cut(s);
	double product = b->ix - a->ix - sum * (double)(start + end - 1) / 2;
	double slope = product / (n * (n * n - 1) / 12), rise = slope * (n - 1) / 2;

	if (n <= PIECE_SURE || slope * product <= price)
		return (struct fit){ n, mean, mean, squares, squares, 1 / n };
	squares = fmax(squares - slope * product, 0);
	return (struct fit){ n, mean - rise, mean + rise, squares, squares + price, 4 / n };
}

static struct fit piece_at(const struct segmentation *s, size_t index)
{
	return fit_piece(s, s->cuts.items[index], s->cuts.items[index + 1]);
}

static double cost_with_cut(const struct segmentation *s, size_t index, size_t at)
{
	return fit_piece(s, s->cuts.items[index - 1], at).cost +
	       fit_piece(s, at, s->cuts.items[index + 1]).cost;
}

static void move_cut(struct segmentation *s, size_t index)
{
	size_t *cut = &s->cuts.items[index];
	double best = cost_with_cut(s, index, *cut);

	for (size_t at = cut[-1] + PIECE_MIN; at + PIECE_MIN <= cut[1]; at++) {
		double cost = cost_with_cut(s, index, at);

		if (cost < best) {
			best = cost;
			*cut = at;
		}
	}
}

/* Removes the cut that saves the least, unless that is more than its price. */
static bool remove_weakest_cut(struct segmentation *s)
{
	double least = price_of_cut(s);
	size_t *cuts = s->cuts.items, weakest = 0;

	for (size_t i = 1; i + 1 < s->cuts.len; i++) {
		double saved =
			fit_piece(s, cuts[i - 1], cuts[i + 1]).cost - cost_with_cut(s, i, cuts[i]);

		if (saved < least) {
			least = saved;
			weakest = i;
		}
	}
	if (!weakest)
		return false;
	memmove(&cuts[weakest], &cuts[weakest + 1], (--s->cuts.len - weakest) * sizeof(*cuts));
	return true;
}

static void measure_noise(struct segmentation *s)
{
	double squares = 0, pieces = (double)s->cuts.len - 1;

	for (size_t i = 0; i + 1 < s->cuts.len; i++)
		squares += piece_at(s, i).squares;
	s->variance = fmax(squares / ((double)s->n - pieces), pow(s->limits.least_noise, 2));
}

/* Too many cuts hide some noise, so it is measured again as they go. */
static void prune(struct segmentation *s)
{
	for (int sweep = 0; sweep < SWEEPS; sweep++) {
		while (remove_weakest_cut(s))
			;
		for (size_t i = 1; i + 1 < s->cuts.len; i++)
			move_cut(s, i);
		measure_noise(s);
	}
}

/* Fills in @c: a step from the end of piece @a to the start of @b, or drift over both. */
static bool is_change(const struct segmentation *s, struct fit a, struct fit b,
		      struct change_point *c)
{
	/* Noise comes and goes over the years, so that of these two pieces counts most. */
	double local = (a.squares + b.squares + FREEDOM_MIN * s->variance) /
		       (a.count + b.count - 2 + FREEDOM_MIN);
	double size, error;

	c->before = s->origin + (c->is_drift ? a.first : a.last);
	c->after = s->origin + (c->is_drift ? b.last : b.first);
	c->noise = fmax(sqrt(local), s->limits.least_noise);
	size = fabs(c->after - c->before);
	error = c->noise * sqrt(a.leverage + b.leverage);
	if (MIN(a.count, b.count) < PIECE_SURE && size <= s->limits.beyond_noise)
		return false;

	/* The ends of a line err in opposite ways, and it has paid for its slope already. */
	return size > s->limits.threshold &&
	       size > (c->is_drift ? WORTH_A_LOOK : s->critical) * error;
}

static bool is_level(struct fit f)
{
	return f.first == f.last;
}

/* Between two steps, slopes and steps too small to report may add up to something. */
static struct error *add_drift(const struct segmentation *s, size_t first, size_t last,
			       changevec *changes)
{
	struct fit a = piece_at(s, first), b = piece_at(s, last);
	struct change_point drift = {
		.from = is_level(a) ? s->cuts.items[first + 1] - 1 : s->cuts.items[first],
		.to = is_level(b) ? s->cuts.items[last] : s->cuts.items[last + 1] - 1,
		.is_drift = true,
	};

	if (drift.to <= drift.from + 1 || !is_change(s, a, b, &drift))
		return NULL;
	return vec_push(changes, drift) ? NULL : error_nomem();
}

static struct error *list_changes(const struct segmentation *s, changevec *changes)
{
	size_t first = 0, pieces = s->cuts.len - 1;

	for (size_t i = 1; i < pieces; i++) {
		struct change_point step = { .from = s->cuts.items[i] - 1, .to = s->cuts.items[i] };

		if (!is_change(s, piece_at(s, i - 1), piece_at(s, i), &step))
			continue;
		TRY(add_drift(s, first, i - 1, changes));
		if (!vec_push(changes, step))
			return error_nomem();
		first = i;
	}
	return add_drift(s, first, pieces - 1, changes);
}

static struct error *segment(struct segmentation *s, const double *values, double *scratch,
			     changevec *changes)
{
	double noise = fmax(rough_noise(values, s->n, scratch), s->limits.least_noise);

	s->variance = noise * noise;
	s->critical = critical_t(ALPHA / (double)s->n, (double)MAX(s->n - 2, FREEDOM_MIN));
	sum_without_spikes(s, values, noise);
	TRY(cut_everywhere(s));
	prune(s);
	return list_changes(s, changes);
}

struct error *find_changes(const double *values, size_t n, struct change_limits limits,
			   changevec *changes)
{
	struct segmentation s = { .limits = limits, .n = n };
	struct error *err;
	double *scratch;

	changes->len = 0;
	if (n < 2 * (size_t)PIECE_MIN)
		return NULL;
	s.sums = calloc(n + 1, sizeof(*s.sums));
	scratch = calloc(n, sizeof(*scratch));
	err = s.sums && scratch ? segment(&s, values, scratch, changes) : error_nomem();
	free(s.sums);
	free(scratch);
	vec_release(&s.cuts);
	return err;
}

/* A commit that was reverted at once, or a step at the very first or last value. */
static struct spread spread_without_outlier(const double *values, size_t n)
{
	struct spread all = spread_of(values, n), rest;
	size_t worst = 0;

	if (n < PIECE_SURE)
		return all;
	for (size_t i = 0; i < n; i++)
		if (fabs(values[i] - all.mean) > fabs(values[worst] - all.mean))
			worst = i;
	rest = spread_merge(spread_of(values, worst), spread_of(values + worst + 1, n - worst - 1));
	return fabs(values[worst] - rest.mean) >
			       OUTLIER * fmax(sqrt(rest.squares / rest.freedom), QUIET) ?
		       rest :
		       all;
}

struct error *find_last_level(const double *values, size_t n, struct spread *level)
{
	const struct change_limits limits = { 0, QUIET / 2, OUTLIER * QUIET };
	changevec changes = { 0 };
	struct error *err = find_changes(values, n, limits, &changes);
	size_t start = 0;

	*level = (struct spread){ 0 };
	for (size_t i = 0; !err && i <= changes.len; i++) {
		size_t end = i < changes.len ? changes.items[i].to : n;
		struct spread piece;

		if (i < changes.len && changes.items[i].is_drift)
			continue;
		piece = spread_without_outlier(values + start, end - start);
		*level = (struct spread){ piece.count, piece.mean, level->squares + piece.squares,
					  level->freedom + piece.freedom };
		start = end;
	}
	vec_release(&changes);
	return err;
}
