#include "stats/estimate.h"

#include <math.h>

#include "stats/student.h"
#include "stats/summary.h"

/* So that 100 to 102 is no more than 2%, however it is rounded. */
#define ROUNDING 1e-9

/* The error of a trimmed mean comes from the winsorised values: Tukey and McLaughlin, and Yuen. */
struct estimate estimate_centre(const double *sorted, size_t n)
{
	size_t cut = n > 2 ? (n - 2) / 5 : 0;
	double kept = (double)(n - 2 * cut), least = sorted[cut], most = sorted[n - 1 - cut];
	double centre = stats_mean(sorted + cut, n - 2 * cut), squares = 0;
	double winsorised_mean = (centre * kept + (least + most) * (double)cut) / (double)n;

	for (size_t i = 0; i < n; i++) {
		double off = MIN(MAX(sorted[i], least), most) - winsorised_mean;

		squares += off * off;
	}
	return (struct estimate){ centre, n > 1 ? sqrt(squares / (kept * (kept - 1))) : 0,
				  kept - 1 };
}

struct interval estimate_interval(struct estimate e, double alpha, bool sequential)
{
	double critical = (sequential ? critical_t_sequential : critical_t)(alpha, e.freedom);
	double margin = isinf(critical) ? INFINITY : critical * e.error;

	return (struct interval){ e.value, e.value - margin, e.value + margin };
}

double percent_of(double change, double base)
{
	return change == 0 ? 0 : 100 * change / fabs(base);
}

struct interval interval_in_percent(struct interval log_ratio)
{
	return (struct interval){ 100 * expm1(log_ratio.value),
				  isinf(log_ratio.low) ? -INFINITY : 100 * expm1(log_ratio.low),
				  100 * expm1(log_ratio.high) };
}

enum trend interval_trend(struct interval harm, double threshold)
{
	threshold += ROUNDING;
	if (harm.low > 0 && harm.value > threshold)
		return TREND_WORSE;
	if (harm.high < 0 && harm.value < -threshold)
		return TREND_BETTER;
	if (harm.high <= threshold && harm.value >= -threshold)
		return TREND_SAME;
	return TREND_UNKNOWN;
}
