#include "symbols/module.h"

#include "symbols/demangle.h"
#include "symbols/kallsyms.h"

/* So many searches of kallsyms cost as much as reading it all. */
enum { SEARCHES_MAX = 4000 };

struct module *module_new(module_list *all, enum module_kind kind, struct str name)
{
	struct module *m = arena_calloc(&all->strings.arena, 1, sizeof(*m));

	if (!m)
		return NULL;
	m->kind = kind;
	m->strings = &all->strings;
	m->name = arena_str(module_arena(m), name);
	return m->name.ptr && vec_push(all, m) ? m : NULL;
}

static void module_release(struct module *m)
{
	object_free(m->object);
	symtab_release(&m->symtab);
	vec_release(&m->code);
	vec_release(&m->lines);
	vec_release(&m->found);
	idmap_release(&m->locations);
	buf_release(&m->scratch);
}

void module_list_release(module_list *all)
{
	vec_for_each(m, all)
		module_release(*m);
	strmap_release(&all->strings);
	vec_release(all);
}

struct error *module_open(struct module *m, const struct locator *locator,
			  const struct image *image)
{
	struct error *err = object_open(locator, image, &m->object);

	if (!err || err->kind != ERROR_NEGATIVE)
		return err;
	m->trouble = arena_str(module_arena(m), str_from(err->message)).ptr;
	error_free(err);
	return m->trouble ? NULL : error_nomem();
}

struct str module_name(const struct module *m)
{
	return m->name;
}

struct error *module_intern(struct module *m, struct str text, struct str *out)
{
	const struct strmap_entry *entry = strmap_intern(m->strings, text, NULL);

	if (!entry)
		return error_nomem();
	*out = entry->key;
	return NULL;
}

struct error *module_keep_scratch(struct module *m, struct str *out)
{
	struct str text = buf_str(&m->scratch);

	TRY(buf_error(&m->scratch));
	return module_intern(m, text, out);
}

static struct error *read_all_kallsyms(struct module *m)
{
	struct str text = m->kallsyms;

	m->kallsyms.len = m->symtab.symbols.len = 0;
	return kallsyms_read_kernel(text, &m->symtab);
}

static struct error *find_function(struct module *m, uint64_t addr, struct function_extent *out)
{
	const struct symbol *symbol = symtab_find(&m->symtab, addr);

	*out = (struct function_extent){ .module = m };
	buf_clear(&m->scratch);
	if (m->object) {
		TRY(object_function(m->object, addr, &m->scratch, &out->start, &out->end));
	} else if (symbol) {
		out->start = symbol->start;
		out->end = symtab_end_of(&m->symtab, symbol);
		demangle(&m->scratch, symbol_name(symbol));
	}
	return module_keep_scratch(m, &out->name);
}

