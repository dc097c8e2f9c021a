/* Why a stack does not reach its root: the field `cut`, which goes with `truncated`. */
#pragma once

#include "stream/record.h"

enum stack_cut {
	CUT_NONE,
	CUT_UNEXPLAINED,
	CUT_STACK_SIZE,	   /* the copy was as long as was asked for */
	CUT_COPY_LIMIT,	   /* it was as long as the kernel makes any */
	CUT_UNREADABLE,	   /* the copy ended at a page that was not in memory */
	CUT_SIGNAL_STACK,  /* the copy is of a handler's own stack */
	CUT_NO_CFI,	   /* nothing tells the frame of the outermost function */
	CUT_NO_FILE,	   /* the same, since its file is missing */
	CUT_NO_CODE,	   /* its return address is outside all known code */
	CUT_FRAME_POINTER, /* a walk by frame pointer met a function without one */
	CUT_DEPTH,	   /* there were more frames than a stack may have */
	CUT_PROCESSOR,	   /* we cannot unwind for that one */
	STACK_CUTS
};

/* With CUT_NONE, it removes both fields. */
void record_set_cut(struct record *rec, enum stack_cut cut);

enum stack_cut record_cut(const struct record *rec);
