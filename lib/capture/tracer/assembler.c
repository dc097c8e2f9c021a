#include "capture/tracer/assembler.h"

/* Until the program is finished, the offset of a jump is the index of its label. */
static void emit(struct assembler *a, int code, enum bpf_register dst, unsigned src, size_t offset,
		 int64_t value)
{
	const struct bpf_insn insn = {
		.code = (uint8_t)code,
		.dst_reg = dst & 0xf,
		.src_reg = src & 0xf,
		.off = (int16_t)offset,
		.imm = (int32_t)value,
	};

	a->failed |= !vec_push(&a->code, insn);
}

static void emit_wide(struct assembler *a, enum bpf_register dst, unsigned meaning, int64_t value)
{
	/* NOLINTNEXTLINE(misc-redundant-expression): two of these are 0 */
	emit(a, BPF_LD | BPF_DW | BPF_IMM, dst, meaning, 0, value);
	emit(a, 0, R0, 0, 0, value >> 32);
}

void op_reg(struct assembler *a, uint8_t op, enum bpf_register dst, enum bpf_register src)
{
	emit(a, BPF_ALU64 | op | BPF_X, dst, src, 0, 0);
}

void op_imm(struct assembler *a, uint8_t op, enum bpf_register dst, int64_t value)
{
	if (op == BPF_MOV && value != (int32_t)value)
		emit_wide(a, dst, 0, value);
	else
		emit(a, BPF_ALU64 | op | BPF_K, dst, 0, 0, value);
}

void op_address(struct assembler *a, enum bpf_register dst, enum bpf_register base, int64_t offset)
{
	op_reg(a, BPF_MOV, dst, base);
	op_imm(a, BPF_ADD, dst, offset);
}

void op_load(struct assembler *a, enum bpf_register dst, struct bpf_memory from)
{
	emit(a, BPF_LDX | BPF_MEM | from.size, dst, from.base, from.offset, 0);
}

void op_store(struct assembler *a, struct bpf_memory to, enum bpf_register src)
{
	emit(a, BPF_STX | BPF_MEM | to.size, to.base, src, to.offset, 0);
}

void op_store_imm(struct assembler *a, struct bpf_memory to, int32_t value)
{
	emit(a, BPF_ST | BPF_MEM | to.size, to.base, 0, to.offset, value);
}

void op_map(struct assembler *a, enum bpf_register dst, int fd)
{
	emit_wide(a, dst, BPF_PSEUDO_MAP_FD, fd);
}

void op_map_value(struct assembler *a, enum bpf_register dst, int fd)
{
	emit_wide(a, dst, BPF_PSEUDO_MAP_VALUE, fd);
}

void op_call(struct assembler *a, enum bpf_func_id helper)
{
	emit(a, BPF_JMP | BPF_CALL, R0, 0, 0, helper);
}

struct jump_label new_label(struct assembler *a)
{
	a->failed |= !vec_push(&a->labels, 0);
	return (struct jump_label){ a->labels.len - 1 };
}

void place_label(struct assembler *a, struct jump_label label)
{
	if (!a->failed)
		a->labels.items[label.index] = a->code.len;
}

void op_if(struct assembler *a, enum bpf_register reg, uint8_t test, int32_t value,
	   struct jump_label to)
{
	emit(a, BPF_JMP | test | BPF_K, reg, 0, to.index, value);
}

void op_if_reg(struct assembler *a, enum bpf_register reg, uint8_t test, enum bpf_register other,
	       struct jump_label to)
{
	emit(a, BPF_JMP | test | BPF_X, reg, other, to.index, 0);
}

void op_goto(struct assembler *a, struct jump_label to)
{
	emit(a, BPF_JMP | BPF_JA, R0, 0, to.index, 0);
}

struct error *assembler_finish(struct assembler *a)
{
	size_t end = a->code.len;

	op_imm(a, BPF_MOV, R0, 0);
	emit(a, BPF_JMP | BPF_EXIT, R0, 0, 0, 0);
	if (a->failed)
		return error_nomem();
	for (size_t i = 0; i < end; i++) {
		struct bpf_insn *insn = &a->code.items[i];

		if (BPF_CLASS(insn->code) == BPF_JMP && BPF_OP(insn->code) != BPF_CALL)
			insn->off = (int16_t)((insn->off < 0 ? end : a->labels.items[insn->off]) -
					      (i + 1));
	}
	return NULL;
}

void assembler_release(struct assembler *a)
{
	vec_release(&a->code);
	vec_release(&a->labels);
	a->failed = false;
}
