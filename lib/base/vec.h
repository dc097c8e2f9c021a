/*
 * A growing array; all zeroes is an empty one. The macros name their vector
 * more than once, and growth moves the items.
 *
 *	VEC(struct symbol) symbols = { 0 };
 *
 *	if (!vec_push(&symbols, symbol))
 *		return error_nomem();
 */
#pragma once

#include "base/util.h"

#define VEC(type)                         \
	struct {                          \
		type *items; /* NOLINT */ \
		size_t len, capacity;     \
	}

/* A list of C strings, such as a command's arguments. */
typedef VEC(const char *) strvec;

/* Returns the moved items, or @items with *@capacity as it was. */
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for @more items. False when memory runs out. */
#define vec_reserve(v, more)                                                                    \
	(likely((v)->capacity - (v)->len >= (more)) ||                                          \
	 ((v)->items =                                                                          \
		  vec_grow((v)->items, &(v)->capacity, (v)->len + (more), sizeof(*(v)->items)), \
	  (v)->items && (v)->capacity - (v)->len >= (more)))

/* Appends an item. False when memory runs out. */
#define vec_push(v, ...) \
	(vec_reserve(v, 1) ? ((v)->items[(v)->len++] = (__VA_ARGS__), true) : false)

/* Appends a zeroed item and returns it, or NULL. */
#define vec_add(v)                                                                       \
	((__typeof__((v)->items))(vec_reserve(v, 1) ? memset(&(v)->items[(v)->len++], 0, \
							     sizeof(*(v)->items)) :      \
						      NULL))

#define vec_last(v) ((v)->items[(v)->len - 1])

/* Declares @it, a pointer to each item in turn. */
#define vec_for_each(it, v) /* NOLINTNEXTLINE */ \
	for (__typeof__(&*(v)->items) it = (v)->items; it && it < (v)->items + (v)->len; it++)

#define vec_sort(v, compare) \
	((v)->len > 1 ? qsort((v)->items, (v)->len, sizeof(*(v)->items), compare) : (void)0)

#define vec_release(v) (free((v)->items), (v)->items = NULL, (void)((v)->len = (v)->capacity = 0))
