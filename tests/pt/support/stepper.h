/*
 * The true path of a program, found by single-stepping it. It shares nothing with
 * the decoder: branches are told by their opcodes, and frames by the stack pointer.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

enum true_kind {
	TRUE_OTHER,
	TRUE_TAKEN,
	TRUE_NOT_TAKEN,
	TRUE_CALL,
	TRUE_INDIRECT_CALL,
	TRUE_INDIRECT_JUMP,
	TRUE_RETURN,
	TRUE_SYSCALL,
};

struct true_frame {
	uint64_t resume, sp;
	size_t outer;
};

struct true_step {
	uint64_t ip;
	enum true_kind kind;
	size_t frame; /* the innermost before it; frame 0 stands for none */
};

struct true_path {
	VEC(struct true_step) steps;
	VEC(struct true_frame) frames;
	struct buf maps; /* /proc/PID/maps, at the end */
};

/* The program has one thread, and is loaded at the same address each time. Failure exits. */
void true_path_record(struct true_path *path, const char *program);

/* The file is PROGRAM.path. Loading returns false if there is none. */
void true_path_save(const struct true_path *path, const char *program);
bool true_path_load(struct true_path *path, const char *program);

void true_path_release(struct true_path *path);
