/* Keeps a mapped file of any size from adding up in memory. */
#pragma once

#include <sys/mman.h>

#include "base/str.h"

/* Pages are dropped in aligned windows, as large as what one fault may map. */
#define PAGE_WINDOW (2 * MIB)

static inline uintptr_t window_of(const char *at)
{
	return (uintptr_t)at / PAGE_WINDOW;
}

/* Unmaps the pages of @file in the window of @at. They come back if they are read again. */
static inline void window_drop(struct str file, const char *at)
{
	size_t offset = (size_t)(at - file.ptr), inside = (uintptr_t)at % PAGE_WINDOW;
	size_t start = offset - MIN(offset, inside);
	size_t end = MIN(offset + PAGE_WINDOW - inside, file.len);

	madvise((char *)file.ptr + start, end - start, MADV_DONTNEED);
}

/* For one who reads straight through, and has come from @from to @to: less than a window. */
static inline void window_leave(struct str file, const char *from, const char *to)
{
	if (window_of(from) != window_of(to) || to == file.ptr + file.len)
		window_drop(file, from);
}
