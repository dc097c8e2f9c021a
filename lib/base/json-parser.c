/* JSON as events, on yajl. */
#include <setjmp.h>
#include <yajl/yajl_parse.h>

#include "base/buf.h"
#include "base/json.h"

struct json_parser {
	yajl_handle yajl;
	jmp_buf out_of_memory;
	const char *name;
	json_handler *handler;
	void *ctx;
	struct error *err; /* why a callback stopped yajl */
	struct buf key;
	bool has_key;
	unsigned depth;

	struct str chunk; /* being parsed */
	size_t counted;	  /* how much of it `line` accounts for */
	unsigned long line;
};

static void count_lines(struct json_parser *p, size_t upto)
{
	if (upto > p->counted)
		p->line += str_count((struct str){ p->chunk.ptr + p->counted, upto - p->counted },
				     '\n');
	p->counted = MAX(p->counted, upto);
}

unsigned long json_parser_line(struct json_parser *p)
{
	count_lines(p, MIN(yajl_get_bytes_consumed(p->yajl), p->chunk.len));
	return p->line;
}

static int emit(struct json_parser *p, enum json_type type, const void *text, size_t len)
{
	struct json_event event = { .type = type, .text = { text, len } };

	if (type == JSON_END)
		p->depth--;
	event.depth = p->depth;
	if (p->has_key)
		event.key = buf_str(&p->key);
	p->has_key = false;
	if ((type == JSON_ARRAY || type == JSON_OBJECT) && ++p->depth > JSON_DEPTH_MAX)
		p->err = error_new("nested deeper than the limit of %d levels", JSON_DEPTH_MAX);
	else
		p->err = p->handler(p->ctx, &event);
	return !p->err;
}

static int on_null(void *p)
{
	return emit(p, JSON_NULL, "", 0);
}

static int on_boolean(void *p, int value)
{
	return emit(p, value ? JSON_TRUE : JSON_FALSE, "", 0);
}

static int on_number(void *p, const char *text, size_t len)
{
	return emit(p, JSON_NUMBER, text, len);
}

static int on_string(void *p, const unsigned char *text, size_t len)
{
	return emit(p, JSON_STRING, text, len);
}

static int on_key(void *ctx, const unsigned char *text, size_t len)
{
	struct json_parser *p = ctx;

	buf_clear(&p->key);
	buf_add(&p->key, text, len);
	p->has_key = true;
	p->err = buf_error(&p->key);
	return !p->err;
}

static int on_object(void *p)
{
	return emit(p, JSON_OBJECT, "", 0);
}

static int on_array(void *p)
{
	return emit(p, JSON_ARRAY, "", 0);
}

static int on_end(void *p)
{
	return emit(p, JSON_END, "", 0);
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_end,
	.yajl_start_array = on_array,
	.yajl_end_array = on_end,
};

static void *allocate(void *p UNUSED, size_t size)
{
	return malloc(size);
}

/* yajl would write through NULL. It grows its buffers only while it parses. */
static void *grow(void *p, void *block, size_t size)
{
	block = realloc(block, size);
	if (!block)
		longjmp(((struct json_parser *)p)->out_of_memory, 1);
	return block;
}

static void release(void *p UNUSED, void *block)
{
	free(block);
}

struct json_parser *json_parser_new(const char *name, json_handler *handler, void *ctx)
{
	struct json_parser *p = malloc(sizeof(*p));

	if (!p)
		return NULL;
	*p = (struct json_parser){ .name = name, .handler = handler, .ctx = ctx, .line = 1 };
	p->yajl = yajl_alloc(&callbacks, &(yajl_alloc_funcs){ allocate, grow, release, p }, p);
	if (!p->yajl) {
		free(p);
		return NULL;
	}
	/* Logs in other encodings are common, and all our outputs escape stray bytes. */
	yajl_config(p->yajl, yajl_dont_validate_strings, 1);
	return p;
}

static struct error *failure(struct json_parser *p)
{
	struct error *err = p->err;

	p->err = NULL;
	if (!err) {
		unsigned char *raw = yajl_get_error(p->yajl, 0, NULL, 0);
		struct str cause = str_trim(str_from((char *)raw));

		if (!str_eat(&cause, "parse error: "))
			str_eat(&cause, "lexical error: ");
		cause.len -= str_ends(cause, ".");
		err = error_new("not valid JSON: %.*s", STR_ARG(cause));
		yajl_free_error(p->yajl, raw);
	}
	return error_at(err, "%s: line %lu", p->name, json_parser_line(p));
}

struct error *json_parser_feed(struct json_parser *p, struct str chunk)
{
	if (!chunk.len)
		return NULL;
	p->chunk = chunk;
	p->counted = 0;
	if (setjmp(p->out_of_memory))
		return error_at(error_nomem(), "%s", p->name);
	if (yajl_parse(p->yajl, (const unsigned char *)chunk.ptr, chunk.len) != yajl_status_ok)
		return failure(p);
	count_lines(p, chunk.len);
	p->chunk.len = p->counted = 0;
	return NULL;
}

struct error *json_parser_finish(struct json_parser *p)
{
	if (setjmp(p->out_of_memory))
		return error_at(error_nomem(), "%s", p->name);
	return yajl_complete_parse(p->yajl) == yajl_status_ok ? NULL : failure(p);
}

void json_parser_free(struct json_parser *p)
{
	if (!p)
		return;
	yajl_free(p->yajl);
	buf_release(&p->key);
	free(p);
}
