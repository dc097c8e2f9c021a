#include "symbols/runtime/go-table.h"

#include "base/cursor.h"
#include "stream/record.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum { OFFSET = sizeof(uint32_t), HEADER_MAX = 256, INLINED_MAX = 128 };
enum { FLAG_ROOT = 1, FLAG_MOVES_STACK_POINTER = 2 };

/* Which of a function's extra tables are about inlining. */
enum { INLINED_VALUES = 2, INLINED_DATA = 3 };

/* Words of the runtime's `moduledata`, which starts with the table and its names. */
enum { MODULE_TEXT = 22, MODULE_DATA_1_18 = 38, MODULE_DATA_1_20 = 40 };

static struct cursor cursor_at(struct str bytes, uint64_t offset)
{
	struct cursor c = cursor_on(bytes.ptr, bytes.len);

	cursor_skip(&c, offset);
	return c;
}

static uint64_t uint_at(struct str bytes, uint64_t offset, size_t size)
{
	struct cursor c = cursor_at(bytes, offset);

	return cursor_uint(&c, size);
}

static struct str string_at(struct str bytes, uint64_t offset)
{
	struct cursor c = cursor_at(bytes, offset);

	return cursor_cstring(&c);
}

static bool read_header(struct go_table *t, struct str module, size_t word)
{
	struct str *const parts[] = { &t->names, &t->units, &t->files, &t->values, &t->functions };
	struct str table = elf_file_code(t->file, uint_at(module, 0, word));
	struct cursor c = cursor_at(table, 0);
	uint32_t magic = cursor_u32(&c);

	t->before_1_20 = magic == MAGIC_1_18;
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&c))
		return false;
	t->quantum = cursor_u8(&c);
	if (cursor_u8(&c) != word)
		return false;
	t->count = cursor_uint(&c, word);
	cursor_skip(&c, 2 * word);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		uint64_t offset = cursor_uint(&c, word);

		*parts[i] = str_skip(table, MIN(offset, table.len));
	}
	t->text = uint_at(module, MODULE_TEXT * word, word);
	t->data = uint_at(module, (t->before_1_20 ? MODULE_DATA_1_18 : MODULE_DATA_1_20) * word,
			  word);
	return t->count < t->functions.len / (2 * (size_t)OFFSET) &&
	       table.len - t->names.len == uint_at(module, word, word) - uint_at(module, 0, word);
}

/* Another linker than Go's merges the table into other sections, so we look for its user. */
struct go_table go_table_find(const struct elf_file *f)
{
	struct go_table t = { .file = f };
	size_t word = f->bits / 8;

	if (!elf_file_section(f, ".go.buildinfo", NULL) && !elf_file_section(f, ".gopclntab", NULL))
		return (struct go_table){ 0 };
	for (size_t i = f->segments.len; i--;) {
		struct str rest = elf_file_code(f, align_up(f->segments.items[i].vaddr, word));

		for (; rest.len >= 2 * word; rest = str_skip(rest, word))
			if (uint_at(rest, word, word) - uint_at(rest, 0, word) - 1 < HEADER_MAX &&
			    read_header(&t, rest, word))
				return t;
	}
	return (struct go_table){ 0 };
}

/* The index has a start and an offset for each function, and then the end of the last. */
static uint64_t start_of(const struct go_table *t, size_t index)
{
	return t->text + uint_at(t->functions, 2 * index * OFFSET, OFFSET);
}

static bool read_function(const struct go_table *t, size_t index, struct go_function *f)
{
	struct cursor c =
		cursor_at(t->functions, uint_at(t->functions, (2 * index + 1) * OFFSET, OFFSET));
	uint32_t nvalues, ndata, flags;
	struct str values, data;

	*f = (struct go_function){ .start = start_of(t, index), .end = start_of(t, index + 1) };
	cursor_u32(&c); /* its start again */
	f->name = string_at(t->names, cursor_u32(&c));
	cursor_u64(&c); /* arguments, and deferred calls */
	for (enum go_values i = GO_FRAME_SIZE; i <= GO_LINE; i++)
		f->values[i] = cursor_u32(&c);
	nvalues = cursor_u32(&c);
	f->unit = cursor_u32(&c);
	cursor_skip(&c, t->before_1_20 ? 1 : OFFSET + 1); /* its first line, and its role */
	flags = cursor_u16(&c);
	ndata = cursor_u8(&c);
	values = cursor_array(&c, nvalues, OFFSET);
	data = cursor_array(&c, ndata, OFFSET);

	f->is_root = flags & FLAG_ROOT;
	f->moves_stack_pointer = flags & FLAG_MOVES_STACK_POINTER;
	f->values[GO_INLINED] = (uint32_t)uint_at(values, (size_t)INLINED_VALUES * OFFSET, OFFSET);
	if (ndata > INLINED_DATA)
		f->inlined = t->data + uint_at(data, (size_t)INLINED_DATA * OFFSET, OFFSET);
	return !c.overrun && f->name.len && f->start < f->end;
}

