#include "import/bundle/keys.h"

#include <inttypes.h>

#include "base/buf.h"

struct key key_member(const struct key *object, const char *name)
{
	const struct json *value = json_get(object->value, name);

	return (struct key){ json_is(value, JSON_NULL) ? NULL : value, object, name, 0 };
}

struct key key_renamed(const struct key *object, const char *name, const char *former)
{
	struct key now = key_member(object, name), then = key_member(object, former);

	return !now.value && then.value ? then : now;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the schema */
static void put_path(struct buf *out, const struct key *key)
{
	if (!key->parent)
		return;
	put_path(out, key->parent);
	if (key->name)
		buf_printf(out, "%s%s", out->len ? "." : "", key->name);
	else
		buf_printf(out, "[%zu]", key->index);
}

struct error *key_blame(const struct key *key, struct error *err)
{
	const struct key *present = key;
	struct buf path = { 0 };

	if (!err)
		return NULL;
	while (!present->value)
		present = present->parent;
	put_path(&path, key);
	err = error_at(err, "line %lu: %s", present->value->line,
		       path.len ? buf_cstr(&path) : "the bundle");
	buf_release(&path);
	return err;
}

struct error *key_error(const struct key *key, const char *fmt, ...)
{
	struct error *err;
	va_list args;

	va_start(args, fmt);
	err = error_vof(ERROR_TROUBLE, fmt, args);
	va_end(args);
	return key_blame(key, err);
}

static struct error *not_a(const struct key *key, const char *wanted)
{
	return key_error(key, "%sexpected %s", key->value ? "" : "missing; ", wanted);
}

struct error *key_object(const struct key *key)
{
	return json_is(key->value, JSON_OBJECT) ? NULL : not_a(key, "an object");
}

struct error *key_number(const struct key *key, uint64_t max, uint64_t *out)
{
	if (!json_u64(key->value, out))
		return not_a(key, "a whole number from 0 up");
	if (*out > max)
		return key_error(key, "%" PRIu64 " is more than the limit of %" PRIu64, *out, max);
	return NULL;
}

struct error *key_string(const struct key *key, const char **out)
{
	if (!json_is(key->value, JSON_STRING))
		return not_a(key, "a string");
	*out = key->value->text.ptr;
	return strlen(*out) == key->value->text.len ? NULL : key_error(key, "holds a NUL");
}

struct error *key_flag(const struct key *key, bool *out)
{
	*out = json_is(key->value, JSON_TRUE);
	return *out || json_is(key->value, JSON_FALSE) ? NULL : not_a(key, "true or false");
}

struct error *key_for_each(const struct key *array,
			   struct error *(*visit)(void *ctx, const struct key *object), void *ctx)
{
	struct key element = { .parent = array };

	if (!json_is(array->value, JSON_ARRAY))
		return not_a(array, "an array");
	json_for_each(value, array->value) {
		element.value = value;
		TRY(key_object(&element));
		TRY(visit(ctx, &element));
		element.index++;
	}
	return NULL;
}
