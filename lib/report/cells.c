#include "report/cells.h"

#include <math.h>

void render_amount(struct sheet *s, const struct unit *unit, double value)
{
	sheet_real(s, value / unit->factor, "%s", unit_show(unit, value).text);
}

/* So that it never reads "-0.0%". */
static double without_dust(double percent)
{
	return fabs(percent) < 0.05 ? 0 : percent;
}

void render_change(struct sheet *s, double percent)
{
	if (!sheet_is_for_people(s))
		sheet_percent(s, percent);
	else if (isinf(percent))
		sheet_text(s, STR("from 0"));
	else
		sheet_real(s, percent, "%+.1f%%", without_dust(percent));
}

void render_interval(struct sheet *s, double low, double high)
{
	sheet_real(s, high - low, "%+.1f%% to %+.1f%%", low, high);
}

void render_verdict_cell(struct sheet *s, enum verdict verdict)
{
	static const enum tone tones[VERDICTS] = {
		[VERDICT_REGRESSION] = TONE_BAD,	[VERDICT_MISSING] = TONE_BAD,
		[VERDICT_SKIPPED] = TONE_BAD,		[VERDICT_CONFIG_MISSING] = TONE_BAD,
		[VERDICT_INCONCLUSIVE] = TONE_DOUBTFUL, [VERDICT_FLAKY] = TONE_DOUBTFUL,
		[VERDICT_DRIFT] = TONE_DOUBTFUL,	[VERDICT_IMPROVEMENT] = TONE_GOOD,
	};

	sheet_tone(s, tones[verdict]);
	sheet_text(s, str_from(verdict_names[verdict]));
}

void render_rows_left(struct sheet *s, size_t count, size_t shown)
{
	sheet_end_table(s);
	if (count > shown)
		sheet_line(s, "%zu more; --limit 0 shows them.", count - shown);
}

void render_verdict_counts(struct buf *out, const size_t counts[VERDICTS], size_t born_failing)
{
	const char *separator = ": ";

	for (enum verdict v = 0; v < VERDICTS; v++) {
		bool is_noun = v == VERDICT_REGRESSION || v == VERDICT_IMPROVEMENT;

		if (!counts[v])
			continue;
		buf_printf(out, "%s%zu %s%s", separator, counts[v], verdict_names[v],
			   is_noun && counts[v] > 1 ? "s" : "");
		if (v == VERDICT_NEW && born_failing)
			buf_printf(out, " (%zu failing)", born_failing);
		separator = ", ";
	}
}
