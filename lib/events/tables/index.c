#include "events/tables/index.h"

#include <ctype.h>
#include <strings.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "events/pmu.h"

#define MAGIC "pevents"

enum { NAME, PMU, COMPAT, TERMS, SUMMARY, DETAILS, SCALE, UNIT, FORMULA, GROUPS, STRINGS };
enum { ENTRY_SIZE = (STRINGS + 1) * sizeof(uint32_t) };

struct index_draft {
	const struct strmap_entry *strings[STRINGS]; /* `number` is the offset */
	bool deprecated;
	size_t arrival;
};

static const char **string_of(struct definition *def, size_t which)
{
	const char **strings[STRINGS] = { &def->name,	 &def->pmu,	&def->compat, &def->terms,
					  &def->summary, &def->details, &def->scale,  &def->unit,
					  &def->formula, &def->groups };

	return strings[which];
}

bool index_open(struct str bytes, struct index *out)
{
	struct cursor c = cursor_on(bytes.ptr, bytes.len);
	struct index index;
	uint64_t hash;

	if (!str_is(cursor_cstring(&c), MAGIC) || cursor_u32(&c) != INDEX_VERSION)
		return false;
	index.count = cursor_u32(&c);
	hash = cursor_u64(&c);
	if (hash != hash_bytes(c.pos, cursor_left(&c)))
		return false;
	index.entries = cursor_array(&c, index.count, ENTRY_SIZE);
	index.strings = cursor_bytes(&c, cursor_left(&c));
	if (c.overrun || (index.strings.len && index.strings.ptr[index.strings.len - 1]))
		return false;
	*out = index;
	return true;
}

void index_get(const struct index *index, size_t at, struct definition *out)
{
	struct cursor c = cursor_on(index->entries.ptr + at * ENTRY_SIZE, ENTRY_SIZE);

	for (size_t i = 0; i < STRINGS; i++) {
		uint32_t offset = cursor_u32(&c);

		*string_of(out, i) = offset < index->strings.len ? index->strings.ptr + offset : "";
	}
	out->deprecated = cursor_u32(&c);
}

static size_t first_not_below(const struct index *index, const char *name)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct definition def;

		index_get(index, middle, &def);
		if (strcasecmp(def.name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct error *visit_kind(const struct index *index, bool metrics, const char *name,
				definition_visitor *visit, void *ctx)
{
	for (size_t at = name ? first_not_below(index, name) : 0; at < index->count; at++) {
		struct definition def;

		index_get(index, at, &def);
		if (name && strcasecmp(def.name, name))
			break;
		if (metrics == !!*def.formula)
			TRY(visit(ctx, &def));
	}
	return NULL;
}

struct error *index_visit(const struct index *index, const char *name, definition_visitor *visit,
			  void *ctx)
{
	return visit_kind(index, false, name, visit, ctx);
}

struct error *index_visit_metrics(const struct index *index, const char *name,
				  definition_visitor *visit, void *ctx)
{
	return visit_kind(index, true, name, visit, ctx);
}

static const struct strmap_entry *intern(struct index_builder *b, struct str text)
{
	bool added;
	struct strmap_entry *entry = strmap_intern(&b->strings, text, &added);

	if (entry && added) {
		entry->number = b->text.len;
		buf_add(&b->text, entry->key.ptr, entry->key.len + 1);
	}
	return entry;
}

struct error *index_add(void *builder, const struct definition *def)
{
	struct index_builder *b = builder;
	struct index_draft draft = { .deprecated = def->deprecated, .arrival = b->drafts.len };
	struct definition lowered = *def;
	char *name = arena_copy(&b->strings.arena, def->name, strlen(def->name));

	if (!name)
		return error_nomem();
	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	lowered.name = name;
	for (size_t i = 0; i < STRINGS; i++) {
		draft.strings[i] = intern(b, str_from(*string_of(&lowered, i)));
		if (!draft.strings[i])
			return error_nomem();
	}
	if (b->text.len > UINT32_MAX)
		return error_new("the tables are larger than the limit of 4 GiB");
	return vec_push(&b->drafts, draft) ? NULL : error_nomem();
}

static int compare_keys(const struct index_draft *a, const struct index_draft *b)
{
	return strcmp(a->strings[NAME]->key.ptr, b->strings[NAME]->key.ptr)		?:
		       pmu_compare(a->strings[PMU]->key.ptr, b->strings[PMU]->key.ptr)	?:
		       strcmp(a->strings[COMPAT]->key.ptr, b->strings[COMPAT]->key.ptr) ?:
		       COMPARE(!a->strings[FORMULA]->key.len, !b->strings[FORMULA]->key.len);
}

static int compare_drafts(const void *left, const void *right)
{
	const struct index_draft *a = left, *b = right;

	return compare_keys(a, b) ?: COMPARE(a->arrival, b->arrival);
}

void index_put_uint(struct buf *out, uint64_t value, size_t size)
{
	value = htole64(value);
	buf_add(out, &value, size);
}

struct error *index_write(struct index_builder *b, struct buf *out)
{
	struct buf body = { 0 };
	struct error *err;
	size_t count = 0;

	vec_sort(&b->drafts, compare_drafts);
	vec_for_each(draft, &b->drafts) {
		if (count && !compare_keys(draft, draft - 1))
			continue;
		for (size_t i = 0; i < STRINGS; i++)
			index_put_uint(&body, draft->strings[i]->number, sizeof(uint32_t));
		index_put_uint(&body, draft->deprecated, sizeof(uint32_t));
		count++;
	}
	buf_put_str(&body, buf_str(&b->text));

	buf_add(out, MAGIC, sizeof(MAGIC));
	index_put_uint(out, INDEX_VERSION, sizeof(uint32_t));
	index_put_uint(out, count, sizeof(uint32_t));
	index_put_uint(out, hash_bytes(buf_cstr(&body), body.len), sizeof(uint64_t));
	buf_put_str(out, buf_str(&body));
	err = buf_error(&b->text) ?: buf_error(&body) ?: buf_error(out);
	buf_release(&body);
	return err;
}

void index_builder_release(struct index_builder *b)
{
	vec_release(&b->drafts);
	strmap_release(&b->strings);
	buf_release(&b->text);
}
