/* The file header, the sections' headers, their names, and their contents. */
#include "elf/assemble.h"

#include <elf.h>

/* Before the caller's come the null section and that of the names. */
enum { NAMES_INDEX = 1, OWN_SECTIONS = 2 };

#define NAME_SIZE sizeof((struct planned_section){ .size = 0 }.name)

static size_t names_offset(size_t count)
{
	return sizeof(Elf64_Ehdr) + (OWN_SECTIONS + count) * sizeof(Elf64_Shdr);
}

size_t assemble_plan(struct planned_section *sections, size_t count)
{
	size_t end = names_offset(count) + (count + 1) * NAME_SIZE;

	for (size_t i = 0; i < count; i++) {
		sections[i].offset = end;
		end += sections[i].size;
	}
	return end;
}

void assemble_headers(char *file, unsigned machine, const struct planned_section *sections,
		      size_t count)
{
	Elf64_Ehdr *header = (void *)file;
	Elf64_Shdr *table = (void *)(header + 1);

	*header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = (Elf64_Half)machine,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(*header),
		.e_ehsize = sizeof(*header),
		.e_shentsize = sizeof(*table),
		.e_shnum = (Elf64_Half)(OWN_SECTIONS + count),
		.e_shstrndx = NAMES_INDEX,
	};
	table[NAMES_INDEX] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					   .sh_offset = names_offset(count),
					   .sh_size = (count + 1) * NAME_SIZE };
	for (size_t i = 0; i < count; i++) {
		size_t name = (i + 1) * NAME_SIZE;

		memcpy(file + names_offset(count) + name, sections[i].name, NAME_SIZE);
		table[OWN_SECTIONS + i] = (Elf64_Shdr){ .sh_name = (Elf64_Word)name,
							.sh_type = SHT_PROGBITS,
							.sh_offset = sections[i].offset,
							.sh_size = sections[i].size,
							.sh_addralign = 1 };
	}
}
