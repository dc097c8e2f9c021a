#include "capture/latency/sites.h"

#include <inttypes.h>

#include "capture/latency/match.h"

/* More callers than this are left to be found as they call. */
enum { CALLERS_MAX = 64 };

enum { FUNCTIONS_MAX = 256, PARTS_MAX = 16 };

enum { CALL_OPCODE = 0xe8, CALL_SIZE = 5 };

/* A function, and the pieces of code that are known to belong to it. */
struct function_code {
	struct timed_function *function;
	const struct symtab *symtab;
	const struct symbol *parts[PARTS_MAX];
	size_t count;
};

struct site_key {
	const struct probed_file *file;
	uint64_t offset;
};

static uint64_t file_offset(const struct probed_file *file, uint64_t addr)
{
	vec_for_each(segment, &object_executable(file->object)->segments)
		if (addr - segment->vaddr < segment->filesz)
			return addr - segment->vaddr + segment->offset;
	return 0;
}

static struct error *add_site(struct probe_plan *p, struct probed_file *file, uint64_t addr,
			      unsigned role, struct timed_function *function)
{
	const struct site_key key = { file, file_offset(file, addr) };
	bool added;
	struct strmap_entry *entry = strmap_intern(&p->site_index, STRMAP_KEY(key), &added);
	struct probe_site *site;

	if (!entry ||
	    (added && !vec_push(&p->sites, (struct probe_site){ file, key.offset, 0, function })))
		return error_nomem();
	site = &p->sites.items[entry->index];
	site->roles |= role;
	if (role)
		site->function = function;
	return NULL;
}

bool probe_plan_has_site(const struct probe_plan *p, struct str path, uint64_t offset)
{
	const struct strmap_entry *file = strmap_find(&p->files.by_path, path);
	const struct site_key key = { file ? file->ptr : NULL, offset };

	return strmap_find(&p->site_index, STRMAP_KEY(key));
}

static struct decoded_insn decode(struct probe_plan *p, const struct probed_file *file,
				  uint64_t addr)
{
	buf_clear(&p->text);
	return disassemble(p->disassembler, 64, object_code(file->object, addr), addr, &p->text);
}

static struct error *follow_jump(struct probe_plan *p, struct function_code *code, uint64_t from,
				 uint64_t to)
{
	const struct symbol *there = symtab_find(code->symtab, to);
	struct timed_function *f = code->function;

	if (to == code->parts[0]->start)
		return add_site(p, f->file, from, SITE_LOOP, f);
	for (size_t i = 0; i < code->count; i++)
		if (to - code->parts[i]->start < code->parts[i]->size)
			return NULL;
	if (there && is_cold_part(there) && code->count < PARTS_MAX)
		code->parts[code->count++] = there;
	else
		f->jumps_out = true;
	return NULL;
}

/* A probe in the middle of an instruction would wreck it, so nothing is guessed. */
static struct error *find_exits(struct probe_plan *p, struct function_code *code,
				const struct symbol *part)
{
	struct timed_function *f = code->function;
	struct decoded_insn insn;

	for (uint64_t at = part->start; at < part->start + part->size; at += insn.len) {
		insn = decode(p, f->file, at);
		if (insn.exit == EXIT_UNDECODED)
			return error_new("cannot decode its instruction at 0x%" PRIx64, at);
		if (insn.exit == EXIT_RETURN)
			TRY(add_site(p, f->file, at, SITE_RETURN, f));
		if (insn.flow == FLOW_JUMP)
			TRY(follow_jump(p, code, at, insn.target));
		f->jumps_out |= insn.exit == EXIT_INDIRECT;
	}
	return NULL;
}

static bool is_instruction(struct probe_plan *p, const struct probed_file *file,
			   const struct symtab *symtab, uint64_t addr)
{
	const struct symbol *symbol = symtab_find(symtab, addr);
	uint64_t at;

	if (!symbol || symbol->flags & SYMBOL_UNSIZED)
		return false;
	for (at = symbol->start; at < addr;) {
		struct decoded_insn insn = decode(p, file, at);

		if (insn.exit == EXIT_UNDECODED)
			return false;
		at += insn.len;
	}
	return at == addr && addr + CALL_SIZE < symbol->start + symbol->size;
}

