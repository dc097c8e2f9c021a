/* JSON as a tree, built from events. */
#include "base/json.h"
#include "base/number.h"

struct error *json_build(struct json_builder *b, const struct json_event *event, unsigned long line)
{
	struct json *node;

	if (event->type == JSON_END) {
		b->depth--;
		return NULL;
	}
	node = arena_alloc(b->arena, sizeof(*node));
	if (!node)
		return error_nomem();
	*node = (struct json){ .type = event->type,
			       .line = line,
			       .key = arena_str(b->arena, event->key),
			       .text = arena_str(b->arena, event->text) };
	if (!node->key.ptr || !node->text.ptr)
		return error_nomem();

	if (!b->depth)
		b->tail[0] = &b->root;
	*b->tail[b->depth] = node;
	b->tail[b->depth] = &node->next;
	if (node->type == JSON_ARRAY || node->type == JSON_OBJECT)
		b->tail[++b->depth] = &node->first;
	return NULL;
}

struct whole_tree {
	struct json_builder builder;
	struct json_parser *parser;
	size_t values, limit;
};

static struct error *on_event(void *ctx, const struct json_event *event)
{
	struct whole_tree *tree = ctx;

	if (event->type != JSON_END && ++tree->values > tree->limit)
		return error_new("more values than the limit of %zu", tree->limit);
	return json_build(&tree->builder, event, json_parser_line(tree->parser));
}

struct error *json_parse_at_most(size_t values, const char *name, struct str text,
				 struct arena *arena, const struct json **root)
{
	struct whole_tree tree = { .builder.arena = arena, .limit = values };
	struct error *err;

	tree.parser = json_parser_new(name, on_event, &tree);
	if (!tree.parser)
		return error_nomem();
	err = json_parser_feed(tree.parser, text);
	if (!err)
		err = json_parser_finish(tree.parser);
	json_parser_free(tree.parser);
	*root = tree.builder.root;
	return err;
}

const struct json *json_get(const struct json *object, const char *key)
{
	struct str wanted = str_from(key);

	if (json_is(object, JSON_OBJECT))
		json_for_each(member, object)
			if (str_eq(member->key, wanted))
				return member;
	return NULL;
}

const char *json_string(const struct json *value)
{
	return json_is(value, JSON_STRING) ? value->text.ptr : NULL;
}

bool json_u64(const struct json *value, uint64_t *out)
{
	return value && parse_u64(str_trim(value->text), out);
}

bool json_real(const struct json *value, double *out)
{
	return value && parse_real(str_trim(value->text), out);
}
