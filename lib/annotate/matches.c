#include "annotate/matches.h"

/* Of code that neither a symbol nor CFI gives an end. */
enum { UNBOUNDED_BYTES = 64 };

struct match_search {
	struct str name;
	struct str place; /* empty, a module's name or an address */
	match_list *matches;
};

static bool is_at(const struct function_extent *f, struct str place)
{
	uint64_t addr;

	return !place.len || str_eq(module_name(f->module), place) ||
	       (str_starts(place, "0x") && parse_hex(place, &addr) && addr == f->start);
}

static struct error *add_match(const struct match_search *s, struct function_extent f,
			       struct str inlined, struct hit_count tally)
{
	struct annotated_function match = { f, inlined, tally, s->matches->len };

	vec_for_each(m, s->matches) {
		if (m->function.module != f.module || m->function.start != f.start)
			continue;
		if (m->inlined.len && inlined.len)
			hit_count_add(&m->tally, tally);
		return NULL;
	}
	return !is_at(&f, s->place) || vec_push(s->matches, match) ? NULL : error_nomem();
}

static struct error *add_whole(const struct match_search *s, const struct hits *hits,
			       struct function_extent f)
{
	return add_match(s, f, STR(""), hits_in(hits, f.module, f.start, f.end - f.start));
}

static struct error *add_symbols(const struct match_search *s, const struct hits *hits)
{
	function_list found = { 0 };
	struct error *err = symbolizer_functions_named(hits->symbolizer, s->name, &found);

	for (size_t i = 0; !err && i < found.len; i++)
		err = add_whole(s, hits, found.items[i]);
	vec_release(&found);
	return err;
}

static bool list_has(struct str list, struct str name)
{
	struct str item;

	while (list_next(&list, &item))
		if (str_eq(item, name))
			return true;
	return false;
}

static struct error *extent_of(const struct addr_location *loc, struct function_extent *out)
{
	TRY(module_function_at(loc->module, loc->addr, out));
	if (!loc->unnamed)
		return NULL;
	*out = (struct function_extent){ loc->module, loc->function, loc->addr, loc->addr };
	if (loc->module->object)
		TRY(object_unnamed_range(loc->module->object, loc->addr, &out->start, &out->end));
	if (out->start == out->end)
		out->end += UNBOUNDED_BYTES;
	return NULL;
}

/* No symbol table has the functions that are unnamed or inlined, but the samples lead to them. */
static struct error *add_sampled(const struct match_search *s, const struct hits *hits)
{
	for (size_t i = 0; i < strmap_len(&hits->places); i++) {
		const struct hit_place *place = strmap_at(&hits->places, i)->ptr;
		struct function_extent f;

		TRY(location_need_frames(place->location, true));
		if (!list_has(place->location->frames, s->name))
			continue;
		TRY(extent_of(place->location, &f));
		TRY(str_eq(f.name, s->name) ? add_whole(s, hits, f) :
					      add_match(s, f, s->name, place->tally));
	}
	return NULL;
}

static struct error *search(const struct match_search *s, const struct hits *hits)
{
	TRY(add_symbols(s, hits));
	return add_sampled(s, hits);
}

static int hottest_first(const void *a, const void *b)
{
	const struct annotated_function *x = a, *y = b;
	int order = COMPARE(y->tally.weight, x->tally.weight);

	return order ? order : COMPARE(x->order, y->order);
}

/* The whole of @symbol comes first, since names such as puts@plt have an @ of their own. */
struct error *find_annotated(const struct hits *hits, struct str symbol, match_list *out)
{
	const char *at = memrchr(symbol.ptr, '@', symbol.len);
	struct match_search s = { symbol, STR(""), out };

	TRY(search(&s, hits));
	if (!out->len && at) {
		s.name = str_span(symbol.ptr, at);
		s.place = str_span(at + 1, symbol.ptr + symbol.len);
		TRY(search(&s, hits));
	}
	vec_sort(out, hottest_first);
	return NULL;
}

struct error *match_covers(const struct annotated_function *m, uint64_t addr, bool *out)
{
	struct buf names = { 0 };
	struct error *err =
		m->inlined.len ? module_inlined_at(m->function.module, addr, &names) : NULL;

	*out = !m->inlined.len || list_has(buf_str(&names), m->inlined);
	buf_release(&names);
	return err;
}
