/* Any bytes as notes and as an ELF file, whose symbols are read and links followed. */
#include "elf/build-id.h"
#include "elf/locate.h"
#include "harness/fuzz.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/aranges.h"
#include "symbols/elf-symbols.h"
#include "symbols/plt.h"
#include "symbols/sections.h"
#include "unwind/eh-frame.h"

static void read_symbols(const struct elf_file *f)
{
	struct symtab symtab = { 0 };
	struct buf name = { 0 };

	error_free(elf_symbols_read(f, SHT_SYMTAB, &symtab));
	error_free(elf_symbols_read(f, SHT_DYNSYM, &symtab));
	symtab_sort(&symtab);
	vec_for_each(symbol, &symtab.symbols) {
		const struct symbol *found = symtab_find(&symtab, symbol->start);

		if (found && symbol->start - found->start >= found->size)
			abort();
		buf_clear(&name);
		demangle(&name, symbol_name(symbol));
	}
	buf_release(&name);
	symtab_release(&symtab);
}

static void read_tables(const struct elf_file *f, const struct arch *arch)
{
	struct section_store store = { 0 };
	struct cfi cfi = cfi_of_eh_frame(f);
	struct plt plt = plt_of(f, arch);
	struct str aranges = STR("");
	struct arange_set set;
	uint64_t start, end;
	struct fde fde;

	for (size_t i = 0; i < PLT_SECTIONS; i++) {
		plt_stub_at(&plt, plt.sections[i].start + plt.sections[i].size - 1);
		error_free(cfi_find(&cfi, plt.sections[i].start, &fde));
	}
	error_free(sections_read_debug(f, "aranges", &store, &aranges));
	for (struct cursor c = cursor_on(aranges.ptr, aranges.len); aranges_next_set(&c, &set);) {
		while (aranges_next(&set, &start, &end))
			continue;
	}
	section_store_release(&store);
	cfi_release(&cfi);
}

static void explore(const struct elf_file *f)
{
	struct elf_file *debug = NULL, *alt = NULL;
	struct locator *l = NULL;
	uint64_t number;

	elf_file_has_code(f);
	vec_for_each(s, &f->segments) {
		struct str code = elf_file_code(f, s->vaddr + s->filesz / 2);

		if (code.len &&
		    (code.ptr < f->bytes.ptr || code.ptr + code.len > f->bytes.ptr + f->bytes.len))
			abort();
		elf_file_vaddr(f, s->offset, &number);
	}
	read_symbols(f);
	if (arch_of_elf(f->machine, f->bits))
		read_tables(f, arch_of_elf(f->machine, f->bits));
	error_free(locator_new(NULL, &l));
	if (l) {
		error_free(locate_debug(l, &(struct image){ .path = STR("") }, f, &debug));
		error_free(locate_alt(l, f, &alt));
	}
	elf_file_free(debug);
	elf_file_free(alt);
	locator_free(l);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str bytes = { (const char *)data, size };
	struct elf_file *f = NULL;
	struct buf hex = { 0 };

	build_id_from_notes(bytes, &hex);
	buf_release(&hex);
	error_free(elf_file_from_memory(bytes, "input", &f));
	if (f)
		explore(f);
	elf_file_free(f);
	return 0;
}
