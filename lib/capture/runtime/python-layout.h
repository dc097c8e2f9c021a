/* Where one build of CPython keeps what a stack is made of. */
#pragma once

#include "capture/runtime/remote.h"

/* Each of the offsets is named after its structure and its member. */
struct python_offsets {
	uint16_t runtime_interpreters, interpreter_next, interpreter_threads;
	uint16_t thread_next, thread_id, thread_top;
	uint16_t frame_previous, frame_code, frame_instruction, frame_entry;
	uint16_t object_type, bytes_data, string_length, string_state, string_ascii;
	uint16_t code_file, code_name, code_lines, code_first_line, code_bytecode;
};

struct python_layout {
	unsigned minor; /* of the version */
	bool free_threaded;
	uint64_t runtime, code_type, string_type; /* addresses in the process */
	struct python_offsets offsets;
};

enum python_support { NOT_PYTHON, PYTHON_UNSUPPORTED, PYTHON_SUPPORTED };

/* Fills in @out if @f is an interpreter that we know. */
enum python_support python_layout_find(const struct remote_file *f, struct python_layout *out);
