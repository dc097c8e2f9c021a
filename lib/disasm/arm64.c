/*
 * arm64, by Capstone. The library is loaded only here: its 77,000 relocations would slow
 * down every start. It does not serve for x86 too, since version 4 lacks much of AVX-512,
 * and the decoder of Intel PT needs Zydis anyway.
 */
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "disasm/isa.h"

#define SPELL(number) #number
#define LIBRARY(major) "libcapstone.so." SPELL(major)

enum { INSN_SIZE = 4 };

struct arm64 {
	void *library;
	csh handle;
	__typeof__(&cs_disasm) disasm;
	__typeof__(&cs_free) free;
	__typeof__(&cs_close) close;
};

/* Distributions build all their code with these, and Capstone 4 does not know them. */
static const struct {
	uint32_t code;
	const char *text;
} protections[] = {
	{ 0xd503233f, "paciasp" }, { 0xd503237f, "pacibsp" }, { 0xd50323bf, "autiasp" },
	{ 0xd50323ff, "autibsp" }, { 0xd50320ff, "xpaclri" }, { 0xd65f0bff, "retaa" },
	{ 0xd65f0fff, "retab" },   { 0xd503241f, "bti" },     { 0xd503245f, "bti c" },
	{ 0xd503249f, "bti j" },   { 0xd50324df, "bti jc" },
};

/* Each has its distance, in instructions, in `bits` bits from bit `shift`. */
static const struct branch {
	uint32_t mask, code;
	unsigned shift, bits;
	enum insn_flow flow;
} branches[] = {
	{ 0xfc000000, 0x94000000, 0, 26, FLOW_CALL }, /* bl */
	{ 0xfc000000, 0x14000000, 0, 26, FLOW_JUMP }, /* b */
	{ 0xff000000, 0x54000000, 5, 19, FLOW_JUMP }, /* b.cond */
	{ 0x7e000000, 0x34000000, 5, 19, FLOW_JUMP }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, 5, 14, FLOW_JUMP }, /* tbz, tbnz */
};

static struct error *arm64_open(void *state)
{
	struct arm64 *a = state;
	__typeof__(&cs_open) open;

	a->library = dlopen(LIBRARY(CS_API_MAJOR), RTLD_NOW | RTLD_LOCAL);
	if (!a->library)
		return error_new("%s; install Capstone to disassemble arm64", dlerror());
	open = dlsym(a->library, "cs_open");
	a->disasm = dlsym(a->library, "cs_disasm");
	a->free = dlsym(a->library, "cs_free");
	a->close = dlsym(a->library, "cs_close");
	if (!open || !a->disasm || !a->free || !a->close ||
	    open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &a->handle))
		return error_new(LIBRARY(CS_API_MAJOR) " cannot disassemble arm64");
	return NULL;
}

static void arm64_close(void *state)
{
	struct arm64 *a = state;

	if (a->handle)
		a->close(&a->handle);
	if (a->library)
		dlclose(a->library);
}

static struct decoded_insn flow_of(uint32_t word, uint64_t ip)
{
	for (const struct branch *b = branches; b < branches + ARRAY_SIZE(branches); b++) {
		uint64_t sign = UINT64_C(1) << (b->bits - 1);
		uint64_t distance = ((word >> b->shift & (2 * sign - 1)) ^ sign) - sign;

		if ((word & b->mask) == b->code)
			return (struct decoded_insn){ .len = INSN_SIZE,
						      .flow = b->flow,
						      .target = ip + INSN_SIZE * distance };
	}
	return (struct decoded_insn){ .len = INSN_SIZE };
}

static void put_text(const struct arm64 *a, uint32_t word, uint64_t ip, struct buf *text)
{
	cs_insn *insn;

	for (size_t i = 0; i < ARRAY_SIZE(protections); i++) {
		if (word == protections[i].code) {
			buf_puts(text, protections[i].text);
			return;
		}
	}
	if (!a->disasm(a->handle, (const uint8_t *)&word, sizeof(word), ip, 1, &insn)) {
		buf_printf(text, ".inst 0x%08" PRIx32, word);
		return;
	}
	buf_printf(text, "%s%s%s", insn->mnemonic, *insn->op_str ? " " : "", insn->op_str);
	a->free(insn, 1);
}

static struct decoded_insn arm64_disassemble(const void *state, unsigned bits UNUSED,
					     struct str code, uint64_t ip, struct buf *text)
{
	struct cursor c = cursor_on(code.ptr, code.len);
	uint32_t word = cursor_u32(&c);

	if (c.overrun) {
		buf_puts(text, "(bad)");
		return (struct decoded_insn){ .len = code.len };
	}
	put_text(state, word, ip, text);
	return flow_of(word, ip);
}

const struct isa isa_arm64 = { sizeof(struct arm64), arm64_open, arm64_close, arm64_disassemble };
