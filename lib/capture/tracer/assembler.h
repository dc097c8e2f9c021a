/*
 * Writes a BPF program instruction by instruction, so that building perfpipe
 * needs no BPF compiler, and each program fits the running kernel's structures.
 *
 * A program gets its context in R1. A helper takes R1 to R5, spoils them, and
 * answers in R0; R6 to R9 survive it. FP is the top of 512 bytes of stack.
 */
#pragma once

#include <linux/bpf.h>

#include "base/error.h"
#include "base/vec.h"

enum bpf_register { R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, FP };

/* A place in a program, from new_label(). Jumps may come before it is placed. */
struct jump_label {
	size_t index;
};

/* An operand in memory: `size` is BPF_B, BPF_H, BPF_W or BPF_DW. */
struct bpf_memory {
	enum bpf_register base;
	size_t offset;
	uint8_t size;
};

#define BPF_SIZE_OF(bytes) \
	((bytes) == 8 ? BPF_DW : (bytes) == 4 ? BPF_W : (bytes) == 2 ? BPF_H : BPF_B)

/* The @member of the @type that the register @base points to. */
#define MEMBER(base, type, member)                          \
	((struct bpf_memory){ base, offsetof(type, member), \
			      BPF_SIZE_OF(sizeof(((type *)NULL)->member)) })

/* The argument @n of a tracepoint, or that word of an iterator's context. */
#define ARGUMENT(context, n) ((struct bpf_memory){ context, (n) * sizeof(uint64_t), BPF_DW })

/* All zeroes is an empty program. When memory runs out, assembler_finish() says so. */
struct assembler {
	VEC(struct bpf_insn) code;
	VEC(size_t) labels;
	bool failed;
};

/* @op is BPF_MOV, BPF_ADD and so on, on 64 bits. Only BPF_MOV takes a @value of as many. */
void op_reg(struct assembler *a, uint8_t op, enum bpf_register dst, enum bpf_register src);
void op_imm(struct assembler *a, uint8_t op, enum bpf_register dst, int64_t value);

/* @dst becomes @base plus @offset. */
void op_address(struct assembler *a, enum bpf_register dst, enum bpf_register base, int64_t offset);

void op_load(struct assembler *a, enum bpf_register dst, struct bpf_memory from);
void op_store(struct assembler *a, struct bpf_memory to, enum bpf_register src);
void op_store_imm(struct assembler *a, struct bpf_memory to, int32_t value);

/* @dst becomes the map @fd, or the address of the one value of that array. */
void op_map(struct assembler *a, enum bpf_register dst, int fd);
void op_map_value(struct assembler *a, enum bpf_register dst, int fd);

void op_call(struct assembler *a, enum bpf_func_id helper);

struct jump_label new_label(struct assembler *a);
void place_label(struct assembler *a, struct jump_label label);

/* Where a program returns 0. */
#define THE_END ((struct jump_label){ SIZE_MAX })

/* @test is BPF_JEQ, BPF_JSLT and so on. */
void op_if(struct assembler *a, enum bpf_register reg, uint8_t test, int32_t value,
	   struct jump_label to);
void op_if_reg(struct assembler *a, enum bpf_register reg, uint8_t test, enum bpf_register other,
	       struct jump_label to);
void op_goto(struct assembler *a, struct jump_label to);

/* Adds THE_END and aims the jumps. */
struct error *assembler_finish(struct assembler *a);
void assembler_release(struct assembler *a);
