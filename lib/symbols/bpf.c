#include "symbols/bpf.h"

#include <linux/bpf.h>
#include <linux/btf.h>

#include "base/cursor.h"

#define BPF_MODULE STR("[bpf]")
#define OTHER_MODULE STR("[ksym]")

enum { TAG_DIGITS = 2 * BPF_TAG_SIZE };

void bpf_code_release(struct bpf_code *b)
{
	ranges_release(&b->loaded);
	strmap_release(&b->btf);
}

struct module *bpf_code_find(const struct bpf_code *b, uint64_t addr)
{
	const struct range *range = ranges_find(&b->loaded, addr);

	return range ? range->value : NULL;
}

/* Lines need only the strings. */
static struct str btf_strings(struct str data)
{
	struct cursor c = cursor_on(data.ptr, data.len);
	struct str bytes = cursor_bytes(&c, sizeof(struct btf_header));
	struct btf_header header = { 0 };

	memcpy(&header, bytes.ptr, bytes.len);
	if (header.magic != BTF_MAGIC)
		return STR("");
	c = cursor_on(data.ptr, data.len);
	cursor_skip(&c, (uint64_t)header.hdr_len + header.str_off);
	return cursor_bytes(&c, header.str_len);
}

static struct str *strings_of(struct bpf_code *b, uint64_t btf_id)
{
	return strmap_value(&b->btf, STRMAP_KEY(btf_id), sizeof(struct str));
}

static struct error *apply_btf(struct bpf_code *b, const struct record *rec)
{
	struct str *strings = strings_of(b, record_u64(rec, F_ID));

	if (strings)
		*strings = arena_str(&b->btf.arena, btf_strings(record_str(rec, F_DATA)));
	return strings && strings->ptr ? NULL : error_nomem();
}

static struct error *add_symbol(struct module *m, uint64_t start, uint64_t len, struct str name,
				uint16_t flags)
{
	struct symbol symbol = { start, .size = (uint32_t)MIN(len, UINT32_MAX), .flags = flags };

	TRY(module_intern(m, name, &name));
	symbol.name = name.ptr;
	return vec_push(&m->kernel->symtab.symbols, symbol) && symtab_sort(&m->kernel->symtab) ?
		       NULL :
		       error_nomem();
}

/* "bpf_prog_TAG_NAME" is NAME: the tag changes with every edit of the program. */
static struct str without_tag(struct str name)
{
	struct str rest = name;

	if (str_eat(&rest, "bpf_prog_") && rest.len > TAG_DIGITS + 1 && rest.ptr[TAG_DIGITS] == '_')
		return str_skip(rest, TAG_DIGITS + 1);
	return name;
}

/* The module whose function is at just that place, or NULL. Sets *@name. */
static struct module *loaded_at(const struct bpf_code *b, uint64_t start, uint64_t len,
				struct str *name)
{
	struct module *m = bpf_code_find(b, start);
	const struct symbol *symbol = m ? symtab_find(&m->kernel->symtab, start) : NULL;

	if (!symbol || symbol->start != start || symbol->size != len)
		return NULL;
	*name = symbol_name(symbol);
	return m;
}

static struct error *apply_ksym(struct bpf_code *b, module_list *modules, const struct record *rec)
{
	uint64_t start = record_u64(rec, F_ADDR), len = record_u64(rec, F_LEN);
	struct str name = record_str(rec, F_NAME), known;
	bool bpf = str_is(record_str(rec, F_KIND), "bpf") || str_starts(name, "bpf_");
	struct module *m = loaded_at(b, start, len, &known);

	if (str_is(record_str(rec, F_OP), "unload"))
		return ranges_put(&b->loaded, start, len, NULL);
	/* A bpfprog record, which tells more, may have come first. */
	if (!m || !str_eq(known, without_tag(name))) {
		b->newest = m = module_new(modules, MODULE_KERNEL_GENERATED,
					   bpf ? BPF_MODULE : OTHER_MODULE);
		if (!m)
			return error_nomem();
		TRY(add_symbol(m, start, len, without_tag(name), 0));
		TRY(ranges_put(&b->loaded, start, len, m));
	}
	return add_symbol(m, start, len, name, SYMBOL_LOCAL);
}

/* Takes over from the ksym that came before, if one did. @name may be empty. */
static struct error *add_subprogram(struct bpf_code *b, struct module *m, uint64_t start,
				    uint64_t len, struct str name, struct str program)
{
	struct module *ksym = loaded_at(b, start, len, &program);

	TRY(add_symbol(m, start, len, name.len ? name : program, 0));
	if (ksym && !ksym->kernel->code.len && ksym != m) {
		ksym->superseded = true;
		TRY(add_symbol(m, start, len, symbol_name(&vec_last(&ksym->kernel->symtab.symbols)),
			       SYMBOL_LOCAL));
	}
	return ranges_put(&b->loaded, start, len, m);
}

