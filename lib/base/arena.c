#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#define BLOCK_MIN 256
#define BLOCK_MAX MIB

struct arena_block {
	struct arena_block *older;
	size_t size; /* of data, a multiple of 8 */
	uint64_t data[];
};

static void rewind_to(struct arena *a, struct arena_block *block)
{
	a->blocks = block;
	a->next = (char *)block->data;
	a->room = block->size;
}

void *arena_grow(struct arena *a, size_t size)
{
	size_t usual = a->blocks ? MIN(2 * a->blocks->size, BLOCK_MAX) : BLOCK_MIN;
	size_t room = MAX(usual, (size | 7) + 1);
	struct arena_block *block = size < SIZE_MAX / 4 ? malloc(sizeof(*block) + room) : NULL;

	if (!block)
		return NULL;
	block->older = a->blocks;
	block->size = room;
	rewind_to(a, block);
	return arena_alloc(a, size);
}

void *arena_calloc(struct arena *a, size_t count, size_t size)
{
	void *at = __builtin_mul_overflow(count, size, &size) ? NULL : arena_alloc(a, size);

	return at ? memset(at, 0, size) : NULL;
}

void *arena_copy(struct arena *a, const void *data, size_t len)
{
	char *copy = arena_alloc(a, len + 1);

	if (!copy)
		return NULL;
	if (len)
		memcpy(copy, data, len);
	copy[len] = '\0';
	return copy;
}

char *arena_printf(struct arena *a, const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vsnprintf(NULL, 0, fmt, args);
	va_end(args);
	text = len < 0 ? NULL : arena_alloc(a, (size_t)len + 1);
	if (!text)
		return NULL;
	va_start(args, fmt);
	vsnprintf(text, (size_t)len + 1, fmt, args);
	va_end(args);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void arena_clear(struct arena *a)
{
	if (!a->blocks)
		return;
	free_blocks(a->blocks->older);
	a->blocks->older = NULL;
	rewind_to(a, a->blocks);
}

void arena_release(struct arena *a)
{
	free_blocks(a->blocks);
	*a = (struct arena){ 0 };
}