bool go_function_at(const struct go_table *t, uint64_t addr, struct go_function *out)
{
	size_t low = 0, high = t->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (start_of(t, middle) <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low && read_function(t, low - 1, out) && addr < out->end;
}

bool go_assembly_named(const struct go_table *t, const char *name, struct go_function *out)
{
	for (size_t i = 0; i < t->count; i++)
		if (read_function(t, i, out) && out->moves_stack_pointer && str_is(out->name, name))
			return true;
	return false;
}

/* Pairs of steps, in the value and in the program counter. */
struct value_reader {
	struct cursor c;
	uint64_t end; /* of the code that has the `value` */
	uint32_t value;
	bool begun;
};

static struct value_reader values_of(const struct go_table *t, const struct go_function *f,
				     enum go_values which)
{
	struct str table = f->values[which] ? t->values : STR("");

	return (struct value_reader){ cursor_at(table, f->values[which]), f->start, UINT32_MAX,
				      false };
}

static bool next_value(const struct go_table *t, struct value_reader *r)
{
	uint32_t step = (uint32_t)cursor_varint(&r->c);

	if (!step && r->begun)
		return false;
	r->begun = true;
	r->value += step >> 1 ^ -(step & 1);
	r->end += cursor_varint(&r->c) * t->quantum;
	return !r->c.overrun;
}

int32_t go_value_at(const struct go_table *t, const struct go_function *f, enum go_values which,
		    uint64_t addr)
{
	struct value_reader r = values_of(t, f, which);

	while (next_value(t, &r))
		if (addr < r.end)
			return (int32_t)r.value;
	return -1;
}

int32_t go_value_most(const struct go_table *t, const struct go_function *f, enum go_values which)
{
	struct value_reader r = values_of(t, f, which);
	int32_t most = -1;

	while (next_value(t, &r))
		most = MAX(most, (int32_t)r.value);
	return most;
}

bool go_table_symbols(const struct go_table *t, struct symtab *out)
{
	struct go_function f;

	for (size_t i = 0; i < t->count; i++)
		if (read_function(t, i, &f) &&
		    !vec_push(&out->symbols,
			      (struct symbol){ .start = f.start,
					       .name = f.name.ptr,
					       .size = (uint32_t)(f.end - f.start),
					       .name_len = (uint16_t)MIN(f.name.len, UINT16_MAX) }))
			return false;
	return true;
}

/* An inlined call has the name of its function, and then an offset that is in its caller. */
void go_inlined_at(const struct go_table *t, uint64_t addr, struct buf *names)
{
	size_t size = t->before_1_20 ? 20 : 16, name_at = t->before_1_20 ? 12 : 4, depth = 0;
	struct str found[INLINED_MAX];
	struct go_function f;

	if (!go_function_at(t, addr, &f) || !f.inlined)
		return;
	for (int32_t call;
	     depth < INLINED_MAX && (call = go_value_at(t, &f, GO_INLINED, addr)) >= 0;) {
		struct cursor c =
			cursor_at(elf_file_code(t->file, f.inlined), (size_t)call * size + name_at);

		found[depth] = string_at(t->names, cursor_u32(&c));
		addr = f.start + cursor_u32(&c);
		if (c.overrun || !found[depth++].len)
			return;
	}
	while (depth--)
		list_add(names, found[depth]);
}

uint32_t go_line_at(const struct go_table *t, uint64_t addr, struct buf *file)
{
	struct go_function f;
	int32_t index, line;

	if (!go_function_at(t, addr, &f))
		return 0;
	index = go_value_at(t, &f, GO_FILE, addr);
	line = go_value_at(t, &f, GO_LINE, addr);
	if (index < 0 || line <= 0)
		return 0;
	buf_put_str(file, string_at(t->files, uint_at(t->units, (f.unit + (uint64_t)index) * OFFSET,
						      OFFSET)));
	return (uint32_t)line;
}
