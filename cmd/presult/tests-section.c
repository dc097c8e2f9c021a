#include "presult/tests-section.h"

#include "oeqa/raw.h"
#include "store/revs.h"

struct error *tests_source(const struct tests_section *t, const char *spec, char **source)
{
	const struct revs_request request = { .branch = t->branch, .commit = t->commit };

	if (t->commit || (t->branch && !t->tag))
		return revs_resolve(spec, &request, NULL, source);
	*source = t->tag ? str_printf("%s::%s", spec, t->tag) : strdup(spec);
	return *source ? NULL : error_nomem();
}

struct error *tests_write_raw(const struct tests_section *t, char **specs, const struct diag *diag,
			      struct buf *out)
{
	struct error *err;
	char *source;

	if (specs[0] && specs[1])
		return error_new("--raw_test_only takes one source");
	TRY(tests_source(t, *specs ? *specs : "-", &source));
	err = oeqa_write_raw(out, source, t->run_id, t->regression_map, diag);
	free(source);
	return err;
}
