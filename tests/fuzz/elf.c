/* Any bytes as notes and as an ELF file, whose links to debug files are followed. */
#include "elf/build-id.h"
#include "elf/locate.h"
#include "harness/fuzz.h"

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
		elf_file_offset(f, s->vaddr, &number);
	}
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
