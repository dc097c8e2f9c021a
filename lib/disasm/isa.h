/* What each instruction set gives the disassembler. */
#pragma once

#include "base/buf.h"

enum insn_flow { FLOW_NEXT, FLOW_JUMP, FLOW_CALL };

/* Other ways in which an instruction may leave its function. Only x86 tells them. */
enum insn_exit { EXIT_NONE, EXIT_RETURN, EXIT_INDIRECT, EXIT_UNDECODED };

struct decoded_insn {
	size_t len;
	enum insn_flow flow; /* of a direct jump or call; all else is FLOW_NEXT */
	uint64_t target;     /* where that goes */
	enum insn_exit exit;
};

struct isa {
	size_t state_size;
	struct error *(*open)(void *state); /* which is zeroed */
	void (*close)(void *state);	    /* may be NULL; also follows a failed open() */
	struct decoded_insn (*disassemble)(const void *state, unsigned bits, struct str code,
					   uint64_t ip, struct buf *text);
};

extern const struct isa isa_x86, isa_arm64;