static size_t count_found_up_to(const struct module *m, uint64_t addr)
{
	size_t low = 0, high = m->found.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (m->found.items[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A profile has several addresses in each function, and one search serves them all. */
static struct error *search_kallsyms(struct module *m, uint64_t addr, struct function_extent *out)
{
	size_t at = count_found_up_to(m, addr);

	if (at && addr < m->found.items[at - 1].end) {
		*out = m->found.items[at - 1];
		return NULL;
	}
	m->searches++;
	m->symtab.symbols.len = 0;
	TRY(kallsyms_read_kernel(kallsyms_lines_near(m->kallsyms, addr), &m->symtab));
	TRY(find_function(m, addr, out));
	if (!out->name.len)
		return NULL;
	if (!vec_reserve(&m->found, 1))
		return error_nomem();
	memmove(m->found.items + at + 1, m->found.items + at, (m->found.len++ - at) * sizeof(*out));
	m->found.items[at] = *out;
	return NULL;
}

struct error *module_function_at(struct module *m, uint64_t addr, struct function_extent *out)
{
	if (m->kallsyms.len && m->searches == SEARCHES_MAX)
		TRY(read_all_kallsyms(m));
	return m->kallsyms.len ? search_kallsyms(m, addr, out) : find_function(m, addr, out);
}

enum likeness { UNLIKE, STARTS_ALIKE, ALIKE };

/* A function that has namesakes goes by its short name and more. */
static enum likeness compare_name(struct module *m, const struct symbol *symbol, struct str name)
{
	if (str_eq(symbol_name(symbol), name))
		return ALIKE;
	buf_clear(&m->scratch);
	demangle(&m->scratch, symbol_name(symbol));
	if (!str_starts(name, buf_cstr(&m->scratch)))
		return UNLIKE;
	return name.len == m->scratch.len ? ALIKE : STARTS_ALIKE;
}

struct error *module_functions_named(struct module *m, struct str name, function_list *out)
{
	const struct symtab *symtab = &m->symtab;
	struct function_extent function = { 0 };

	if (m->superseded)
		return NULL;
	if (m->kallsyms.len)
		TRY(read_all_kallsyms(m));
	if (m->object)
		TRY(object_symbols(m->object, &symtab));
	vec_for_each(symbol, &symtab->symbols) {
		bool listed = out->len && vec_last(out).module == m &&
			      vec_last(out).start == symbol->start;
		enum likeness likeness = listed ? UNLIKE : compare_name(m, symbol, name);

		if (likeness == UNLIKE)
			continue;
		TRY(module_function_at(m, symbol->start, &function));
		if (function.name.len && function.start == symbol->start &&
		    (likeness == ALIKE || str_eq(function.name, name)) && !vec_push(out, function))
			return error_nomem();
	}
	return buf_error(&m->scratch);
}

static struct error *debuginfo_of(struct module *m, struct debuginfo **out)
{
	*out = NULL;
	return m->object ? object_debuginfo(m->object, out) : NULL;
}

struct error *module_inlined_at(struct module *m, uint64_t addr, struct buf *names)
{
	struct debuginfo *debuginfo;

	TRY(debuginfo_of(m, &debuginfo));
	if (!debuginfo && m->object)
		go_inlined_at(object_go_table(m->object), addr, names);
	return debuginfo ? debuginfo_inlined(debuginfo, addr, names) : NULL;
}

struct error *module_call_lines_at(struct module *m, uint64_t addr, struct buf *srcs)
{
	struct debuginfo *debuginfo;

	TRY(debuginfo_of(m, &debuginfo));
	return debuginfo ? debuginfo_call_lines(debuginfo, addr, srcs) : NULL;
}

/* A row of another function does not count. */
static const struct code_line *find_row(const struct module *m, uint64_t addr)
{
	const struct symbol *symbol = symtab_find(&m->symtab, addr);
	size_t low = 0, high = m->lines.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (m->lines.items[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!symbol || !low || m->lines.items[low - 1].start < symbol->start)
		return NULL;
	return &m->lines.items[low - 1];
}

struct error *module_line_at(struct module *m, uint64_t addr, struct source_line *out)
{
	const struct code_line *row = find_row(m, addr);
	struct debuginfo *debuginfo;

	*out = row ? row->source : (struct source_line){ .file = STR(""), .text = STR("") };
	TRY(debuginfo_of(m, &debuginfo));
	if (!m->object)
		return NULL;
	buf_clear(&m->scratch);
	if (debuginfo)
		TRY(debuginfo_line(debuginfo, addr, &m->scratch, &out->line));
	else
		out->line = go_line_at(object_go_table(m->object), addr, &m->scratch);
	return module_keep_scratch(m, &out->file);
}

struct error *module_code_at(struct module *m, uint64_t addr, struct str *code)
{
	*code = m->object ? object_code(m->object, addr) : STR("");
	vec_for_each(piece, &m->code) {
		if (addr - piece->start < piece->bytes.len)
			*code = str_skip(piece->bytes, addr - piece->start);
	}
	return NULL;
}

struct str module_why_no_code(const struct module *m)
{
	return str_from(m->object ? object_trouble(m->object) : m->trouble);
}

unsigned module_machine(const struct module *m)
{
	const struct elf_file *f = m->object ? object_executable(m->object) : NULL;

	return f ? f->machine : EM_NONE;
}
