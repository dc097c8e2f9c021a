/*
 * Copies of stacks in the binary encoding. A thread's stack is mostly as it was
 * at its last sample, so writer and reader each keep a canvas of bytes, and only
 * the changes to it travel.
 */
#pragma once

#include "base/cursor.h"
#include "stream/record.h"

#define CANVAS_SIZE (4 * MIB)

/* All zeroes is a blank one. */
struct canvas {
	char *bytes;
};

/* Appends the `ustack` of @sample. */
void canvas_encode(struct canvas *canvas, struct buf *out, const struct record *sample);

/* Lends *@out until the next call. What is damaged fails @c. False when memory runs out. */
bool canvas_decode(struct canvas *canvas, struct cursor *c, struct str *out);

/* Leaves @canvas blank. */
void canvas_release(struct canvas *canvas);
