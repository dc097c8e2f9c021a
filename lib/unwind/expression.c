/* The stack machine of DWARF 5, section 2.5.1. */
#include "unwind/expression.h"

#include <dwarf.h>

#include "base/cursor.h"

/* Real expressions are a dozen operations long, but branches can make loops. */
enum { STACK_MAX = 64, STEPS_MAX = 256 };

/* Any fault fails the cursor, which ends the run. */
struct evaluator {
	struct str code;
	struct cursor c;
	const struct frame *frame;
	size_t depth;
	uint64_t stack[STACK_MAX];
};

static void push(struct evaluator *e, uint64_t value)
{
	if (e->depth < STACK_MAX)
		e->stack[e->depth++] = value;
	else
		cursor_fail(&e->c);
}

static uint64_t peek(struct evaluator *e, size_t below)
{
	if (below < e->depth)
		return e->stack[e->depth - 1 - below];
	cursor_fail(&e->c);
	return 0;
}

static uint64_t pop(struct evaluator *e)
{
	uint64_t top = peek(e, 0);

	e->depth -= e->depth > 0;
	return top;
}

static void push_register(struct evaluator *e, uint64_t reg)
{
	uint64_t value;

	if (frame_get(e->frame, reg, &value))
		push(e, value + (uint64_t)cursor_sleb128(&e->c));
	else
		cursor_fail(&e->c);
}

static void dereference(struct evaluator *e, size_t size)
{
	uint64_t value;

	if (size <= sizeof(value) && frame_read(e->frame, pop(e), size, &value))
		push(e, value);
	else
		cursor_fail(&e->c);
}

static void branch(struct evaluator *e, bool taken)
{
	int16_t distance = (int16_t)cursor_u16(&e->c);
	uint64_t target = (uint64_t)(e->c.pos - e->code.ptr + distance);

	if (!taken || e->c.overrun)
		return;
	e->c = cursor_on(e->code.ptr, e->code.len);
	cursor_skip(&e->c, target);
}

/* Moves the top of the stack under the next @count entries, at most two. */
static void sink_top(struct evaluator *e, size_t count)
{
	uint64_t top = pop(e), second = pop(e), third = count > 1 ? pop(e) : 0;

	push(e, top);
	if (count > 1)
		push(e, third);
	push(e, second);
}

/* clang-format off */
static bool constant(struct cursor *c, uint8_t op, uint64_t *value)
{
	switch (op) {
	case DW_OP_const1u:	*value = cursor_u8(c); break;
	case DW_OP_const1s:	*value = (uint64_t)(int8_t)cursor_u8(c); break;
	case DW_OP_const2u:	*value = cursor_u16(c); break;
	case DW_OP_const2s:	*value = (uint64_t)(int16_t)cursor_u16(c); break;
	case DW_OP_const4u:	*value = cursor_u32(c); break;
	case DW_OP_const4s:	*value = (uint64_t)(int32_t)cursor_u32(c); break;
	case DW_OP_const8u:
	case DW_OP_const8s:	*value = cursor_u64(c); break;
	case DW_OP_constu:	*value = cursor_varint(c); break;
	case DW_OP_consts:	*value = (uint64_t)cursor_sleb128(c); break;
	default:
		*value = (uint64_t)op - DW_OP_lit0;
		return op >= DW_OP_lit0 && op <= DW_OP_lit31;
	}
	return true;
}

static bool arithmetic(uint8_t op, uint64_t a, uint64_t b, uint64_t *value)
{
	int64_t x = (int64_t)a, y = (int64_t)b;

	if (!b && (op == DW_OP_div || op == DW_OP_mod))
		return false;
	switch (op) {
	case DW_OP_plus:	*value = a + b; break;
	case DW_OP_minus:	*value = a - b; break;
	case DW_OP_mul:		*value = a * b; break;
	case DW_OP_div:		*value = y == -1 ? 0 - a : (uint64_t)(x / y); break;
	case DW_OP_mod:		*value = a % b; break;
	case DW_OP_and:		*value = a & b; break;
	case DW_OP_or:		*value = a | b; break;
	case DW_OP_xor:		*value = a ^ b; break;
	case DW_OP_shl:		*value = b < 64 ? a << b : 0; break;
	case DW_OP_shr:		*value = b < 64 ? a >> b : 0; break;
	case DW_OP_shra:	*value = (uint64_t)(x >> MIN(b, 63)); break;
	case DW_OP_eq:		*value = x == y; break;
	case DW_OP_ne:		*value = x != y; break;
	case DW_OP_lt:		*value = x < y; break;
	case DW_OP_le:		*value = x <= y; break;
	case DW_OP_gt:		*value = x > y; break;
	case DW_OP_ge:		*value = x >= y; break;
	default:		return false;
	}
	return true;
}

/* The operations on the stack itself, on its top, and on the flow. False for any other. */
static bool manipulate(struct evaluator *e, uint8_t op)
{
	switch (op) {
	case DW_OP_nop:		break;
	case DW_OP_dup:		push(e, peek(e, 0)); break;
	case DW_OP_over:	push(e, peek(e, 1)); break;
	case DW_OP_pick:	push(e, peek(e, cursor_u8(&e->c))); break;
	case DW_OP_drop:	pop(e); break;
	case DW_OP_swap:	sink_top(e, 1); break;
	case DW_OP_rot:		sink_top(e, 2); break;
	case DW_OP_not:		push(e, ~pop(e)); break;
	case DW_OP_neg:		push(e, 0 - pop(e)); break;
	case DW_OP_abs:		push(e, (int64_t)peek(e, 0) < 0 ? 0 - pop(e) : pop(e)); break;
	case DW_OP_plus_uconst:	push(e, pop(e) + cursor_varint(&e->c)); break;
	case DW_OP_deref:	dereference(e, e->frame->word); break;
	case DW_OP_deref_size:	dereference(e, cursor_u8(&e->c)); break;
	case DW_OP_bregx:	push_register(e, cursor_varint(&e->c)); break;
	case DW_OP_skip:	branch(e, true); break;
	case DW_OP_bra:		branch(e, pop(e)); break;
	default:		return false;
	}
	return true;
}
/* clang-format on */

static void operate(struct evaluator *e, uint8_t op)
{
	uint64_t value, right;

	if (op >= DW_OP_breg0 && op <= DW_OP_breg31) {
		push_register(e, (uint64_t)op - DW_OP_breg0);
	} else if (constant(&e->c, op, &value)) {
		push(e, value);
	} else if (!manipulate(e, op)) {
		right = pop(e);
		if (arithmetic(op, pop(e), right, &value))
			push(e, value);
		else
			cursor_fail(&e->c);
	}
}

bool expression_evaluate(struct str code, const struct frame *frame, const uint64_t *cfa,
			 uint64_t *value)
{
	struct evaluator e = { .code = code, .c = cursor_on(code.ptr, code.len), .frame = frame };

	if (cfa)
		push(&e, *cfa);
	for (unsigned steps = 0; cursor_left(&e.c); steps++) {
		if (steps == STEPS_MAX)
			return false;
		operate(&e, cursor_u8(&e.c));
	}
	*value = pop(&e);
	return !e.c.overrun;
}
