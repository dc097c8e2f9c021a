#include "symbols/module.h"

#include "symbols/demangle.h"

/* So many searches of kallsyms cost as much as reading it all. */
enum { SEARCHES_MAX = 4000 };

struct module *module_new(module_list *all, enum module_kind kind, struct str name)
{
	struct module *m = arena_calloc(&all->strings.arena, 1, sizeof(*m));

	if (!m)
		return NULL;
	m->kind = kind;
	m->list = all;
	if (kind != MODULE_FILE && kind != MODULE_ANONYMOUS) {
		m->kernel = arena_calloc(module_arena(m), 1, sizeof(*m->kernel));
		if (!m->kernel)
			return NULL;
	}
	m->name = arena_str(module_arena(m), name);
	return m->name.ptr && vec_push(all, m) ? m : NULL;
}

static void module_release(struct module *m)
{
	object_free(m->object);
	idmap_release(&m->locations);
	if (!m->kernel)
		return;
	symtab_release(&m->kernel->symtab);
	vec_release(&m->kernel->code);
	vec_release(&m->kernel->lines);
	vec_release(&m->kernel->found);
	free(m->kernel->namesakes.slots);
}

void module_list_release(module_list *all)
{
	vec_for_each(m, all)
		module_release(*m);
	strmap_release(&all->strings);
	buf_release(&all->scratch);
	vec_release(all);
}

struct error *module_open(struct module *m, const struct locator *locator,
			  const struct image *image)
{
	struct error *err = object_open(locator, image, &m->object);

	if (!err || err->kind != ERROR_NEGATIVE)
		return err;
	m->missing = image;
	error_free(err);
	return NULL;
}

struct str module_name(const struct module *m)
{
	return m->name;
}

struct error *module_intern(struct module *m, struct str text, struct str *out)
{
	const struct strmap_entry *entry = strmap_intern(&m->list->strings, text, NULL);

	if (!entry)
		return error_nomem();
	*out = entry->key;
	return NULL;
}

struct error *module_keep_scratch(struct module *m, struct str *out)
{
	struct str text = buf_str(&m->list->scratch);

	TRY(buf_error(&m->list->scratch));
	return module_intern(m, text, out);
}

static struct error *read_all_kallsyms(struct kernel_code *k)
{
	struct str text = k->kallsyms;

	k->kallsyms.len = k->symtab.symbols.len = 0;
	return kallsyms_read_kernel(text, &k->symtab);
}

static struct error *find_function(struct module *m, uint64_t addr, struct function_extent *out)
{
	const struct symbol *symbol = m->kernel ? symtab_find(&m->kernel->symtab, addr) : NULL;
	struct buf *name = module_scratch(m);

	*out = (struct function_extent){ .module = m };
	if (m->object) {
		TRY(object_function(m->object, addr, name, &out->start, &out->end));
	} else if (symbol) {
		out->start = symbol->start;
		out->end = symtab_end_of(&m->kernel->symtab, symbol);
		demangle(name, symbol_name(symbol));
		TRY(kallsyms_put_rank(&m->kernel->namesakes, symbol, name));
	}
	return module_keep_scratch(m, &out->name);
}

static size_t count_found_up_to(const struct kernel_code *k, uint64_t addr)
{
	size_t low = 0, high = k->found.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (k->found.items[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A profile has several addresses in each function, and one search serves them all. */
static struct error *search_kallsyms(struct module *m, uint64_t addr, struct function_extent *out)
{
	struct kernel_code *k = m->kernel;
	size_t at = count_found_up_to(k, addr);

	if (at && addr < k->found.items[at - 1].end) {
		*out = k->found.items[at - 1];
		return NULL;
	}
	k->searches++;
	k->symtab.symbols.len = 0;
	TRY(kallsyms_read_kernel(kallsyms_lines_near(k->kallsyms, addr), &k->symtab));
	TRY(find_function(m, addr, out));
	if (!out->name.len)
		return NULL;
	if (!vec_reserve(&k->found, 1))
		return error_nomem();
	memmove(k->found.items + at + 1, k->found.items + at, (k->found.len++ - at) * sizeof(*out));
	k->found.items[at] = *out;
	return NULL;
}

static bool is_searched(const struct module *m)
{
	return m->kernel && m->kernel->kallsyms.len;
}

struct error *module_function_at(struct module *m, uint64_t addr, struct function_extent *out)
{
	if (is_searched(m) && m->kernel->searches == SEARCHES_MAX)
		TRY(read_all_kallsyms(m->kernel));
	return is_searched(m) ? search_kallsyms(m, addr, out) : find_function(m, addr, out);
}

enum likeness { UNLIKE, STARTS_ALIKE, ALIKE };

/* A function that has namesakes goes by its short name and more. */
static enum likeness compare_name(struct module *m, const struct symbol *symbol, struct str name)
{
	struct buf *plain = module_scratch(m);

	if (str_eq(symbol_name(symbol), name))
		return ALIKE;
	demangle(plain, symbol_name(symbol));
	if (!str_starts(name, buf_cstr(plain)))
		return UNLIKE;
	return name.len == plain->len ? ALIKE : STARTS_ALIKE;
}

struct error *module_functions_named(struct module *m, struct str name, function_list *out)
{
	struct function_extent function = { 0 };
	const struct symtab *symtab;

	if (m->superseded || (!m->object && !m->kernel))
		return NULL;
	if (is_searched(m))
		TRY(read_all_kallsyms(m->kernel));
	if (m->object)
		TRY(object_symbols(m->object, &symtab));
	else
		symtab = &m->kernel->symtab;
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
	return buf_error(&m->list->scratch);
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
static const struct code_line *find_row(const struct kernel_code *k, uint64_t addr)
{
	const struct symbol *symbol = symtab_find(&k->symtab, addr);
	size_t low = 0, high = k->lines.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (k->lines.items[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!symbol || !low || k->lines.items[low - 1].start < symbol->start)
		return NULL;
	return &k->lines.items[low - 1];
}

struct error *module_line_at(struct module *m, uint64_t addr, struct source_line *out)
{
	const struct code_line *row = m->kernel ? find_row(m->kernel, addr) : NULL;
	struct debuginfo *debuginfo;

	*out = row ? row->source : (struct source_line){ .file = STR(""), .text = STR("") };
	TRY(debuginfo_of(m, &debuginfo));
	if (!m->object)
		return NULL;
	if (debuginfo)
		TRY(debuginfo_line(debuginfo, addr, module_scratch(m), &out->line));
	else
		out->line = go_line_at(object_go_table(m->object), addr, module_scratch(m));
	return module_keep_scratch(m, &out->file);
}

struct error *module_code_at(struct module *m, uint64_t addr, struct str *code)
{
	*code = m->object ? object_code(m->object, addr) : STR("");
	if (!m->kernel)
		return NULL;
	vec_for_each(piece, &m->kernel->code) {
		if (addr - piece->start < piece->bytes.len)
			*code = str_skip(piece->bytes, addr - piece->start);
	}
	return NULL;
}

struct str module_why_no_code(struct module *m)
{
	struct buf *why = module_scratch(m);

	if (m->object || m->kernel)
		return str_from(m->object ? object_trouble(m->object) : m->kernel->trouble);
	if (m->missing) {
		buf_put_str(why, m->missing->path);
		buf_puts(why, ": ");
		buf_puts(why, locate_why_missing(m->missing));
	}
	return buf_str(why);
}

unsigned module_machine(const struct module *m)
{
	const struct elf_file *f = m->object ? object_executable(m->object) : NULL;

	return f ? f->machine : EM_NONE;
}
