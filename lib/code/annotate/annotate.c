#include "code/annotate/annotate.h"

#include <inttypes.h>

#include "base/number.h"
#include "code/annotate/print.h"

typedef VEC(struct match) match_list;

/* @place is empty, a module's name or an address. */
static bool is_at(const struct function *f, struct str place)
{
	uint64_t addr;

	return !place.len || str_eq(module_name(f->module), place) ||
	       (str_starts(place, "0x") && parse_hex(place, &addr) && addr == f->start);
}

static struct error *add_matches(const struct hits *hits, struct str name, struct str place,
				 match_list *matches)
{
	function_list found = { 0 };
	struct error *err = symbolizer_functions_named(hits->symbolizer, name, &found);

	vec_for_each(f, &found) {
		struct match m = { *f, hits_in(hits, f->module, f->start, f->end - f->start),
				   matches->len };

		if (!err && is_at(f, place) && !vec_push(matches, m))
			err = error_nomem();
	}
	vec_release(&found);
	return err;
}

static int hottest_first(const void *a, const void *b)
{
	const struct match *x = a, *y = b;
	int order = COMPARE(y->tally.weight, x->tally.weight);

	return order ? order : COMPARE(x->order, y->order);
}

/* The whole of @symbol comes first, since names such as puts@plt have an @ of their own. */
static struct error *find_matches(const struct hits *hits, struct str symbol, match_list *matches)
{
	const char *at = memrchr(symbol.ptr, '@', symbol.len);

	TRY(add_matches(hits, symbol, STR(""), matches));
	if (!matches->len && at)
		TRY(add_matches(hits, str_span(symbol.ptr, at),
				str_span(at + 1, symbol.ptr + symbol.len), matches));
	vec_sort(matches, hottest_first);
	return NULL;
}

static struct error *list_function(const struct function *f, const struct hits *hits,
				   struct sources *sources, struct output *out, const char *gap)
{
	struct listing listing = { 0 };
	struct error *err = listing_build(&listing, *f, hits, sources);

	if (!err) {
		buf_puts(output_buf(out), gap);
		print_listing(output_buf(out), &listing, hits, output_wants_colour(out));
	}
	listing_release(&listing);
	return error_at(err, "%.*s in %.*s", STR_ARG(f->name), STR_ARG(module_name(f->module)));
}

/* One that cannot be listed does not keep the others from it. */
static struct error *list_several(const match_list *matches, const struct hits *hits,
				  struct sources *sources, struct output *out,
				  const struct diag *diag)
{
	TRY(print_matches(output_buf(out), matches->items, matches->len));
	vec_for_each(m, matches) {
		if (m->tally.samples)
			diag_error(diag, list_function(&m->function, hits, sources, out, "\n"));
		TRY(output_commit(out));
	}
	return NULL;
}

static struct error *check_event(const struct hits *hits)
{
	struct buf names = { 0 };
	struct error *err;

	if (!table_len(&hits->events) || table_find(&hits->events, hits_event(hits)))
		return NULL;
	for (size_t i = 0; i < table_len(&hits->events); i++)
		buf_printf(&names, "%s%s", i ? ", " : "", table_at(&hits->events, i)->key.ptr);
	err = error_new("no samples of the event '%s'; the stream has %s", hits->filter.event,
			buf_cstr(&names));
	buf_release(&names);
	return err;
}

static struct error *no_match(const struct hits *hits, struct str symbol, const struct diag *diag)
{
	symbolizer_report(hits->symbolizer, diag);
	return error_of(ERROR_NEGATIVE,
			"no function is called '%.*s'; if it was inlined, annotate its caller",
			STR_ARG(symbol));
}

struct error *annotate(struct str symbol, const struct hits *hits, struct sources *sources,
		       struct output *out, const struct diag *diag)
{
	match_list matches = { 0 };
	struct error *err = check_event(hits);

	if (!err)
		err = find_matches(hits, symbol, &matches);
	if (!err && !matches.len)
		err = no_match(hits, symbol, diag);
	else if (!err && matches.len == 1)
		err = list_function(&matches.items[0].function, hits, sources, out, "");
	else if (!err)
		err = list_several(&matches, hits, sources, out, diag);
	if (!err && hits->lost)
		diag_say(diag, "%" PRIu64 " records were lost in recording, and are in no share",
			 hits->lost);
	vec_release(&matches);
	return err;
}
