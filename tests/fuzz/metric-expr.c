/* A vendor's formula, parsed, bound to a made-up CPU and worked out. */
#include "events/formula.h"
#include "harness/fuzz.h"

static void evaluate(const struct formula *f)
{
	double *counts = calloc(f->events.events.len + 1, sizeof(*counts)), value;

	if (counts)
		error_free(formula_evaluate(f, counts, 1, &value));
	free(counts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct catalog_options options = { .cpuid = "GenuineIntel-6-F0-4",
							.tables = "tests/events/linux" };
	static struct catalog *catalog;
	struct definition metric = DEFINITION_EMPTY;
	struct formula formula = { 0 };
	struct buf text = { 0 };
	struct error *err;

	/* With no home, no index is left behind. */
	unsetenv("HOME");
	unsetenv("XDG_CACHE_HOME");
	if (!catalog && catalog_open(&options, NULL, &catalog))
		abort();
	buf_add(&text, data, size);
	metric.pmu = "cpu";
	metric.formula = buf_cstr(&text);
	err = formula_make(&formula, catalog, &metric, false);
	if (!err)
		evaluate(&formula);
	error_free(err);
	formula_release(&formula);
	buf_release(&text);
	return 0;
}
