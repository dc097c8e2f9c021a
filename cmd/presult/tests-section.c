#include "presult/tests-section.h"

#include "oeqa/raw.h"

struct error *tests_source(const struct tests_section *t, const char *spec, const struct diag *diag,
			   struct source *source)
{
	const struct revs_request request = { .branch = t->branch, .commit = t->commit };

	if (t->commit || (t->branch && !t->tag))
		return source_open_chosen(NULL, source, spec, &request);
	return t->tag ? source_open_rev(source, spec, t->tag, diag) :
			source_open(source, spec, diag);
}

struct error *tests_write_raw(const struct tests_section *t, char **specs, const struct diag *diag,
			      struct buf *out)
{
	struct source source;
	struct error *err;

	if (specs[0] && specs[1])
		return error_new("--raw_test_only takes one source");
	err = tests_source(t, *specs ? *specs : "-", diag, &source) ?:
		      oeqa_write_raw(out, &source, t->run_id, t->regression_map, diag);
	source_close(&source);
	return err;
}
