#include "symbols/plt.h"

#include "symbols/elf-symbols.h"

/* Linkers do not all set sh_entsize, but they align a section as they do its stubs. */
enum { STUB_SIZE = 16, SHORT_STUB_SIZE = 8 };

static struct plt_section section_of(const struct plt *plt, const GElf_Shdr *header)
{
	struct plt_layout layout = { .stub = header->sh_addralign == SHORT_STUB_SIZE ?
						     SHORT_STUB_SIZE :
						     STUB_SIZE };

	if (plt->arch->plt_layout)
		layout = plt->arch->plt_layout(elf_file_code(plt->file, header->sh_addr));
	layout.header = MIN(layout.header, header->sh_size);
	return (struct plt_section){ header->sh_addr + layout.header,
				     header->sh_size - layout.header, layout.stub };
}

struct plt plt_of(const struct elf_file *f, const struct arch *arch)
{
	static const char *const names[PLT_SECTIONS] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct plt plt = { .file = f, .arch = arch };
	GElf_Shdr header;

	if (elf_file_section(f, ".got.plt", &header) || elf_file_section(f, ".got", &header))
		plt.got = header.sh_addr;
	for (size_t i = 0; i < PLT_SECTIONS; i++) {
		if (elf_file_section(f, names[i], &header))
			plt.sections[i] = section_of(&plt, &header);
	}
	return plt;
}

static bool read_relocation(Elf_Data *relocations, int index, GElf_Rela *out)
{
	GElf_Rel rel;

	if (relocations->d_type == ELF_T_RELA)
		return gelf_getrela(relocations, index, out);
	if (!gelf_getrel(relocations, index, &rel))
		return false;
	*out = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

/* Looks in the section @name for what the dynamic linker puts into @slot. */
static bool find_callee(const struct elf_file *f, const char *name, uint64_t slot,
			struct plt_stub *stub)
{
	Elf_Data *relocations = elf_getdata(elf_file_section(f, name, NULL), NULL);
	GElf_Rela rela;

	for (int i = 0; relocations && read_relocation(relocations, i, &rela); i++) {
		if (rela.r_offset != slot)
			continue;
		if (GELF_R_SYM(rela.r_info))
			stub->callee = elf_symbols_import(f, GELF_R_SYM(rela.r_info));
		else
			stub->resolver = (uint64_t)rela.r_addend;
		return true;
	}
	return false;
}

struct plt_stub plt_stub_at(const struct plt *plt, uint64_t addr)
{
	static const char *const tables[] = { ".rela.plt", ".rela.dyn", ".rel.plt", ".rel.dyn" };
	struct plt_stub stub = { 0 };

	for (const struct plt_section *s = plt->sections; s < plt->sections + PLT_SECTIONS; s++) {
		uint64_t slot;

		if (addr - s->start >= s->size)
			continue;
		stub.start = addr - (addr - s->start) % s->stub_size;
		stub.end = stub.start + s->stub_size;
		slot = plt->arch->plt_slot(elf_file_code(plt->file, stub.start), stub.start,
					   plt->got);
		for (size_t i = 0; slot && i < ARRAY_SIZE(tables); i++) {
			if (find_callee(plt->file, tables[i], slot, &stub))
				break;
		}
		break;
	}
	return stub;
}
