#include "compare/gate.h"

#include <fnmatch.h>

#include "base/number.h"

static struct error *add_limit(limitvec *limits, struct str glob, struct metric_limit limit)
{
	limit.glob = str_dup(glob);
	if (limit.glob && vec_push(limits, limit))
		return NULL;
	free(limit.glob);
	return error_nomem();
}

/* The names of benchmarks may hold an equals sign, and numbers do not. */
struct error *option_threshold(const struct option_spec *spec, const char *text)
{
	struct gate *gate = spec->target;
	const char *equals = strrchr(text, '=');
	struct metric_limit limit = { .text = equals ? equals + 1 : text };
	const struct option_spec percent = { .target = equals ? &limit.value : &gate->threshold };

	TRY(option_percent(&percent, limit.text));
	return equals ? add_limit(&gate->thresholds, str_span(text, equals), limit) : NULL;
}

struct error *option_ceiling(const struct option_spec *spec, const char *text)
{
	struct gate *gate = spec->target;
	const char *equals = strrchr(text, '=');
	struct metric_limit limit = { .text = equals ? equals + 1 : "" };
	struct str number = str_from(limit.text);

	while (number.len && !parse_real(number, &limit.value))
		number.len--;
	if (!number.len)
		return error_new("'%s' is not METRIC=AMOUNT, such as size=2MiB", text);
	limit.unit = unit_parse(str_from(limit.text + number.len));
	return add_limit(&gate->ceilings, str_span(text, equals), limit);
}

bool glob_matches_metric(const char *glob, struct str run, struct str name)
{
	char *full;
	bool matches;

	if (!fnmatch(glob, name.ptr, 0))
		return true;

	/* Without memory, it is safer to judge a metric than to pass it over. */
	full = str_printf("%.*s/%.*s", STR_ARG(run), STR_ARG(name));
	matches = !full || !fnmatch(glob, full, 0);
	free(full);
	return matches;
}

bool gate_admits(const struct gate *gate, struct str run, struct str name)
{
	vec_for_each(glob, &gate->globs)
		if (glob_matches_metric(*glob, run, name))
			return true;
	return !gate->globs.len;
}

const struct metric_limit *limit_for(const limitvec *limits, struct str run, struct str name)
{
	for (size_t i = limits->len; i--;)
		if (glob_matches_metric(limits->items[i].glob, run, name))
			return &limits->items[i];
	return NULL;
}

double gate_threshold(const struct gate *gate, double until)
{
	if (!isnan(gate->threshold))
		return gate->threshold;
	return isnan(until) ? DEFAULT_THRESHOLD : until;
}

static void limits_release(limitvec *limits)
{
	vec_for_each(limit, limits)
		free(limit->glob);
	vec_release(limits);
}

void gate_release(struct gate *gate)
{
	limits_release(&gate->thresholds);
	limits_release(&gate->ceilings);
	vec_release(&gate->globs);
}
