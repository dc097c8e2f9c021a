/* x86-64, by the System V ABI. */
#include <elf.h>

#include "base/cursor.h"
#include "unwind/x86-64-code.h"
#include "unwind/x86-64-effects.h"

/* The flags and the segment registers lie between RIP and R8. */
static const int8_t from_perf[] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, -1,  -1,  -1,
				    -1,	 -1,  -1,  -1,	R8,  R9,  R10, R11, R12, R13, R14, R15 };

enum { PT_REGS_CALL = 15, PT_REGS_CS = 17, PT_REGS_WORDS = 21 };

static const int8_t in_pt_regs[] = {
	[R15] = 0,  [R14] = 1,	[R13] = 2,  [R12] = 3,	[RBP] = 4,  [RBX] = 5,
	[R11] = 6,  [R10] = 7,	[R9] = 8,   [R8] = 9,	[RAX] = 10, [RCX] = 11,
	[RDX] = 12, [RSI] = 13, [RDI] = 14, [RIP] = 16, [RSP] = 19
};

static bool is_32_bit(const uint64_t *words)
{
	enum { USER32_CS = 0x23 };

	return (uint16_t)words[PT_REGS_CS] == USER32_CS;
}

static uint64_t futex(const uint64_t *words)
{
	enum { FUTEX = 202, I386_FUTEX = 240, I386_FUTEX_TIME64 = 422 };
	uint32_t call = (uint32_t)words[PT_REGS_CALL];

	if (!is_32_bit(words))
		return call == FUTEX ? words[in_pt_regs[RDI]] : 0;
	return call == I386_FUTEX || call == I386_FUTEX_TIME64 ? (uint32_t)words[in_pt_regs[RBX]] :
								 0;
}

static const struct rule saved[] = {
	{ .reg = RIP, .kind = RULE_AT_OFFSET, .offset = -8 },
	{ .reg = RBP, .kind = RULE_AT_OFFSET, .offset = -16 },
};

static const struct frame_rules at_entry = {
	.cfa = { .kind = RULE_REGISTER, .from = RSP, .offset = 8 },
	.saved = saved,
	.nsaved = 1,
	.return_reg = RIP,
};

static const struct frame_rules by_frame_pointer = {
	.cfa = { .kind = RULE_REGISTER, .from = RBP, .offset = 16 },
	.saved = saved,
	.nsaved = 2,
	.return_reg = RIP,
	.guessed = true,
};

/* The kernel leaves a ucontext_t on the stack. These are its gregs that a caller relies on. */
enum { GREGS_OFFSET = 40, GREG_RSP = 15 };
#define GREG(number, index)                                                             \
	{                                                                               \
		.reg = (number), .kind = RULE_AT_OFFSET, .offset = 8 * (int64_t)(index) \
	}

static const struct rule interrupted[] = {
	GREG(R12, 4),  GREG(R13, 5),  GREG(R14, 6),	   GREG(R15, 7),
	GREG(RBP, 10), GREG(RBX, 11), GREG(RSP, GREG_RSP), GREG(RIP, 16),
};

static const struct frame_rules at_sigreturn = {
	.cfa = { .kind = RULE_REGISTER, .from = RSP, .offset = GREGS_OFFSET },
	.saved = interrupted,
	.nsaved = ARRAY_SIZE(interrupted),
	.return_reg = RIP,
	.signal = true,
};

static bool is_sigreturn(struct str code)
{
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	return code_starts(code, STR("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"));
}

static uint64_t plt_slot(struct str code, uint64_t addr, uint64_t got UNUSED)
{
	const char *start = code.ptr;
	struct cursor c;
	int32_t distance;

	str_eat(&code, "\xf3\x0f\x1e\xfa");		  /* endbr64 */
	if (code.len > 6 && str_starts(code, "\x41\xbb")) /* mold's mov $index, %r11d */
		code = str_skip(code, 6);
	str_eat(&code, "\xf2");		 /* bnd */
	if (!str_eat(&code, "\xff\x25")) /* jmp *distance(%rip) */
		return 0;
	c = cursor_on(code.ptr, code.len);
	distance = (int32_t)cursor_u32(&c);
	return c.overrun ? 0 : addr + (uint64_t)(c.pos - start + distance);
}

static size_t relocation_size(uint64_t type)
{
	if (type == R_X86_64_64)
		return sizeof(uint64_t);
	return type == R_X86_64_32 ? sizeof(uint32_t) : 0;
}

const struct arch arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.word = 8,
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.preserved = X86_64_PRESERVED,
	.from_perf = from_perf,
	.nperf = ARRAY_SIZE(from_perf),
	.pt_regs = { PT_REGS_WORDS, in_pt_regs, futex, is_32_bit },
	.at_entry = &at_entry,
	.by_frame_pointer = &by_frame_pointer,
	.is_sigreturn = is_sigreturn,
	.at_sigreturn = &at_sigreturn,
	.context_sp = GREGS_OFFSET + 8 * GREG_RSP,
	.ends_in_call = x86_ends_in_call,
	.infer_rules = x86_64_infer_rules,
	.function_size = x86_64_function_size,
	.plt_slot = plt_slot,
	.relocation_size = relocation_size,
};
