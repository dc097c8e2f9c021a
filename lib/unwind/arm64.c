/* arm64, by Arm's procedure call standard. DWARF and perf_event number the registers alike. */
#include <elf.h>

#include "base/cursor.h"
#include "unwind/rules.h"

enum { X19 = 19, FP = 29, LR, SP, PC };

static const int8_t from_perf[] = { 0,	1,  2,	3,  4,	5,  6,	7,  8,	9,  10,
				    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				    22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC };

/* So does pt_regs. It keeps a system call's first argument apart, since x0 takes the result. */
enum { PT_REGS_ARGUMENT = 34, PT_REGS_CALL, PT_REGS_WORDS };

static uint64_t futex(const uint64_t *words)
{
	enum { FUTEX = 98 };

	return (uint32_t)words[PT_REGS_CALL] == FUTEX ? words[PT_REGS_ARGUMENT] : 0;
}

static const struct frame_rules at_entry = {
	.cfa = { .kind = RULE_REGISTER, .from = SP },
	.return_reg = LR,
};

static const struct rule frame_record[] = {
	{ .reg = FP, .kind = RULE_AT_OFFSET, .offset = -16 },
	{ .reg = LR, .kind = RULE_AT_OFFSET, .offset = -8 },
};

/* The record may lie anywhere in its frame, so this CFA is only the least that it can be. */
static const struct frame_rules by_frame_pointer = {
	.cfa = { .kind = RULE_REGISTER, .from = FP, .offset = 16 },
	.saved = frame_record,
	.nsaved = ARRAY_SIZE(frame_record),
	.return_reg = LR,
	.guessed = true,
};

/* The kernel leaves a siginfo_t on the stack, then a ucontext_t with all the registers. */
enum { SIGINFO_SIZE = 128, CONTEXT_X0 = 184 };
#define SAVED(number)                                                                    \
	{                                                                                \
		.reg = (number), .kind = RULE_AT_OFFSET, .offset = 8 * (int64_t)(number) \
	}

static const struct rule interrupted[] = {
	SAVED(19), SAVED(20), SAVED(21), SAVED(22), SAVED(23), SAVED(24), SAVED(25),
	SAVED(26), SAVED(27), SAVED(28), SAVED(FP), SAVED(LR), SAVED(SP), SAVED(PC),
};

static const struct frame_rules at_sigreturn = {
	.cfa = { .kind = RULE_REGISTER, .from = SP, .offset = SIGINFO_SIZE + CONTEXT_X0 },
	.saved = interrupted,
	.nsaved = ARRAY_SIZE(interrupted),
	.return_reg = PC,
	.signal = true,
};

static bool is_sigreturn(struct str code)
{
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	return code_starts(code, STR("\x68\x11\x80\xd2\x01\x00\x00\xd4"));
}

/* bl; or blr, with or without authentication. */
static bool ends_in_call(struct str code)
{
	struct cursor c = cursor_on(code.ptr, code.len);
	uint32_t insn;

	cursor_skip(&c, code.len - sizeof(insn));
	insn = cursor_u32(&c);
	return (insn & 0xfc000000) == 0x94000000 || (insn & 0xfefff000) == 0xd63f0000;
}

/*
 * Pointer authentication signs a return address in the bits above the address space. No record
 * tells how wide that is, but stacks lie at its top; and 48 bits are the most without asking.
 */
static uint64_t without_signature(uint64_t addr, uint64_t sp)
{
	int bits = 64 - __builtin_clzll(sp | 1);

	if (!(addr >> 48))
		return addr;
	return addr & ((UINT64_C(1) << (bits == 39 || bits == 42 || bits == 47 ? bits : 48)) - 1);
}

#define BTI_C "\x5f\x24\x03\xd5"
#define PUSH_X16_LR "\xf0\x7b\xbf\xa9"
#define BR_X17 UINT32_C(0xd61f0220)

/* With branch protection, a stub grows from four instructions to six, and the fifth jumps. */
static struct plt_layout plt_layout(struct str code)
{
	struct cursor c = cursor_on(code.ptr, code.len);
	struct plt_layout layout = { 0 };

	if (code_starts(code, STR(PUSH_X16_LR)) || code_starts(code, STR(BTI_C PUSH_X16_LR)))
		layout.header = 32;
	cursor_skip(&c, layout.header + 16);
	layout.stub = cursor_u32(&c) == BR_X17 ? 24 : 16;
	return layout;
}

/* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
static uint64_t plt_slot(struct str code, uint64_t addr, uint64_t got UNUSED)
{
	struct cursor c = cursor_on(code.ptr, code.len);
	uint64_t adrp, ldr, pages, sign = 1 << 20;

	if (code_starts(code, STR(BTI_C))) {
		cursor_skip(&c, 4);
		addr += 4;
	}
	adrp = cursor_u32(&c);
	ldr = cursor_u32(&c);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	return (((addr >> 12) + (pages ^ sign) - sign) << 12) + 8 * (ldr >> 10 & 0xfff);
}

static size_t relocation_size(uint64_t type)
{
	if (type == R_AARCH64_ABS64)
		return sizeof(uint64_t);
	return type == R_AARCH64_ABS32 ? sizeof(uint32_t) : 0;
}

const struct arch arch_arm64 = {
	.elf_machine = EM_AARCH64,
	.word = 8,
	.sp = SP,
	.fp = FP,
	.pc = PC,
	.link = UINT64_C(1) << LR,
	.preserved = (UINT64_C(2) << LR) - (1 << X19),
	.from_perf = from_perf,
	.nperf = ARRAY_SIZE(from_perf),
	.pt_regs = { .words = PT_REGS_WORDS, .word_of = from_perf, .futex = futex },
	.at_entry = &at_entry,
	.by_frame_pointer = &by_frame_pointer,
	.is_sigreturn = is_sigreturn,
	.at_sigreturn = &at_sigreturn,
	.context_sp = CONTEXT_X0 + 8 * SP,
	.without_signature = without_signature,
	.ends_in_call = ends_in_call,
	.plt_layout = plt_layout,
	.plt_slot = plt_slot,
	.relocation_size = relocation_size,
};