/* The addresses in one file that a call to a function may name. */
struct callee {
	uint64_t itself, stub; /* 0 for none */
};

static struct error *find_stub(struct probe_plan *p, const struct probed_file *file,
			       const char *name, const char *section, uint64_t *stub)
{
	GElf_Shdr plt;

	if (!elf_file_section(object_executable(file->object), section, &plt))
		return NULL;
	for (uint64_t at = plt.sh_addr, start, end; at < plt.sh_addr + plt.sh_size;
	     at += sizeof(uint64_t)) {
		struct str found;

		buf_clear(&p->text);
		TRY(object_function(file->object, at, &p->text, &start, &end));
		found = buf_str(&p->text);
		if (str_eat(&found, name) && str_is(found, "@plt"))
			*stub = start;
	}
	return NULL;
}

/* The kernel cannot probe an instruction with a lock or a segment prefix, which may follow 0x66. */
static bool is_probeable(struct str code)
{
	static const uint8_t prefixes[] = { 0xf0, 0x26, 0x2e, 0x36, 0x3e, 0x66 };

	return code.len && !memchr(prefixes, code.ptr[0], sizeof(prefixes));
}

static struct error *find_calls(struct probe_plan *p, struct probed_file *file, uint64_t start,
				struct callee callee, struct timed_function *f)
{
	struct str code = object_code(file->object, start);
	size_t limit = p->sites.len + CALLERS_MAX;
	const struct symtab *symtab;

	TRY(object_symbols(file->object, &symtab));
	for (size_t i = 0; i + CALL_SIZE < code.len && p->sites.len < limit; i++) {
		uint64_t next = start + i + CALL_SIZE, target;
		int32_t distance;

		if ((uint8_t)code.ptr[i] != CALL_OPCODE)
			continue;
		memcpy(&distance, code.ptr + i + 1, sizeof(distance));
		target = next + (uint64_t)distance;
		if (target && (target == callee.itself || target == callee.stub) &&
		    is_probeable(str_skip(code, i + CALL_SIZE)) &&
		    is_instruction(p, file, symtab, start + i))
			TRY(add_site(p, file, next, 0, f));
	}
	return NULL;
}

static struct error *find_callers_in(struct probe_plan *p, struct probed_file *file,
				     struct timed_function *f, uint64_t entry)
{
	static const char *const plts[] = { ".plt", ".plt.got", ".plt.sec" };
	struct callee callee = { .itself = file == f->file ? entry : 0 };

	for (size_t i = 0; i < ARRAY_SIZE(plts); i++)
		TRY(find_stub(p, file, f->name, plts[i], &callee.stub));
	vec_for_each(segment, &object_executable(file->object)->segments)
		if (segment->executable && (callee.itself || callee.stub))
			TRY(find_calls(p, file, segment->vaddr, callee, f));
	return NULL;
}

static struct error *find_callers(struct probe_plan *p, struct timed_function *f, uint64_t entry)
{
	vec_for_each(it, &p->files.all) {
		if (*it != f->file && !(*it)->is_program)
			continue;
		TRY(probed_file_open(&p->files, *it));
		if ((*it)->object && object_executable((*it)->object)->machine == EM_X86_64)
			TRY(find_callers_in(p, *it, f, entry));
	}
	return NULL;
}

static struct error *check_function(const struct probe_plan *p, const struct probed_file *file,
				    const struct symbol *symbol)
{
	const struct elf_file *elf = object_executable(file->object);

	if (elf->machine != EM_X86_64 || elf->bits != 64)
		return error_new("only functions for x86-64 can be timed");
	if (symbol->flags & SYMBOL_RESOLVER)
		return error_new("it only chooses a function to suit the processor; "
				 "name that one, as a profile shows it");
	if (symbol->flags & SYMBOL_UNSIZED)
		return error_new("its symbol has no size, so its returns cannot be found");
	if (p->functions.len == FUNCTIONS_MAX)
		return error_new("at most %d functions can be timed at once", FUNCTIONS_MAX);
	return NULL;
}

