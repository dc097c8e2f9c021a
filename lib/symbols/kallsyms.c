#include "symbols/kallsyms.h"

#include "base/number.h"

/* A function ends where the next symbol starts. These bound it where that is far, or absent. */
enum { FUNCTION_SIZE_MAX = 1 << 20, LAST_FUNCTION_SIZE = 4096 };

/* "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
struct line {
	struct str address, name, module;
	char type;
};

/* Skips lines that are malformed. */
static bool next_line(struct str *rest, struct line *line)
{
	struct str text;

	while (str_line(rest, &text)) {
		if (!str_split(&text, ' ', &line->address) || text.len < 3 || text.ptr[1] != ' ')
			continue;
		line->type = text.ptr[0];
		line->module = str_skip(text, 2);
		str_split(&line->module, '\t', &line->name);
		if (line->name.len && line->name.len <= UINT16_MAX)
			return true;
	}
	return false;
}

uint64_t kallsyms_address_of(struct str text, struct str name)
{
	struct line line;
	uint64_t addr;

	while (next_line(&text, &line)) {
		if (!line.module.len && str_eq(line.name, name) && parse_hex(line.address, &addr))
			return addr;
	}
	return 0;
}

static bool is_code(char type)
{
	return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

/* Data, and the marks at the end of the code, become empty symbols that end the one before. */
static struct error *add_symbol(struct symtab *t, const struct line *line, uint64_t addr)
{
	struct symbol symbol = {
		.start = addr,
		.name = line->name.ptr,
		.name_len = (uint16_t)line->name.len,
		.flags = SYMBOL_UNSIZED,
	};

	if (is_code(line->type) && !str_is(line->name, "_etext") &&
	    !str_is(line->name, "_einittext"))
		symbol.size = FUNCTION_SIZE_MAX;
	if (line->type == 't')
		symbol.flags |= SYMBOL_LOCAL;
	else if (line->type != 'T')
		symbol.flags |= SYMBOL_WEAK;
	return vec_push(&t->symbols, symbol) ? NULL : error_nomem();
}

static struct error *finish(struct symtab *t)
{
	if (!symtab_sort(t))
		return error_nomem();
	for (size_t i = t->symbols.len; i--;) {
		struct symbol *symbol = &t->symbols.items[i];

		if (symbol->start != vec_last(&t->symbols).start)
			break;
		symbol->size = MIN(symbol->size, LAST_FUNCTION_SIZE);
	}
	return NULL;
}

struct error *kallsyms_read_kernel(struct str text, struct symtab *t)
{
	bool after_code = false;
	struct line line;
	uint64_t addr;

	while (next_line(&text, &line)) {
		if (line.module.len || !(after_code || is_code(line.type)))
			continue;
		after_code = is_code(line.type);
		if (parse_hex(line.address, &addr) && addr)
			TRY(add_symbol(t, &line, addr));
	}
	return finish(t);
}

/* The kernel spells with "_" what a file name may spell with "-". */
static bool is_module(struct str bracketed, struct str name)
{
	if (bracketed.len != name.len + 2)
		return false;
	for (size_t i = 0; i < name.len; i++) {
		if (bracketed.ptr[i + 1] != (name.ptr[i] == '-' ? '_' : name.ptr[i]))
			return false;
	}
	return true;
}

struct error *kallsyms_read_module(struct str text, struct str name, uint64_t start, uint64_t end,
				   uint64_t base, struct symtab *t)
{
	const char *first_tab = text.len ? memchr(text.ptr, '\t', text.len) : NULL, *line_before;
	struct line line;
	uint64_t addr;

	if (!first_tab)
		return NULL;
	line_before = memrchr(text.ptr, '\n', (size_t)(first_tab - text.ptr));
	if (line_before)
		text = str_span(line_before + 1, text.ptr + text.len);
	while (next_line(&text, &line)) {
		if (is_module(line.module, name) && parse_hex(line.address, &addr) &&
		    addr >= start && addr < end)
			TRY(add_symbol(t, &line, addr - start + base));
	}
	return finish(t);
}
