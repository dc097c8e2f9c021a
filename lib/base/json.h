/*
 * JSON input, as a stream of events or as a tree. Numbers stay text, so none
 * loses digits. A UTF-8 byte order mark is skipped. Errors name file and line.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { JSON_DEPTH_MAX = 128 };

enum json_type {
	JSON_NULL,
	JSON_FALSE,
	JSON_TRUE,
	JSON_NUMBER,
	JSON_STRING,
	JSON_ARRAY,
	JSON_OBJECT,
	JSON_END, /* in events only: the innermost array or object closes */
};

/* Its strings have no NUL after them, and last until the handler returns. */
struct json_event {
	enum json_type type;
	unsigned depth;	 /* 0 for the outermost value; an end has that of its start */
	struct str key;	 /* ptr is NULL unless this is a member of an object */
	struct str text; /* of a number or a string */
};

struct json_parser;

/* An error from the handler stops the parser, which adds the file and line. */
typedef struct error *json_handler(void *ctx, const struct json_event *event);

/* @name must outlive the parser. NULL when memory runs out. */
struct json_parser *json_parser_new(const char *name, json_handler *handler, void *ctx);
struct error *json_parser_feed(struct json_parser *p, struct str chunk);
struct error *json_parser_finish(struct json_parser *p);
void json_parser_free(struct json_parser *p);

/* The line of the event being handled. */
unsigned long json_parser_line(struct json_parser *p);

/* A value in a tree. Its strings have a NUL after them. */
struct json {
	enum json_type type;
	unsigned long line;
	struct str key, text;
	struct json *first, *next; /* the first member or element; the next sibling */
};

/* Makes a tree of the events of one value, which may be part of a larger stream. */
struct json_builder {
	struct arena *arena; /* the caller sets this, and zeroes the rest */
	struct json *root;
	unsigned depth; /* back to 0 when the value is whole */
	struct json **tail[JSON_DEPTH_MAX + 1];
};

struct error *json_build(struct json_builder *b, const struct json_event *event,
			 unsigned long line);

/* Parses all of @text to a tree in @arena, and refuses more than so many @values. */
struct error *json_parse_at_most(size_t values, const char *name, struct str text,
				 struct arena *arena, const struct json **root);

static inline struct error *json_parse(const char *name, struct str text, struct arena *arena,
				       const struct json **root)
{
	return json_parse_at_most(SIZE_MAX, name, text, arena, root);
}

/* These accept NULL, and values of another type, so that lookups can be chained. */
const struct json *json_get(const struct json *object, const char *key);
const char *json_string(const struct json *value);
bool json_u64(const struct json *value, uint64_t *out); /* from a number or a string */
bool json_real(const struct json *value, double *out);	/* likewise */

static inline bool json_is(const struct json *value, enum json_type type)
{
	return value && value->type == type;
}

static inline const struct json *json_first(const struct json *value)
{
	return value ? value->first : NULL;
}

/* Declares @item, each element or member of @value in turn. */
#define json_for_each(item, value) /* NOLINTNEXTLINE */ \
	for (const struct json *item = json_first(value); item; item = item->next)
