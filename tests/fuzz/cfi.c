/*
 * Any bytes as call frame information, by which a stack is unwound. The first says
 * what kind it is, and the second how many belong to .eh_frame_hdr.
 */
#include "unwind/cfi.h"
#include "harness/fuzz.h"
#include "unwind/unwind.h"

enum { DEBUG_FRAME = 1, NARROW = 2 };

/* The seeds have their sections and their code at these addresses. */
enum { HEADER = 0x2000, FRAMES = 0x3000, CODE = 0x1000, CODE_SIZE = 0x100, STACK = 0x8000 };

enum { STACK_WORDS = 64, REGS = 24, PERF_SP = 7, PERF_IP = 8 };

struct tables {
	struct cfi cfi;
	struct arena arena;
	struct last_walk last;
	const struct arch *arch;
};

static struct error *find_rules(void *ctx, uint64_t addr, bool returned UNUSED,
				const struct frame_rules **out)
{
	struct tables *t = ctx;
	struct fde fde;

	*out = t->arch->by_frame_pointer;
	TRY(cfi_find(&t->cfi, addr, &fde));
	if (fde.end && (addr < fde.start || addr >= fde.end))
		abort();
	return fde.end ? rules_at(&fde, addr, &t->arena, out) : NULL;
}

static void unwind_from(struct tables *t, uint64_t ip)
{
	static struct backtrace backtrace;
	uint64_t stack[STACK_WORDS], regs[REGS];
	const struct unwind_input in = {
		.arch = t->arch,
		.regmask = (1 << REGS) - 1,
		.regs = { regs, REGS },
		.stack = { (const char *)stack, sizeof(stack) },
		.chain = { (const uint64_t[]){ CODE + 9, CODE + 5, ip }, 3 },
		.rules_at = find_rules,
		.ctx = t,
		.last = &t->last,
	};

	/* Frame pointers and return addresses by turns. */
	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] = i % 2 ? CODE + 5 * i % CODE_SIZE : STACK + (i + 2) * sizeof(*stack);
	for (size_t i = 0; i < REGS; i++)
		regs[i] = STACK + 16 * (PERF_SP - i % (PERF_SP + 1));
	regs[PERF_IP] = ip;
	error_free(unwind(&in, &backtrace));
	if (!backtrace.len || backtrace.addrs[0] != ip)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_on(data, size);
	uint8_t kind = cursor_u8(&c);
	struct str header = cursor_bytes(&c, cursor_u8(&c));
	struct tables t = { .arch = kind & NARROW ? &arch_i386 : &arch_x86_64 };

	t.cfi = (struct cfi){ .frames = { str_span(c.pos, c.end), FRAMES, t.arch->word },
			      .header = { header, HEADER, t.arch->word },
			      .debug_frame = kind & DEBUG_FRAME };
	for (uint64_t ip = CODE; ip < CODE + CODE_SIZE; ip += 31)
		unwind_from(&t, ip);
	cfi_release(&t.cfi);
	arena_release(&t.arena);
	return 0;
}
