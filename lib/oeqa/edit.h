/* Changing and writing JSON trees. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* Like json_get(), in a tree that is the caller's to change. */
static inline struct json *json_member(struct json *object, const char *key)
{
	return (struct json *)json_get(object, key);
}

/* Adds a member with copies of @key and @text. NULL when memory runs out. */
struct json *json_add(struct arena *arena, struct json *object, const char *key,
		      enum json_type type, struct str text);

void json_remove(struct json *object, const char *key);

/* Appends @value as OEQA writes it: keys sorted, one space a level, ASCII, no final newline. */
struct error *json_write(struct buf *out, const struct json *value);

/* Would the two be written alike? */
struct error *json_same(const struct json *a, const struct json *b, bool *same);
