#include "stats/stopping.h"

#include <math.h>

struct error *stopping_add(struct stopping *s, double base, double target)
{
	size_t at = s->log_ratios.len;
	double log_ratio;

	if (!(base > 0 && target > 0))
		return NULL;
	log_ratio = log(target) - log(base);
	if (!vec_add(&s->log_ratios))
		return error_nomem();
	for (; at && s->log_ratios.items[at - 1] > log_ratio; at--)
		s->log_ratios.items[at] = s->log_ratios.items[at - 1];
	s->log_ratios.items[at] = log_ratio;
	return NULL;
}

/*
 * A comparison asks only that the interval clear zero. To stop at the first such
 * moment would pick the one at which a harmless change looks worst. So it must
 * clear the threshold, or be so narrow that the change is about the threshold.
 */
static bool is_beyond_doubt(struct interval harm, double threshold)
{
	return harm.low > threshold || harm.high < -threshold || harm.high - harm.low < threshold;
}

enum trend stopping_check(const struct stopping *s, size_t among, struct interval *change)
{
	struct interval harm;
	enum trend trend;

	*change = (struct interval){ 0, -INFINITY, INFINITY };
	if (!s->log_ratios.len)
		return TREND_UNKNOWN;
	*change = interval_in_percent(
		estimate_interval(estimate_centre(s->log_ratios.items, s->log_ratios.len),
				  alpha_among(DEFAULT_CONFIDENCE, among), true));
	harm = s->higher_is_better ? interval_negate(*change) : *change;
	trend = interval_trend(harm, s->threshold);
	return trend == TREND_SAME || is_beyond_doubt(harm, s->threshold) ? trend : TREND_UNKNOWN;
}

void stopping_release(struct stopping *s)
{
	vec_release(&s->log_ratios);
}
