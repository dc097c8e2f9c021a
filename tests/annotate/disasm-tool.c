/* disasm-tool FILE: the .text of an ELF file, as "ADDRESS<TAB>INSTRUCTION". */
#include <inttypes.h>
#include <stdio.h>

#include "common/tool.h"
#include "disasm/disasm.h"
#include "elf/file.h"

static struct error *list(const struct elf_file *f, const struct disassembler *d)
{
	struct str code = elf_file_section_bytes(f, ".text");
	struct buf text = { 0 };
	GElf_Shdr header;

	if (!elf_file_section(f, ".text", &header))
		return error_new("%s: no .text", f->path);
	for (size_t at = 0; at < code.len; buf_clear(&text)) {
		uint64_t ip = header.sh_addr + at;

		at += disassemble(d, f->bits, str_skip(code, at), ip, &text).len;
		printf("%" PRIx64 "\t%s\n", ip, buf_cstr(&text));
	}
	buf_release(&text);
	return NULL;
}

int main(int argc, char **argv)
{
	struct disassembler *d = NULL;
	struct elf_file *f = NULL;
	struct error *err = argc == 2 ? elf_file_open(argv[1], &f) : error_new("usage: FILE");

	if (!err)
		err = disassembler_new(f->machine, &d);
	if (!err)
		err = list(f, d);
	elf_file_free(f);
	disassembler_free(d);
	return tool_status(err);
}
