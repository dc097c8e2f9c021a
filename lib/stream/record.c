#include "stream/record.h"

struct error *record_add_extra(struct record *rec, struct arena *arena, struct str key,
			       struct str value)
{
	if (!schema_is_key(key))
		return error_new("'%.*s' cannot be the name of a field", STR_ARG(key));
	if (rec->nextras >= EXTRAS_MAX)
		return error_new("more fields in one record than the limit of %d", EXTRAS_MAX);
	if (rec->nextras >= rec->extras_room) {
		size_t room = 2 * rec->nextras + 8;
		struct extra *extras = arena_alloc(arena, room * sizeof(*extras));

		if (!extras)
			return error_nomem();
		if (rec->nextras)
			memcpy(extras, rec->extras, rec->nextras * sizeof(*extras));
		rec->extras = extras;
		rec->extras_room = room;
	}
	rec->extras[rec->nextras++] = (struct extra){ .key = key, .value = value };
	return NULL;
}

const struct extra *record_extra(const struct record *rec, struct str key)
{
	for (size_t i = 0; i < rec->nextras; i++)
		if (str_eq(rec->extras[i].key, key))
			return &rec->extras[i];
	return NULL;
}

/* Returns the room that @s takes, and unless @to is NULL moves it there. */
static size_t move_str(struct str *s, char *to)
{
	if (!s->ptr)
		return 0;
	if (to) {
		*(char *)mempcpy(to, s->ptr, s->len) = '\0';
		s->ptr = to;
	}
	return align_up(s->len + 1, sizeof(uint64_t));
}

/* The same for all the strings of @rec. */
static size_t move_strings(struct record *rec, char *to)
{
	const struct record_info *info = &schema_records[rec->type];
	size_t used = move_str(&rec->type_name, to);

	for (size_t i = 0; i < info->nfields; i++) {
		enum field f = info->fields[i];

		if (record_has(rec, f) && kind_is_bytes(schema_fields[f].kind))
			used += move_str(&rec->values[f].bytes, to ? to + used : NULL);
	}
	for (size_t i = 0; i < rec->nextras; i++) {
		used += move_str(&rec->extras[i].key, to ? to + used : NULL);
		used += move_str(&rec->extras[i].value, to ? to + used : NULL);
		used += move_str(&rec->extras[i].spelt, to ? to + used : NULL);
	}
	return used;
}

struct record *record_dup(const struct record *rec)
{
	size_t extras = rec->nextras * sizeof(*rec->extras);
	struct record *copy = malloc(sizeof(*rec) + extras + move_strings((void *)rec, NULL));

	if (!copy)
		return NULL;
	*copy = *rec;
	copy->extras = (struct extra *)(copy + 1);
	copy->extras_room = rec->nextras;
	for (size_t i = 0; i < rec->nextras; i++)
		copy->extras[i] = rec->extras[i];
	move_strings(copy, (char *)copy->extras + extras);
	return copy;
}

uint64_t record_stack_pointer(const struct record *sample)
{
	enum { X86_SP = 7, ARM64_SP = 31 }; /* x86 has no register of that number */
	uint64_t mask = record_u64(sample, F_REGMASK);
	unsigned sp = mask >> ARM64_SP & 1 ? ARM64_SP : X86_SP;
	size_t index = (size_t)__builtin_popcountll(mask & ((UINT64_C(1) << sp) - 1));
	struct addrs regs = record_addrs(sample, F_REGS);

	return index < regs.len ? regs.at[index] : 0;
}
