#include "abi/tracepoint.h"

#include "base/cursor.h"
#include "base/vec.h"
#include "events/trace-format.h"

/* From here up, an unsigned number is far likelier to be a kernel address than a quantity. */
#define KERNEL_ADDRESSES UINT64_C(0xff00000000000000)

struct arg {
	struct str key;
	size_t offset, size, item_size;
	unsigned long flags; /* TEP_FIELD_IS_* */
};

struct tracepoint {
	VEC(struct arg) args;
	struct extra *extras; /* one for each */
	struct arena arena;
	struct buf text;
};

void tracepoint_free(struct tracepoint *tp)
{
	if (!tp)
		return;
	vec_release(&tp->args);
	arena_release(&tp->arena);
	buf_release(&tp->text);
	free(tp);
}

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static struct error *add_arg(struct tracepoint *tp, const struct tep_format_field *field)
{
	size_t item_size =
		field->flags & TEP_FIELD_IS_ARRAY ? field->elementsize : (size_t)field->size;
	const char *key = arena_printf(&tp->arena, "arg.%s", field->name);
	struct arg arg = {
		.key = str_from(key),
		.offset = (size_t)field->offset,
		.size = (size_t)field->size,
		.item_size = is_number_size(item_size) ? item_size : 1,
		.flags = field->flags,
	};

	/* The library takes every array of bytes for a string, an IP address too. */
	if (!strstr(field->type, "char") || strstr(field->type, "unsigned"))
		arg.flags &= ~(unsigned long)TEP_FIELD_IS_STRING;
	if (!key)
		return error_nomem();
	if (!schema_is_key(arg.key) || tp->args.len == EXTRAS_MAX)
		return NULL;
	return vec_push(&tp->args, arg) ? NULL : error_nomem();
}

static struct error *add_args(struct tracepoint *tp, struct tep_handle *tep, struct str format)
{
	const struct tep_format_field *fields;

	TRY(trace_format_fields(tep, format, &fields));
	for (const struct tep_format_field *f = fields; f; f = f->next)
		TRY(add_arg(tp, f));
	tp->extras = arena_calloc(&tp->arena, tp->args.len + 1, sizeof(*tp->extras));
	return tp->extras ? NULL : error_nomem();
}

struct error *tracepoint_new(struct str format, struct tracepoint **out)
{
	struct tracepoint *tp = calloc(1, sizeof(*tp));
	struct tep_handle *tep = tep_alloc();
	struct error *err = tp && tep ? add_args(tp, tep, format) : error_nomem();

	tep_free(tep);
	if (err)
		tracepoint_free(tp);
	else
		*out = tp;
	return err;
}

/* A dynamic field holds the offset and the length of its data; one of no size takes the rest. */
static struct cursor data_of(const struct arg *arg, struct str raw)
{
	struct cursor c = cursor_on(raw.ptr, raw.len);
	uint32_t where;

	cursor_skip(&c, arg->offset);
	if (!(arg->flags & TEP_FIELD_IS_DYNAMIC))
		return cursor_split(&c, arg->size ? arg->size : cursor_left(&c));
	where = cursor_u32(&c);
	if (!c.overrun && !(arg->flags & TEP_FIELD_IS_RELATIVE))
		c = cursor_on(raw.ptr, raw.len);
	cursor_skip(&c, (uint16_t)where);
	return cursor_split(&c, where >> 16);
}

static void put_number(struct buf *out, const struct arg *arg, uint64_t value)
{
	uint64_t sign = UINT64_C(1) << (8 * arg->item_size - 1) % 64;

	if (arg->flags & TEP_FIELD_IS_POINTER)
		buf_put_hex(out, value);
	else if (arg->flags & TEP_FIELD_IS_SIGNED)
		buf_put_i64(out, (int64_t)((value ^ sign) - sign));
	else
		(value >= KERNEL_ADDRESSES ? buf_put_hex : buf_put_u64)(out, value);
}

static void put_value(struct buf *out, const struct arg *arg, struct cursor data)
{
	if (arg->flags & TEP_FIELD_IS_STRING) {
		buf_add(out, data.pos, strnlen(data.pos, cursor_left(&data)));
		return;
	}
	for (bool first = true; cursor_left(&data) >= arg->item_size; first = false) {
		if (!first)
			buf_putc(out, ',');
		put_number(out, arg, cursor_uint(&data, arg->item_size));
	}
}

struct error *tracepoint_add_args(struct tracepoint *tp, struct record *rec)
{
	size_t count = 0;
	struct str text;

	buf_clear(&tp->text);
	vec_for_each(arg, &tp->args) {
		struct cursor data = data_of(arg, record_str(rec, F_RAW));
		size_t before = tp->text.len;

		if (data.overrun)
			continue;
		put_value(&tp->text, arg, data);
		tp->extras[count++] =
			(struct extra){ .key = arg->key, .value.len = tp->text.len - before };
	}

	/* The text has stopped moving. */
	text = buf_str(&tp->text);
	TRY(buf_error(&tp->text));
	for (size_t i = 0; i < count; i++) {
		tp->extras[i].value.ptr = text.ptr;
		text = str_skip(text, tp->extras[i].value.len);
	}
	rec->extras = tp->extras;
	rec->nextras = rec->extras_room = count;
	return NULL;
}
