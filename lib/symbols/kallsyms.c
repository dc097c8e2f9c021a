#include "symbols/kallsyms.h"

#include "base/hash.h"
#include "base/number.h"

/* A function ends where the next symbol starts. These bound it where that is far, or absent. */
enum { FUNCTION_SIZE_MAX = 1 << 20, LAST_FUNCTION_SIZE = 4096 };

/* To reserve room by. */
enum { SHORT_LINE = 40 };

/* "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
struct line {
	uint64_t addr;
	struct str name, module;
	char type;
};

/* There are 100,000 lines or more, and an address mostly starts like the one before. */
struct lines {
	struct str rest;
	bool tabs;	   /* may the rest hold any? */
	struct str digits; /* of the last address... */
	uint64_t addr;	   /* ...and its value */
};

enum { ADDRESS_DIGITS = 16, LOW_DIGITS = 4 };

static bool read_address(struct lines *in, struct str *text)
{
	struct str digits = { text->ptr, ADDRESS_DIGITS };
	uint64_t low;

	if (in->digits.len == ADDRESS_DIGITS && text->len > ADDRESS_DIGITS &&
	    text->ptr[ADDRESS_DIGITS] == ' ' &&
	    !memcmp(digits.ptr, in->digits.ptr, ADDRESS_DIGITS - LOW_DIGITS) &&
	    parse_hex(str_skip(digits, ADDRESS_DIGITS - LOW_DIGITS), &low)) {
		in->addr = in->addr >> 4 * LOW_DIGITS << 4 * LOW_DIGITS | low;
		*text = str_skip(*text, ADDRESS_DIGITS + 1);
		return true;
	}
	if (str_split(text, ' ', &in->digits) && parse_hex(in->digits, &in->addr))
		return true;
	in->digits.len = 0;
	return false;
}

/* Skips lines that are malformed. */
static bool next_line(struct lines *in, struct line *line)
{
	struct str text;

	while (str_line(&in->rest, &text)) {
		if (!read_address(in, &text) || text.len < 3 || text.ptr[1] != ' ')
			continue;
		*line = (struct line){ in->addr, str_skip(text, 2), .type = text.ptr[0] };
		if (in->tabs) {
			line->module = line->name;
			str_split(&line->module, '\t', &line->name);
		}
		if (line->name.len && line->name.len <= UINT16_MAX)
			return true;
	}
	return false;
}

