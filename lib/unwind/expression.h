/* The DWARF expressions that call frame information may hold. */
#pragma once

#include "unwind/frame.h"

/*
 * Evaluates @code, starting with *@cfa on the stack unless that is NULL. False
 * if the code is faulty or needs what @frame lacks.
 */
bool expression_evaluate(struct str code, const struct frame *frame, const uint64_t *cfa,
			 uint64_t *value);
