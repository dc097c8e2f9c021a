#include "symbols/jit-code.h"

#include <inttypes.h>

#include "symbols/runtime/jit-rules.h"

#define DEFAULT_DSO "[jit]"

/* It holds from `start` up to the next. It is of no line if that is 0. */
struct jit_row {
	uint64_t start;
	const struct strmap_entry *file;
	uint32_t line, order;
};

struct jit_code {
	struct module *module;
	const struct strmap_entry *name;
	struct jit_frame frame;
	uint64_t start;
	size_t nrows;
	struct jit_row rows[]; /* sorted; the first is for the function as a whole */
};

/* What a location is made of. It has no padding. */
struct location_key {
	struct module *module;
	const struct strmap_entry *name, *file;
	uint64_t line;
	struct jit_frame frame;
};

struct jit_location {
	struct addr_location location;
	struct frame_rules rules;
};

/* It becomes an item of a list, which cannot hold a NUL. */
static struct str up_to_nul(struct str text)
{
	return (struct str){ text.ptr, strnlen(text.ptr, text.len) };
}

static struct module *module_called(struct jit_codes *all, struct str dso)
{
	struct strmap_entry *entry =
		strmap_intern(&all->dsos, dso.len ? dso : STR(DEFAULT_DSO), NULL);

	if (entry && !entry->ptr)
		entry->ptr = module_new(all->modules, MODULE_ANONYMOUS, entry->key);
	return entry ? entry->ptr : NULL;
}

/* The first function to come keeps its name, and any other of that name gets its place added. */
static const struct strmap_entry *name_of(struct jit_codes *all, const struct jit_code *code,
					  struct str name)
{
	const struct jit_row *place = &code->rows[0];
	const struct location_key key = { code->module,
					  .name = strmap_intern(&all->texts, name, NULL) };
	struct jit_row *owner;
	struct str file;

	if (!place->line || !key.name)
		return key.name;
	owner = strmap_value(&all->owners, STRMAP_KEY(key), sizeof(*owner));
	if (!owner)
		return NULL;
	if (!owner->line)
		*owner = *place;
	if (owner->file == place->file && owner->line == place->line)
		return key.name;
	file = owner->file == place->file ? code->module->name : place->file->key;
	buf_clear(&all->text);
	buf_printf(&all->text, "%.*s (%.*s:%" PRIu32 ")", STR_ARG(name), STR_ARG(file),
		   place->line);
	return all->text.failed ? NULL : strmap_intern(&all->texts, buf_str(&all->text), NULL);
}

static int by_start(const void *a, const void *b)
{
	const struct jit_row *x = a, *y = b;

	return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(x->order, y->order);
}

static bool read_rows(struct jit_codes *all, const struct record *jit, struct jit_code *code)
{
	struct addrs starts = record_addrs(jit, F_LINEADDRS), lines = record_addrs(jit, F_LINES);
	struct str files = record_str(jit, F_FILES), file = up_to_nul(record_str(jit, F_FILE));
	const struct strmap_entry *entry = strmap_intern(&all->texts, file, NULL);

	code->rows[0] = (struct jit_row){ 0, entry, (uint32_t)record_u64(jit, F_LINE), 0 };
	for (uint32_t i = 1; entry && i < code->nrows; i++) {
		if (list_next(&files, &file))
			entry = strmap_intern(&all->texts, file, NULL);
		code->rows[i] =
			(struct jit_row){ starts.at[i - 1], entry, (uint32_t)lines.at[i - 1], i };
	}
	if (entry)
		qsort(code->rows, code->nrows, sizeof(*code->rows), by_start);
	return entry;
}

struct error *jit_code_new(struct jit_codes *all, const struct record *jit, struct arena *arena,
			   struct jit_code **out)
{
	size_t nrows = 1 + MIN(record_addrs(jit, F_LINEADDRS).len, record_addrs(jit, F_LINES).len);
	struct str name = up_to_nul(record_str(jit, F_NAME));
	struct jit_code *code;

	*out = NULL;
	if (!name.len)
		return NULL;
	code = arena_alloc(arena, sizeof(*code) + nrows * sizeof(*code->rows));
	if (!code)
		return error_nomem();
	*code = (struct jit_code){
		.module = module_called(all, up_to_nul(record_str(jit, F_DSO))),
		.frame = jit_frame_of(jit),
		.start = record_u64(jit, F_ADDR),
		.nrows = nrows,
	};
	if (code->module && read_rows(all, jit, code))
		code->name = name_of(all, code, name);
	*out = code;
	return code->name ? NULL : error_nomem();
}

bool jit_code_has_module(const struct jit_code *code)
{
	return !str_is(code->module->name, DEFAULT_DSO);
}

bool jit_code_is_named_alike(const struct jit_code *a, const struct jit_code *b)
{
	return a->name == b->name;
}

static const struct jit_row *find_row(const struct jit_code *code, uint64_t addr)
{
	size_t low = 1, high = code->nrows;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (code->rows[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return &code->rows[low - 1];
}

static struct error *fill_location(const struct location_key *key, struct jit_location *out)
{
	struct module *m = key->module;

	out->location = (struct addr_location){ m, .executable = true };
	location_preset(&out->location, key->name->key, m->name);
	if (jit_rules(key->frame, &out->rules))
		out->location.rules[false] = out->location.rules[true] = &out->rules;
	if (!key->line || !key->file->key.len)
		return NULL;
	buf_printf(module_scratch(m), "%s:%" PRIu64, key->file->key.ptr, key->line);
	return module_keep_scratch(m, &out->location.src);
}

struct error *jit_code_locate(struct jit_codes *all, const struct jit_code *code, uint64_t addr,
			      struct addr_location **out)
{
	const struct jit_row *row = find_row(code, addr);
	const struct location_key key = { code->module, code->name, row->file, row->line,
					  jit_frame_at(code->frame, addr - code->start) };
	struct jit_location *found = strmap_value(&all->locations, STRMAP_KEY(key), sizeof(*found));

	if (!found)
		return error_nomem();
	*out = &found->location;
	return found->location.module ? NULL : fill_location(&key, found);
}

void jit_codes_start_run(struct jit_codes *all)
{
	strmap_clear(&all->owners);
}

void jit_codes_release(struct jit_codes *all)
{
	strmap_release(&all->dsos);
	strmap_release(&all->texts);
	strmap_release(&all->owners);
	strmap_release(&all->locations);
	buf_release(&all->text);
}