uint64_t kallsyms_address_of(struct str text, struct str name)
{
	struct lines in = { .rest = text, .tabs = true };
	struct line line;

	while (next_line(&in, &line)) {
		if (!line.module.len && str_eq(line.name, name))
			return line.addr;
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

/* Where the line that holds @at starts. */
static const char *line_start(struct str text, const char *at)
{
	const char *newline = memrchr(text.ptr, '\n', (size_t)(at - text.ptr));

	return newline ? newline + 1 : text.ptr;
}

static const char *line_after(struct str text, const char *line)
{
	const char *end = text.ptr + text.len, *newline = memchr(line, '\n', (size_t)(end - line));

	return newline ? newline + 1 : end;
}

/* The start of the first line that is @beyond the @limit, as all after it are. */
static const char *bisect(struct str text, bool (*beyond)(struct str line, uint64_t limit),
			  uint64_t limit)
{
	const char *low = text.ptr, *high = text.ptr + text.len;

	while (low < high) {
		const char *middle = line_start(text, low + (high - low) / 2);
		const char *next = line_after(text, middle);

		if (beyond(str_span(middle, next), limit))
			high = middle;
		else
			low = next;
	}
	return low;
}

static bool is_of_module(struct str line, uint64_t limit UNUSED)
{
	return memchr(line.ptr, '\t', line.len);
}

/* The kernel lists its own symbols first. */
struct str kallsyms_of_kernel(struct str text)
{
	return str_span(text.ptr, bisect(text, is_of_module, 0));
}

struct error *kallsyms_read_kernel(struct str text, struct symtab *t)
{
	struct lines in = { .rest = text };
	bool after_code = false;
	struct line line;

	if (!vec_reserve(&t->symbols, in.rest.len / SHORT_LINE))
		return error_nomem();
	while (next_line(&in, &line)) {
		if (line.addr && (after_code || is_code(line.type)))
			TRY(add_symbol(t, &line, line.addr));
		after_code = is_code(line.type);
	}
	return finish(t);
}

static uint64_t address_of(struct str line)
{
	struct str digits;
	uint64_t addr;

	return str_split(&line, ' ', &digits) && parse_hex(digits, &addr) ? addr : 0;
}

static bool is_above(struct str line, uint64_t addr)
{
	return address_of(line) > addr;
}

/* The last symbol at or below @addr, its aliases, and the one that ends them. */
struct str kallsyms_lines_near(struct str text, uint64_t addr)
{
	const char *above = bisect(text, is_above, addr), *first = above;
	uint64_t start = 0;

	while (first > text.ptr) {
		struct str line = str_span(line_start(text, first - 1), first);

		if (!address_of(line) || address_of(line) < start)
			break;
		start = address_of(line);
		first = line.ptr;
	}
	return str_span(first, line_after(text, above));
}

/* The kernel spells with "_" what a file name may spell with "-". */
static bool is_module(struct str bracketed, struct str name)
{
	if (!bracketed.len || bracketed.len - 2 != name.len)
		return false;
	for (size_t i = 0; i < name.len; i++) {
		if (bracketed.ptr[i + 1] != (name.ptr[i] == '-' ? '_' : name.ptr[i]))
			return false;
	}
	return true;
}

struct str kallsyms_of_module(struct str text, struct str name)
{
	struct lines in = { str_skip(text, kallsyms_of_kernel(text).len), .tabs = true };
	struct str found = STR("");
	struct line line;

	while (next_line(&in, &line))
		if (is_module(line.module, name))
			found = str_span(found.len ? found.ptr : line_start(text, line.name.ptr),
					 line.module.ptr + line.module.len);
	return found;
}

struct error *kallsyms_read_module(struct str text, uint64_t start, uint64_t end, uint64_t base,
				   struct symtab *t)
{
	struct lines in = { text, .tabs = true };
	struct line line;

	while (next_line(&in, &line)) {
		if (line.addr >= start && line.addr < end)
			TRY(add_symbol(t, &line, line.addr - start + base));
	}
	return finish(t);
}

/* With its module, if it has one. */
static struct str name_at(const struct kallsyms_index *index, size_t offset)
{
	struct str rest = str_skip(index->text, offset), name;

	str_line(&rest, &name);
	return name;
}

/* Every profile with kernel frames pays for this pass, so it reads no addresses. */
static struct error *build_index(struct kallsyms_index *index)
{
	struct str rest = index->text, line, address;
	size_t size = KIB, room;

	while (size < 2 * rest.len / SHORT_LINE)
		size *= 2;
	index->slots = calloc(size, sizeof(*index->slots));
	if (!index->slots)
		return error_nomem();
	index->mask = room = size - 1;
	while (room && str_line(&rest, &line)) {
		size_t slot;

		if (!str_split(&line, ' ', &address) || line.len < 3 || !is_code(*line.ptr))
			continue;
		for (slot = hash_bytes(line.ptr + 2, line.len - 2);
		     index->slots[slot & index->mask];)
			slot++;
		index->slots[slot & index->mask] = (uint32_t)(line.ptr + 2 - index->text.ptr);
		room--;
	}
	return NULL;
}

struct error *kallsyms_put_rank(struct kallsyms_index *index, const struct symbol *symbol,
				struct buf *out)
{
	struct str name;
	unsigned rank = 1;

	if (!index->text.len || !(symbol->flags & SYMBOL_LOCAL))
		return NULL;
	if (!index->slots)
		TRY(build_index(index));
	name = name_at(index, (size_t)(symbol->name - index->text.ptr));
	for (size_t i = hash_bytes(name.ptr, name.len); index->slots[i & index->mask]; i++) {
		struct str other = name_at(index, index->slots[i & index->mask]);

		rank += str_eq(name, other) && (other.ptr < name.ptr || other.ptr[-2] != 't');
	}
	if (rank > 1)
		buf_printf(out, "#%u", rank);
	return NULL;
}
