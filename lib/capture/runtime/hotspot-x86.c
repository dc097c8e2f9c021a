#include "capture/runtime/hotspot-x86.h"

#include "capture/runtime/remote.h"

enum { WORD = sizeof(uint64_t), PUSH_RBP = 0x55, POP_RBP = 0x5d, RET = 0xc3 };

#define MOV_RBP_RSP "\x48\x8b\xec"

static const struct frame_shape only_return_address = { "bare", WORD };
static const struct frame_shape only_frame_pointer = { "fixed", 2 * (uint64_t)WORD };

/* Takes an instruction that starts with @opcode and ends with an operand of @size bytes. */
static bool eat(struct str *code, const char *opcode, size_t size, uint64_t *operand)
{
	if (code->len < strlen(opcode) + size || !str_eat(code, opcode))
		return false;
	*operand = field_at(*code, 0, size);
	*code = str_skip(*code, size);
	return true;
}

/* Once the frame is there, a check for the garbage collector may follow; that changes nothing. */
struct frame_shape x86_shape_in_prologue(struct str done)
{
	struct frame_shape shape = only_return_address;
	uint64_t n;

	while (done.len) {
		if (eat(&done, "\x55", 0, &n)) /* push %rbp */
			shape = (struct frame_shape){ "fixed", shape.size + WORD };
		else if (eat(&done, "\x48\x83\xec", 1, &n) || eat(&done, "\x48\x81\xec", 4, &n))
			shape.size += n; /* sub $n, %rsp */
		else if (eat(&done, "\x48\x89\x6c\x24", 1, &n) ||
			 eat(&done, "\x48\x89\xac\x24", 4, &n))
			shape.kind = "fixed"; /* mov %rbp, n(%rsp) */
		else if (!eat(&done, "\x89\x84\x24", 4, &n) && !eat(&done, MOV_RBP_RSP, 0, &n))
			break; /* those were a probe of the stack, and mov %rsp, %rbp */
	}
	return shape;
}

/* Is there add $@size, %rsp just before @at? */
static bool follows_release(struct str code, size_t at, uint64_t size)
{
	return (field_at(code, at - 4, 3) == 0xc48348 && field_at(code, at - 1, 1) == size) ||
	       (field_at(code, at - 7, 3) == 0xc48148 && field_at(code, at - 4, 4) == size);
}

/* An epilogue frees the frame, pops %rbp, polls for a safepoint in one of a few ways, and returns.
 */
static bool is_after_pop(struct str code, size_t at, uint64_t size)
{
	static const size_t poll_lengths[] = { 6, 10, 13 };

	for (size_t back = 1; back <= MIN(at, poll_lengths[2]); back++) {
		size_t pop = at - back;

		if (field_at(code, pop, 1) != POP_RBP || !follows_release(code, pop, size))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(poll_lengths); i++)
			if (field_at(code, pop + 1 + poll_lengths[i], 1) == RET)
				return back <= poll_lengths[i];
	}
	return false;
}

struct frame_shape x86_shape_at(struct str code, size_t at, struct frame_shape whole)
{
	uint64_t byte = field_at(code, at, 1), locals = whole.size - only_frame_pointer.size;

	if (byte == RET || (whole.size && is_after_pop(code, at, locals)))
		return only_return_address;
	if (whole.size)
		return byte == POP_RBP && follows_release(code, at, locals) ? only_frame_pointer :
									      whole;
	if (byte == PUSH_RBP && str_starts(str_skip(code, at + 1), MOV_RBP_RSP))
		return only_return_address;
	return at < code.len && str_starts(str_skip(code, at), MOV_RBP_RSP) ? only_frame_pointer :
									      whole;
}
