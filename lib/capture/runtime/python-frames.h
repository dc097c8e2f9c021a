/* Walks the frames of a thread of CPython. */
#pragma once

#include "base/idmap.h"
#include "capture/runtime/python-layout.h"

struct python_frame {
	uint64_t code;	      /* the address of its code object */
	uint64_t instruction; /* in that, or just before its bytecode if it has not begun */
	uint64_t anchor;      /* an address in the native frame of the loop that runs it */
};

struct python_stack {
	VEC(struct python_frame) frames; /* the innermost first */
	bool cut;			 /* then the last ones may have no anchor */
};

/* The threads of one process. Set `layout` and `nested`, and zero the rest. */
struct python_threads {
	const struct python_layout *layout;
	struct idmap states;  /* by the IDs that the process knows its threads by */
	struct idmap own_ids; /* those by ours, if it is `nested` */
	bool nested;	      /* it has another namespace than we */
	uint64_t next_search;
};

/* Empty if the thread runs no Python, or is just now between two frames. It resets @pages. */
struct error *python_frames_read(struct python_threads *t, pid_t tid, struct remote_pages *pages,
				 struct python_stack *out);

void python_threads_release(struct python_threads *t);
