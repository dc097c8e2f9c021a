#include "model/ipc.h"

#include "stream/event-name.h"

/* Its modifiers, or its terms. */
static struct str after_name(const struct series *s)
{
	return str_skip(s->name, strcspn(s->name.ptr, ":/#"));
}

static const struct series *cycles_for(const struct series *instructions)
{
	const struct series *found = NULL;

	vec_for_each(it, &instructions->config->series) {
		const struct series *s = *it;

		if (s->role != instructions->role || !str_eq(s->group, instructions->group))
			continue;
		if (str_is(s->name, "ipc"))
			return NULL;
		if (event_kind(s->name) == EVENT_CYCLES && !event_name_is(s->name, "ref-cycles") &&
		    str_eq(after_name(s), after_name(instructions)))
			found = s;
	}
	return found;
}

static struct error *add_ratios(struct metrics *m, const struct series *instructions,
				const struct series *cycles)
{
	vec_for_each(seen, &instructions->seen) {
		size_t count;
		const struct observation *divisor = series_of_run(cycles, seen->run, &count);
		struct record rec;

		if (count != 1 || divisor->value <= 0)
			continue;
		record_init(&rec, REC_METRIC);
		record_set_text(&rec, F_NAME, "ipc");
		record_set_real(&rec, F_AMOUNT, seen->value / divisor->value);
		record_set_text(&rec, F_UNIT, "instructions per cycle");
		record_set_text(&rec, F_BETTER, "higher");
		TRY(metrics_add(m, seen->run, instructions->group, &rec));
	}
	return NULL;
}

struct error *ipc_derive(struct metrics *m)
{
	for (size_t i = 0; i < metrics_len(m); i++) {
		const struct series *s = metrics_at(m, i);
		const struct series *cycles =
			event_kind(s->name) == EVENT_INSTRUCTIONS ? cycles_for(s) : NULL;

		if (cycles)
			TRY(add_ratios(m, s, cycles));
	}
	return NULL;
}
