#include "symbols/elf-symbols.h"

#include "symbols/sections.h"
#include "unwind/arch.h"

enum { VERSION_HIDDEN = 0x8000 };

/* One table of one file. */
struct symbol_section {
	const struct elf_file *file;
	const struct section *sections;
	size_t nsections;
	Elf_Data *symbols, *versions;
	struct str names; /* the last byte is NUL */
	bool complete;	  /* it has the local symbols too */
};

static Elf_Data *section_of_type(const struct elf_file *f, unsigned type, GElf_Shdr *header)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(f->elf, scn));) {
		if (gelf_getshdr(scn, header) && header->sh_type == type)
			return elf_getdata(scn, NULL);
	}
	return NULL;
}

static bool open_source(const struct elf_file *f, unsigned type, struct symbol_section *s)
{
	GElf_Shdr header;
	Elf_Data *names;

	*s = (struct symbol_section){ .file = f, .complete = type == SHT_SYMTAB };
	s->symbols = section_of_type(f, type, &header);
	names = s->symbols ? elf_getdata(elf_getscn(f->elf, header.sh_link), NULL) : NULL;
	if (!names || !names->d_buf || !names->d_size)
		return false;
	s->names = (struct str){ names->d_buf, names->d_size };
	if (type == SHT_DYNSYM)
		s->versions = section_of_type(f, SHT_GNU_versym, &header);
	return !s->names.ptr[s->names.len - 1];
}

static bool is_code(const struct symbol_section *s, const GElf_Sym *sym)
{
	unsigned type = GELF_ST_TYPE(sym->st_info);

	if (sym->st_shndx >= s->nsections || !s->sections[sym->st_shndx].code || !sym->st_name ||
	    sym->st_name >= s->names.len)
		return false;
	if (type == STT_FUNC || type == STT_GNU_IFUNC)
		return true;
	/* Assembly may leave out the type, but such names mark places and not functions. */
	return type == STT_NOTYPE && !strchr("$.", s->names.ptr[sym->st_name]);
}

static uint16_t flags_of(const struct symbol_section *s, int index, const GElf_Sym *sym)
{
	GElf_Versym version;
	uint16_t flags = sym->st_size ? 0 : SYMBOL_UNSIZED;

	if (GELF_ST_BIND(sym->st_info) == STB_LOCAL)
		flags |= SYMBOL_LOCAL;
	if (GELF_ST_BIND(sym->st_info) == STB_WEAK)
		flags |= SYMBOL_WEAK;
	if (GELF_ST_TYPE(sym->st_info) == STT_GNU_IFUNC)
		flags |= SYMBOL_RESOLVER;
	if (s->versions && gelf_getversym(s->versions, index, &version) && version & VERSION_HIDDEN)
		flags |= SYMBOL_OBSOLETE;
	return flags;
}

/* Among the exported alone, the next symbol says nothing of where one ends. 0 if nothing does. */
static uint64_t size_by_code(const struct elf_file *f, const GElf_Sym *sym)
{
	const struct arch *arch = arch_of_elf(f->machine, f->bits);

	if (!arch || !arch->function_size || GELF_ST_TYPE(sym->st_info) == STT_NOTYPE)
		return 0;
	return arch->function_size(elf_file_code(f, sym->st_value));
}

static struct error *read_source(const struct symbol_section *s, struct symtab *t)
{
	uint32_t file = 0;
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(s->symbols, i, &sym); i++) {
		struct symbol symbol = { .start = sym.st_value };
		const struct section *section;
		uint64_t size = sym.st_size;

		if (GELF_ST_TYPE(sym.st_info) == STT_FILE && sym.st_name < s->names.len) {
			if (!vec_push(&t->files, s->names.ptr + sym.st_name))
				return error_nomem();
			file = *vec_last(&t->files) ? (uint32_t)t->files.len : 0;
		}
		if (!is_code(s, &sym))
			continue;
		section = &s->sections[sym.st_shndx];
		if (s->file->type == ET_REL)
			symbol.start += section->addr;
		if (s->file->machine == EM_ARM)
			symbol.start &= ~UINT64_C(1); /* marks Thumb code */
		if (!size && !s->complete)
			size = size_by_code(s->file, &sym);
		else if (!size && symbol.start - section->addr < section->size)
			size = section->addr + section->size - symbol.start;

		symbol.name = s->names.ptr + sym.st_name;
		symbol.size = (uint32_t)MIN(size, UINT32_MAX);
		symbol.flags = flags_of(s, i, &sym);
		symbol.file = symbol.flags & SYMBOL_LOCAL ? file : 0;
		if (size && !vec_push(&t->symbols, symbol))
			return error_nomem();
	}
	return NULL;
}

struct error *elf_symbols_read(const struct elf_file *f, unsigned type, struct symtab *t)
{
	struct arena arena = { 0 };
	struct error *err;
	struct symbol_section s;

	if (!open_source(f, type, &s))
		return NULL;
	err = sections_place(f, &arena, &s.sections, &s.nsections);
	if (!err)
		err = read_source(&s, t);
	arena_release(&arena);
	return err;
}

struct variable elf_symbols_variable(const struct elf_file *f, unsigned type, uint64_t addr)
{
	struct symbol_section s;
	bool has_table = open_source(f, type, &s);
	GElf_Sym sym;

	for (int i = 0; has_table && gelf_getsym(s.symbols, i, &sym); i++) {
		const char *name = s.names.ptr + MIN(sym.st_name, s.names.len - 1);

		if (GELF_ST_TYPE(sym.st_info) == STT_OBJECT && addr - sym.st_value < sym.st_size)
			return (struct variable){ { name, strcspn(name, "@") },
						  sym.st_value,
						  sym.st_size };
	}
	return (struct variable){ .name = STR("") };
}

const char *elf_symbols_import(const struct elf_file *f, size_t index)
{
	struct symbol_section s;
	GElf_Sym sym;

	if (!open_source(f, SHT_DYNSYM, &s) || !gelf_getsym(s.symbols, (int)index, &sym))
		return NULL;
	return sym.st_name && sym.st_name < s.names.len ? s.names.ptr + sym.st_name : NULL;
}
