#include "pdecode/annotate.h"

#include "annotate/annotate.h"

static struct error *read_and_list(struct filter *f, const struct annotate_options *opts,
				   const char *sysroot, struct hits *hits)
{
	struct sources sources = { .dirs = &opts->source_dirs, .sysroot = sysroot };
	const struct annotator annotator = { hits, &sources, writer_output(f->writer),
					     tool_diag() };
	struct error *err;

	TRY(filter_pump(f, hits_sink(hits)));
	sources.recorded = hits->started;
	err = annotate(&annotator, str_from(opts->symbol));
	sources_release(&sources);
	return err;
}

struct error *annotate_command(struct filter *f, const struct annotate_options *opts,
			       const struct locate_options *where, int64_t tid,
			       const struct time_range *time)
{
	struct hits hits = { .filter = { opts->event, tid, *time } };
	struct locator *locator;
	struct error *err;

	TRY(sources_check_dirs(&opts->source_dirs));
	TRY(locator_new(where, &locator));
	hits.symbolizer = symbolizer_new(locator);
	err = hits.symbolizer ? read_and_list(f, opts, where->sysroot, &hits) : error_nomem();
	symbolizer_free(hits.symbolizer);
	hits_release(&hits);
	locator_free(locator);
	return err;
}
