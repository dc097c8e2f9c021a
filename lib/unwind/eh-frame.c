#include "unwind/eh-frame.h"

static struct cfi_section eh_frame_header(const struct elf_file *f)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(f->elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME)
			return (struct cfi_section){ elf_file_code(f, segment.p_vaddr),
						     segment.p_vaddr, f->bits / 8 };
	}
	return (struct cfi_section){ STR(""), 0, f->bits / 8 };
}

struct cfi cfi_of_eh_frame(const struct elf_file *f)
{
	struct cfi cfi = { .frames.word = f->bits / 8, .header = eh_frame_header(f) };
	GElf_Shdr section;

	/* A file may have lost its section headers, and a static one may lack the other. */
	if (elf_file_section(f, ".eh_frame", &section)) {
		cfi.frames.addr = section.sh_addr;
		cfi.frames.bytes = elf_file_section_bytes(f, ".eh_frame");
	} else {
		cfi.frames.addr = cfi_frames_address(&cfi.header);
		cfi.frames.bytes = cfi.frames.addr ? elf_file_code(f, cfi.frames.addr) : STR("");
	}
	return cfi;
}
