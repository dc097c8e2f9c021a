#include "symbols/runtime/jit-rules.h"

enum { WORD = sizeof(uint64_t), RBP = 6, RSP = 7, RIP = 16 };

/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret. Others are built to keep a frame pointer. */
enum { TRAMPOLINE = 11, ENDBR = 4 };

/* HotSpot's puts locals between its frame and its caller's, and so keeps that one's address. */
static const struct rule interpreted[] = {
	{ .reg = RIP, .kind = RULE_AT_OFFSET, .offset = -WORD },
	{ .reg = RBP, .kind = RULE_AT_OFFSET, .offset = -2 * (int64_t)WORD },
	{ .reg = RSP, .kind = RULE_AT_OFFSET, .offset = -3 * (int64_t)WORD },
};

struct jit_frame jit_frame_of(const struct record *jit)
{
	static const char *const kinds[] = { "", "fixed", "bare", "interpreter", "opaque" };
	struct jit_frame frame = { .size = (uint32_t)record_u64(jit, F_FRAME) };
	uint64_t len = record_u64(jit, F_LEN);

	if (is_python_trampoline(record_str(jit, F_NAME)) &&
	    (len == TRAMPOLINE || len == TRAMPOLINE + ENDBR))
		return (struct jit_frame){ JIT_TRAMPOLINE, (uint32_t)len };
	while (frame.kind < JIT_OPAQUE && !str_is(record_str(jit, F_KIND), kinds[frame.kind]))
		frame.kind++;
	return frame;
}

struct jit_frame jit_frame_at(struct jit_frame frame, uint64_t offset)
{
	enum { CALL_AND_ADD = 6 };
	uint64_t to_last = frame.size - 1 - offset;

	if (frame.kind != JIT_TRAMPOLINE)
		return frame;
	return (struct jit_frame){ JIT_BARE, to_last && to_last <= CALL_AND_ADD ? 2 * WORD : WORD };
}

bool jit_rules(struct jit_frame frame, struct frame_rules *out)
{
	*out = (struct frame_rules){
		.cfa = { .kind = RULE_REGISTER, .from = RSP, .offset = frame.size },
		.saved = interpreted,
		.nsaved = frame.kind == JIT_BARE ? 1 : 2,
		.return_reg = RIP,
	};
	if (frame.kind == JIT_INTERPRETER) {
		out->cfa = arch_x86_64.by_frame_pointer->cfa;
		out->nsaved = ARRAY_SIZE(interpreted);
	}
	if (frame.kind == JIT_OPAQUE)
		out->cfa.kind = RULE_UNDEFINED;
	return frame.kind != JIT_FRAME_POINTER;
}
