#include "stream/columns.h"

#include "stream/text.h"

static bool is_in_schema(struct str key)
{
	for (enum field f = 0; f < F_NONE; f++)
		if (str_eq(schema_fields[f].key, key))
			return true;
	return false;
}

static bool has_all_keys(const struct columns *c, enum record_type type)
{
	vec_for_each(key, &c->keys)
		if (schema_field(type, *key) == F_NONE && is_in_schema(*key))
			return false;
	return true;
}

struct error *columns_init(struct columns *c, const char *keys, struct output *out)
{
	struct str rest = str_from(keys), key;
	bool any = false;

	*c = (struct columns){ .out = out };
	while (str_split(&rest, ',', &key)) {
		key = str_trim(key);
		if (!schema_is_key(key))
			return error_new("'%s' is not a list of fields, such as time,ip", keys);
		if (!vec_push(&c->keys, key))
			return error_nomem();
	}
	for (enum record_type type = 0; type < REC_UNKNOWN; type++)
		any |= c->suits[type] = has_all_keys(c, type);
	if (!any)
		memset(c->suits, true, sizeof(c->suits));
	c->suits[REC_UNKNOWN] = true;
	return NULL;
}

void columns_release(struct columns *c)
{
	vec_release(&c->keys);
}

static struct error *put_row(void *ctx, struct record *rec)
{
	const struct columns *c = ctx;
	struct buf *out = output_buf(c->out);
	size_t start = out->len;
	bool found = false;

	if (!c->suits[rec->type])
		return NULL;
	vec_for_each(key, &c->keys) {
		if (str_is(*key, "record")) {
			buf_put_str(out, rec->type_name);
			found |= c->keys.len == 1;
		} else {
			found |= text_put_field(out, rec, *key);
		}
		buf_putc(out, key == &vec_last(&c->keys) ? '\n' : '\t');
	}
	if (!found)
		out->len = start;
	return output_commit(c->out);
}

struct sink columns_sink(struct columns *c)
{
	return (struct sink){ put_row, c };
}

static struct error *put_if_wanted(void *ctx, struct record *rec)
{
	const struct type_filter *filter = ctx;
	struct str rest = filter->types, type;

	while (str_split(&rest, ',', &type))
		if (str_eq(type, rec->type_name))
			return sink_put(filter->next, rec);
	return NULL;
}

struct sink type_filter_sink(struct type_filter *filter)
{
	return (struct sink){ put_if_wanted, filter };
}

/* The users' own names have a dot, and so do config.KEY and arg.NAME. */
void columns_check_names(const char *types, const char *keys, const struct diag *diag)
{
	struct str name;

	for (struct str rest = str_from(types); types && str_split(&rest, ',', &name);)
		if (!str_count(name, '.') && schema_type(str_trim(name)) == REC_UNKNOWN)
			diag_say(diag, "pstream(5) has no record type '%.*s'", STR_ARG(name));
	for (struct str rest = str_from(keys); keys && str_split(&rest, ',', &name);)
		if (!str_count(name, '.') && !is_in_schema(str_trim(name)) &&
		    !str_is(str_trim(name), "record"))
			diag_say(diag, "pstream(5) has no field '%.*s'", STR_ARG(name));
}
