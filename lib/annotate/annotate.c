#include "annotate/annotate.h"

#include <inttypes.h>

#include "annotate/print.h"

struct error *annotator_open(struct annotator *a, struct locator *locator, struct sink *sink)
{
	TRY(sources_check_dirs(a->sources.dirs));
	a->hits.symbolizer = symbolizer_new(locator);
	*sink = hits_sink(&a->hits);
	return a->hits.symbolizer ? NULL : error_nomem();
}

static struct error *list_function(const struct annotated_function *m, struct annotator *a,
				   const char *gap)
{
	const struct function_extent *f = &m->function;
	struct listing listing = { 0 };
	struct error *err = listing_build(&listing, m, &a->hits, &a->sources);

	if (!err) {
		buf_puts(output_buf(a->out), gap);
		print_listing(output_buf(a->out), &listing, &a->hits, output_wants_colour(a->out));
	}
	listing_release(&listing);
	return error_at(err, "%.*s in %.*s", STR_ARG(f->name), STR_ARG(module_name(f->module)));
}

/* One that cannot be listed does not keep the others from it. */
static struct error *list_several(const match_list *matches, struct annotator *a)
{
	TRY(print_matches(output_buf(a->out), matches->items, matches->len));
	vec_for_each(m, matches) {
		if (m->tally.samples)
			diag_error(a->diag, list_function(m, a, "\n"));
		TRY(output_commit(a->out));
	}
	return NULL;
}

static struct error *list_matches(const match_list *matches, struct str symbol, struct annotator *a)
{
	if (matches->len > 1)
		return list_several(matches, a);
	if (matches->len)
		return list_function(matches->items, a, "");
	return error_of(ERROR_NEGATIVE, "no function is called '%.*s'", STR_ARG(symbol));
}

/* The samples of memcpy are in __memcpy_avx_unaligned, and those of f may be in f.part.0. */
static struct error *suggest(const struct hits *hits, struct str symbol, const struct diag *diag)
{
	struct buf names = { 0 };
	struct error *err = hits_suggest(hits, symbol, &names);

	if (names.len)
		diag_say(diag, "similar names that have samples: %s", buf_cstr(&names));
	buf_release(&names);
	return err;
}

struct error *annotate(struct annotator *a, struct str symbol)
{
	const struct hits *hits = &a->hits;
	match_list matches = { 0 };
	struct error *err = hits_check_event(hits);

	a->sources.recorded = hits->started;
	if (!err)
		err = find_annotated(hits, symbol, &matches);
	if (!err && !matches.len)
		symbolizer_report(hits->symbolizer, a->diag);
	if (!err && (!matches.len || !matches.items[0].tally.samples))
		err = suggest(hits, symbol, a->diag);
	if (!err)
		err = list_matches(&matches, symbol, a);
	sources_report(&a->sources, a->diag);
	if (hits->undecoded)
		diag_say(a->diag,
			 "the hardware trace is left out; put pdecode --insns before this");
	if (!err && hits->lost)
		diag_say(a->diag, "%" PRIu64 " records were lost in recording, and are in no share",
			 hits->lost);
	vec_release(&matches);
	return err;
}

void annotator_release(struct annotator *a)
{
	sources_release(&a->sources);
	symbolizer_free(a->hits.symbolizer);
	hits_release(&a->hits);
}
