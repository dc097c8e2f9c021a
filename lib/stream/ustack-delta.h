/*
 * Copies of stacks in the binary encoding. A thread's stack is mostly as it was
 * at its last sample, so writer and reader each keep a window of bytes, and only
 * the changes to it travel.
 */
#pragma once

#include "base/cursor.h"
#include "stream/record.h"

#define USTACK_WINDOW_SIZE (4 * MIB)

/* All zeroes is a blank one. */
struct ustack_window {
	char *bytes;
};

/* Appends the `ustack` of @sample. */
void ustack_delta_encode(struct ustack_window *window, struct buf *out,
			 const struct record *sample);

/* Lends *@out until the next call. What is damaged fails @c. False when memory runs out. */
bool ustack_delta_decode(struct ustack_window *window, struct cursor *c, struct str *out);

/* Leaves @window blank. */
void ustack_window_release(struct ustack_window *window);