static struct error *add_subprograms(struct bpf_code *b, struct module *m, const struct record *rec)
{
	struct addrs starts = record_addrs(rec, F_ADDRS), lens = record_addrs(rec, F_LENS);
	struct str names = record_str(rec, F_FUNCS), name;
	struct str all_code = arena_str(module_arena(m), record_str(rec, F_CODE));
	struct cursor code = cursor_on(all_code.ptr, all_code.len);

	if (!all_code.ptr)
		return error_nomem();
	for (size_t i = 0; i < MIN(starts.len, lens.len); i++) {
		struct code_piece piece = { starts.at[i], cursor_bytes(&code, lens.at[i]) };

		if (!list_next(&names, &name))
			name = STR("");
		TRY(add_subprogram(b, m, piece.start, lens.at[i], name, record_str(rec, F_NAME)));
		if (!vec_push(&m->kernel->code, piece))
			return error_nomem();
	}
	return NULL;
}

static struct error *copy_string(struct module *m, struct str strings, uint32_t offset,
				 struct str *out)
{
	struct cursor c = cursor_on(strings.ptr, strings.len);

	cursor_skip(&c, offset);
	return module_intern(m, cursor_cstring(&c), out);
}

/* Of the rows for one address, the last counts: the others made no code. */
static struct error *add_row(struct module *m, struct code_line row)
{
	if (m->kernel->lines.len && vec_last(&m->kernel->lines).start == row.start)
		m->kernel->lines.len--;
	return vec_push(&m->kernel->lines, row) ? NULL : error_nomem();
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct code_line *)a)->start, ((const struct code_line *)b)->start);
}

static struct error *add_lines(struct module *m, struct str strings, const struct record *rec)
{
	struct addrs starts = record_addrs(rec, F_LINEADDRS);
	struct str infos = record_str(rec, F_LINEINFO);
	struct bpf_line_info info;

	for (size_t i = 0; i < MIN(starts.len, infos.len / sizeof(info)); i++) {
		struct code_line row = { .start = starts.at[i] };

		memcpy(&info, infos.ptr + i * sizeof(info), sizeof(info));
		row.source.line = BPF_LINE_INFO_LINE_NUM(info.line_col);
		TRY(copy_string(m, row.source.line ? strings : STR(""), info.file_name_off,
				&row.source.file));
		TRY(copy_string(m, strings, info.line_off, &row.source.text));
		TRY(add_row(m, row));
	}
	vec_sort(&m->kernel->lines, by_start);
	return NULL;
}

/* A program that could not be read is known by its tag, in the ksym just before. */
static struct error *note_reason(struct bpf_code *b, const struct record *rec)
{
	struct str tag = record_str(rec, F_TAG), reason = record_str(rec, F_REASON);
	struct module *m = b->newest;

	if (!m || !tag.len || !reason.len ||
	    !strstr(vec_last(&m->kernel->symtab.symbols).name, tag.ptr))
		return NULL;
	TRY(module_intern(m, reason, &reason));
	m->kernel->trouble = reason.ptr;
	return NULL;
}

/* An unload needs nothing: the kernel tells of it with a ksym for each subprogram. */
static struct error *apply_program(struct bpf_code *b, module_list *modules,
				   const struct record *rec)
{
	const struct str *strings;
	struct module *m;

	if (str_is(record_str(rec, F_OP), "unload"))
		return NULL;
	if (!record_addrs(rec, F_ADDRS).len)
		return note_reason(b, rec);
	m = module_new(modules, MODULE_KERNEL_GENERATED, BPF_MODULE);
	strings = strings_of(b, record_u64(rec, F_BTF));
	if (!m || !strings)
		return error_nomem();
	TRY(add_subprograms(b, m, rec));
	return add_lines(m, *strings, rec);
}

struct error *bpf_code_apply(struct bpf_code *b, module_list *modules, const struct record *rec)
{
	switch (rec->type) {
	case REC_RUN:
		ranges_release(&b->loaded);
		strmap_clear(&b->btf);
		return NULL;
	case REC_KSYM:
		return apply_ksym(b, modules, rec);
	case REC_BPFPROG:
		return apply_program(b, modules, rec);
	case REC_BTF:
		return apply_btf(b, rec);
	default:
		return NULL;
	}
}
