#include "capture/series/pace.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"

#define DEFAULT_BUDGET (60 * NSEC_PER_SEC)
#define PROGRESS_INTERVAL (250 * NSEC_PER_MSEC)

enum {
	HUNG_FACTOR = 10,
	CHECK_STEP = 50, /* a check reads all pairs, so it waits for a fiftieth more of them */
};

void pace_start(struct pace *p, const struct capture_options *opts, const struct diag *diag)
{
	uint64_t now = clock_now();

	*p = (struct pace){ .opts = opts, .diag = diag, .began = now, .shown_at = now };
	p->decision.threshold = capture_threshold(opts);
	if (opts->base && !opts->count_only && !opts->results)
		p->decision.sample_period =
			(double)NSEC_PER_SEC / (double)(opts->freq ?: DEFAULT_FREQ);
}

void pace_release(struct pace *p)
{
	diag_progress(p->diag, NULL);
	decision_release(&p->decision);
}

static uint64_t budget(const struct pace *p)
{
	return MIN(p->opts->budget ?: DEFAULT_BUDGET, INT64_MAX);
}

uint64_t pace_deadline(const struct pace *p)
{
	if (!repeats_until_decided(p->opts) || !p->longest)
		return 0;
	return MAX(p->began + budget(p), clock_now() + MAX(HUNG_FACTOR * p->longest, NSEC_PER_SEC));
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_SEC;
}

/* Without a base, runs are paired with each other, and so only the interval's width has meaning. */
static const char *spell_doubt(const struct pace *p, struct buf *text)
{
	struct interval change = p->decision.change;
	struct str metric = p->decision.doubtful;

	if (metric.ptr && p->opts->base)
		buf_printf(text, ": %.*s %+.1f%%", STR_ARG(metric), change.value);
	if (!metric.ptr || !isfinite(change.high))
		return buf_cstr(text);
	if (p->opts->base)
		buf_printf(text, " (%+.1f%% to %+.1f%%)", change.low, change.high);
	else
		buf_printf(text, ": %.*s is known to within %.1f%%", STR_ARG(metric),
			   (change.high - change.low) / 2);
	return buf_cstr(text);
}

static const char *noun(const struct pace *p)
{
	return p->opts->base ? "pair" : "repetition";
}

static void show_progress(struct pace *p, uint64_t done, uint64_t now)
{
	struct buf text = { 0 };

	if (now < p->shown_at + PROGRESS_INTERVAL)
		return;
	p->shown_at = now;
	if (repeats_until_decided(p->opts))
		diag_progress(p->diag, "%s %" PRIu64 ", %.0f of %g s%s", noun(p), done + 1,
			      seconds(now - p->began), seconds(budget(p)), spell_doubt(p, &text));
	else
		diag_progress(p->diag, "%s %" PRIu64 " of %" PRIu64, noun(p), done + 1,
			      p->opts->repeat);
	buf_release(&text);
}

static bool is_decided(struct pace *p, uint64_t done)
{
	if (done < p->next_check)
		return false;
	p->next_check = done + done / CHECK_STEP + 1;
	return decision_is_reached(&p->decision);
}

/* The next round will take about as long as the last. */
static bool is_out_of_time(struct pace *p, uint64_t done, uint64_t now)
{
	struct buf text = { 0 };

	if (now - p->began + (now - p->round_began) <= budget(p) && done < REPEAT_MAX)
		return false;
	diag_say(p->diag, "the budget of %g s is spent after %" PRIu64 " %s%s%s",
		 seconds(budget(p)), done, noun(p), done > 1 ? "s" : "", spell_doubt(p, &text));
	buf_release(&text);
	return true;
}

static bool is_finished(struct pace *p, uint64_t done, uint64_t now)
{
	if (repeats_until_decided(p->opts))
		return is_decided(p, done) || is_out_of_time(p, done, now);
	return done >= p->opts->repeat || p->opts->repeat == REPEAT_AUTO;
}

bool pace_goes_on(struct pace *p, uint64_t done)
{
	uint64_t now = clock_now();

	if (done && is_finished(p, done, now))
		return false;
	p->round_began = now;
	if (done)
		show_progress(p, done, now);
	return true;
}
