/*
 * Keeps a VEC as a binary heap, with its first item on top. @is_before takes pointers to
 * two items; being named in a macro, it is inlined.
 */
#pragma once

#include "base/vec.h"

#define heap_swap_(v, a, b)                                    \
	do {                                                   \
		__typeof__(*(v)->items) item_ = (v)->items[a]; \
		(v)->items[a] = (v)->items[b];                 \
		(v)->items[b] = item_;                         \
	} while (0)

/* After an item has been pushed. */
#define heap_sift_last(v, is_before)                                                         \
	for (size_t i_ = (v)->len - 1;                                                       \
	     i_ && is_before(&(v)->items[i_], &(v)->items[(i_ - 1) / 2]); i_ = (i_ - 1) / 2) \
	heap_swap_(v, i_, (i_ - 1) / 2)

/* After the top item has changed, or the last has been moved to its place. */
#define heap_sift_top(v, is_before)                                                            \
	for (size_t i_ = 0, child_ = 1; child_ < (v)->len; i_ = child_, child_ = 2 * i_ + 1) { \
		child_ += child_ + 1 < (v)->len &&                                             \
			  is_before(&(v)->items[child_ + 1], &(v)->items[child_]);             \
		if (!is_before(&(v)->items[child_], &(v)->items[i_]))                          \
			break;                                                                 \
		heap_swap_(v, i_, child_);                                                     \
	}
