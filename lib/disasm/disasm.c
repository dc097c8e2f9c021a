#include "disasm/disasm.h"

struct disassembler {
	const struct isa *isa;
	max_align_t state[];
};

static const struct isa *isa_of(unsigned machine)
{
	if (machine == EM_X86_64 || machine == EM_386)
		return &isa_x86;
	return machine == EM_AARCH64 ? &isa_arm64 : NULL;
}

struct error *disassembler_new(unsigned machine, struct disassembler **out)
{
	const struct isa *isa = isa_of(machine);
	struct disassembler *d;
	struct error *err;

	if (!isa)
		return error_new("only x86 and arm64 code can be disassembled");
	d = calloc(1, sizeof(*d) + isa->state_size);
	if (!d)
		return error_nomem();
	d->isa = isa;
	err = isa->open(d->state);
	if (err)
		disassembler_free(d);
	else
		*out = d;
	return err;
}

void disassembler_free(struct disassembler *d)
{
	if (d && d->isa->close)
		d->isa->close(d->state);
	free(d);
}

struct decoded_insn disassemble(const struct disassembler *d, unsigned bits, struct str code,
				uint64_t ip, struct buf *text)
{
	return d->isa->disassemble(d->state, bits, code, ip, text);
}