static bool is_planned(const struct probe_plan *p, const struct probed_file *file, uint64_t addr)
{
	const struct site_key key = { file, file_offset(file, addr) };
	const struct strmap_entry *entry = strmap_find(&p->site_index, STRMAP_KEY(key));

	return entry && p->sites.items[entry->index].roles & SITE_ENTRY;
}

/* Its name is in `text`. */
static struct error *add_function(struct probe_plan *p, struct probed_file *file,
				  const struct symtab *symtab, const struct symbol *symbol)
{
	struct timed_function *f = arena_calloc(&p->site_index.arena, 1, sizeof(*f));
	struct function_code code = { f, symtab, { symbol }, 1 };

	TRY(check_function(p, file, symbol));
	if (f)
		f->name = arena_str(&p->site_index.arena, buf_str(&p->text)).ptr;
	if (!f || !f->name || !vec_push(&p->functions, f))
		return error_nomem();
	f->file = file;
	f->is_go = strchr(f->name, '.') &&
		   elf_file_section(object_executable(file->object), ".go.buildinfo", NULL);
	TRY(add_site(p, file, symbol->start, SITE_ENTRY, f));
	for (size_t i = 0; i < code.count; i++)
		TRY(find_exits(p, &code, code.parts[i]));
	return f->jumps_out ? find_callers(p, f, symbol->start) : NULL;
}

/* One request on its way through the files. */
struct function_search {
	struct str name;
	bool found;
	struct buf near; /* a name to suggest */
};

static struct error *search_file(struct probe_plan *p, struct probed_file *file,
				 struct function_search *search)
{
	const struct symtab *symtab;

	TRY(probed_file_open(&p->files, file));
	if (!file->object)
		return NULL;
	TRY(object_symbols(file->object, &symtab));
	vec_for_each(symbol, &symtab->symbols) {
		enum symbol_match match = match_symbol(symbol, search->name, &p->text);

		if (match == MATCH_NEAR && !search->near.len)
			buf_put_str(&search->near, buf_str(&p->text));
		if (match != MATCH_FULL)
			continue;
		search->found = true;
		if (!is_planned(p, file, symbol->start))
			TRY(add_function(p, file, symtab, symbol));
	}
	return buf_error(&p->text);
}

static struct error *search_files(struct probe_plan *p, const char *file_name,
				  struct function_search *search)
{
	struct probed_file *file;

	if (file_name) {
		TRY(files_find(&p->files, file_name, &file));
		TRY(search_file(p, file, search));
	}

	/* Each of several programs has its own, but the first library hides the rest. */
	for (size_t i = 0; !file_name && i < p->files.all.len; i++)
		if (!search->found || p->files.all.items[i]->is_program)
			TRY(search_file(p, p->files.all.items[i], search));
	if (search->found)
		return NULL;
	if (search->near.len)
		return error_new("there is no such function; try %s", buf_cstr(&search->near));
	return error_new("there is no such function in %s; it may have been inlined or stripped%s",
			 file_name ? file_name : "the program or its libraries",
			 file_name ? "" : ", or need SYMBOL@FILE");
}

struct error *probe_plan_add(struct probe_plan *p, const char *request)
{
	const char *at = strchr(request, '@');
	struct function_search search = { .name = at ? str_span(request, at) : str_from(request) };
	struct error *err = p->disassembler ? NULL : disassembler_new(EM_X86_64, &p->disassembler);

	if (!err && (!search.name.len || (at && !at[1])))
		err = error_new("give SYMBOL or SYMBOL@FILE");
	if (!err)
		err = search_files(p, at ? at + 1 : NULL, &search);
	buf_release(&search.near);
	return error_at(err, "--latency %s", request);
}

void probe_plan_release(struct probe_plan *p)
{
	files_release(&p->files);
	vec_release(&p->functions);
	vec_release(&p->sites);
	strmap_release(&p->site_index);
	disassembler_free(p->disassembler);
	buf_release(&p->text);
}
