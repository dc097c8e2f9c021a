/* 32-bit x86, by the System V ABI. */
#include <elf.h>

#include "base/cursor.h"
#include "unwind/x86-64-code.h"

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

static const int8_t from_perf[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP };

static const struct rule saved[] = {
	{ .reg = EIP, .kind = RULE_AT_OFFSET, .offset = -4 },
	{ .reg = EBP, .kind = RULE_AT_OFFSET, .offset = -8 },
};

static const struct frame_rules at_entry = {
	.cfa = { .kind = RULE_REGISTER, .from = ESP, .offset = 4 },
	.saved = saved,
	.nsaved = 1,
	.return_reg = EIP,
};

static const struct frame_rules by_frame_pointer = {
	.cfa = { .kind = RULE_REGISTER, .from = EBP, .offset = 8 },
	.saved = saved,
	.nsaved = 2,
	.return_reg = EIP,
	.guessed = true,
};

static bool is_sigreturn(struct str code)
{
	/* pop %eax; mov $__NR_sigreturn, %eax; int $0x80. Or the last two, for rt_sigreturn. */
	const struct str plain = STR("\x58\xb8\x77\x00\x00\x00\xcd\x80");
	const struct str realtime = STR("\xb8\xad\x00\x00\x00\xcd\x80");

	return code_starts(code, plain) || code_starts(code, realtime);
}

static uint64_t plt_slot(struct str code, uint64_t addr UNUSED, uint64_t got)
{
	struct cursor c;
	uint32_t slot;

	str_eat(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (str_eat(&code, "\xff\x25"))	    /* jmp *slot */
		got = 0;
	else if (!str_eat(&code, "\xff\xa3")) /* jmp *distance(%ebx) */
		return 0;
	c = cursor_on(code.ptr, code.len);
	slot = (uint32_t)got + cursor_u32(&c);
	return c.overrun ? 0 : slot;
}

const struct arch arch_i386 = {
	.elf_machine = EM_386,
	.word = 4,
	.sp = ESP,
	.fp = EBP,
	.pc = EIP,
	.preserved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.from_perf = from_perf,
	.nperf = ARRAY_SIZE(from_perf),
	.at_entry = &at_entry,
	.by_frame_pointer = &by_frame_pointer,
	.is_sigreturn = is_sigreturn,
	.ends_in_call = x86_ends_in_call,
	.plt_slot = plt_slot,
};
