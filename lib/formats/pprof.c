/* pprof's protocol buffer: an event for each type of value, the default one first. */
#include "formats/pprof.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "formats/stacks.h"

enum { TYPES_MAX = 16, FIELD_MAX = 16 };

struct proto_field {
	uint64_t number, value;
	struct str bytes; /* its ptr is NULL for a varint */
};

struct pprof_frame {
	struct str name, dso;
	uint64_t address;
};

struct pprof_reader {
	struct result_file *file;
	struct str profile, types[TYPES_MAX];
	size_t ntypes;
	VEC(struct str) strings;
	struct strmap parts; /* by field number and ID: a mapping, a location or a function */
	VEC(uint64_t) numbers;
	VEC(struct pprof_frame) stack; /* the leaf first */
	struct buf frames, dsos;
	uint64_t totals[TYPES_MAX];
};

/* A profile has only varints and lengths. At anything else the cursor fails. */
static bool next_field(struct cursor *c, struct proto_field *f)
{
	uint64_t key;

	if (!cursor_left(c))
		return false;
	key = cursor_varint(c);
	*f = (struct proto_field){ .number = key >> 3, .value = cursor_varint(c) };
	if ((key & 7) == WIRE_BYTES)
		f->bytes = cursor_bytes(c, f->value);
	else if ((key & 7) != WIRE_VARINT)
		cursor_fail(c);
	return !c->overrun;
}

#define for_each_field(f, message, wanted) /* NOLINTNEXTLINE */                                  \
	for (struct cursor c_ = cursor_on((message).ptr, (message).len); next_field(&c_, &(f));) \
		if ((f).number == (wanted))

/* 0 if it is absent. */
static uint64_t number_in(struct str message, unsigned field)
{
	struct proto_field f;

	for_each_field(f, message, field) return f.value;
	return 0;
}

static struct str string_in(const struct pprof_reader *p, struct str message, unsigned field)
{
	uint64_t index = number_in(message, field);
	struct str text = index < p->strings.len ? p->strings.items[index] : STR("");

	return (struct str){ text.ptr, strnlen(text.ptr, text.len) };
}

static struct str part_of(const struct pprof_reader *p, uint64_t field, uint64_t id)
{
	const uint64_t key[] = { field, id };
	const struct strmap_entry *entry = strmap_find(&p->parts, STRMAP_KEY(key));

	return entry ? *(struct str *)entry->ptr : STR("");
}

static struct error *index_field(struct pprof_reader *p, const struct proto_field *f)
{
	uint64_t key[] = { f->number, 0 };
	struct str *part;

	if (f->number == PROFILE_SAMPLE || f->number > PROFILE_STRING || !f->number)
		return NULL;
	TRY(quota_take(&p->file->tests.quota, 2 * sizeof(struct strmap_entry) + sizeof(key)));
	if (!f->bytes.ptr)
		return error_new("not a valid profile");
	if (f->number == PROFILE_STRING)
		return vec_push(&p->strings, f->bytes) ? NULL : error_nomem();
	if (f->number == PROFILE_SAMPLE_TYPE && p->ntypes == TYPES_MAX)
		return error_new("more types of value than the limit of %d", TYPES_MAX);
	key[1] = number_in(f->bytes, LOCATION_ID); /* all three have it first */
	part = f->number == PROFILE_SAMPLE_TYPE ?
		       &p->types[p->ntypes++] :
		       strmap_value(&p->parts, STRMAP_KEY(key), sizeof(*part));
	if (part)
		*part = f->bytes;
	return part ? NULL : error_nomem();
}

/* Sets p->numbers to a repeated field, packed or not. */
static struct error *list_numbers(struct pprof_reader *p, struct str message, unsigned field)
{
	struct proto_field f;

	p->numbers.len = 0;
	for_each_field(f, message, field)
	{
		struct cursor packed = cursor_on(f.bytes.ptr, f.bytes.len);

		if (p->numbers.len + f.bytes.len > RECORD_MAX / sizeof(struct pprof_frame))
			return error_new("a stack is past the limit of %zu MiB", RECORD_MAX / MIB);
		if (!f.bytes.ptr && !vec_push(&p->numbers, f.value))
			return error_nomem();
		while (cursor_left(&packed))
			if (!vec_push(&p->numbers, cursor_varint(&packed)))
				return error_nomem();
	}
	return NULL;
}

static struct error *push_frame(struct pprof_reader *p, struct pprof_frame frame)
{
	TRY(quota_take(&p->file->tests.quota, sizeof(frame) + frame.name.len + frame.dso.len));
	return vec_push(&p->stack, frame) ? NULL : error_nomem();
}

/* Its lines are those of the functions inlined there, the innermost first. */
static struct error *push_location(struct pprof_reader *p, struct str location)
{
	struct str mapping = part_of(p, PROFILE_MAPPING, number_in(location, LOCATION_MAPPING));
	struct pprof_frame frame = { STR(""), str_basename(string_in(p, mapping, MAPPING_FILE)),
				     number_in(location, LOCATION_ADDRESS) };
	size_t before = p->stack.len;
	struct proto_field line;

	if (!location.len)
		return error_new("a sample is at a location that the profile lacks");
	for_each_field(line, location, LOCATION_LINE)
	{
		struct str function =
			part_of(p, PROFILE_FUNCTION, number_in(line.bytes, LINE_FUNCTION));

		frame.name = string_in(p, function, FUNCTION_NAME);
		TRY(push_frame(p, frame));
	}
	return p->stack.len > before ? NULL : push_frame(p, frame);
}

static struct error *spell_stack(struct pprof_reader *p, struct str sample)
{
	size_t held = p->file->tests.quota.used;

	TRY(list_numbers(p, sample, SAMPLE_LOCATIONS));
	p->stack.len = 0;
	vec_for_each(id, &p->numbers)
		TRY(push_location(p, part_of(p, PROFILE_LOCATION, *id)));
	p->file->tests.quota.used = held;
	buf_clear(&p->frames);
	buf_clear(&p->dsos);
	for (size_t i = p->stack.len; i--;) {
		if (!p->stack.items[i].name.len)
			buf_put_hex(&p->frames, p->stack.items[i].address);
		list_add(&p->frames, p->stack.items[i].name);
		list_add(&p->dsos, p->stack.items[i].dso);
	}
	if (!p->stack.len)
		list_add(&p->frames, STR(""));
	return buf_error(&p->frames) ?: buf_error(&p->dsos);
}

static struct str event_of(const struct pprof_reader *p, size_t type)
{
	struct str name = string_in(p, p->types[type], TYPE_NAME);

	return str_is(name, "cpu") ? STR("cpu-clock") : name;
}

/* Before another type, "samples" is no event, but says how many were summed. */
static bool is_tally(const struct pprof_reader *p, size_t type)
{
	return !type && p->ntypes > 1 && str_is(event_of(p, type), "samples");
}

static struct error *list_values(struct pprof_reader *p, struct str sample)
{
	TRY(list_numbers(p, sample, SAMPLE_VALUES));
	return p->numbers.len == p->ntypes ? NULL : error_new("a sample lacks values");
}

static struct error *put_sample(struct pprof_reader *p, struct str sample)
{
	struct summed_stack stack = { 0 };
	struct proto_field label;

	TRY(spell_stack(p, sample));
	TRY(list_values(p, sample));
	stack.frames = buf_str(&p->frames);
	stack.dsos = buf_str(&p->dsos);
	for_each_field(label, sample,
		       SAMPLE_LABEL) if (str_is(string_in(p, label.bytes, LABEL_KEY), "comm"))
		stack.comm = string_in(p, label.bytes, LABEL_TEXT);
	for (size_t i = 0; i < p->ntypes; i++)
		stack.samples =
			str_is(event_of(p, i), "samples") ? p->numbers.items[i] : stack.samples;
	for (size_t i = 0; i < p->ntypes; i++) {
		stack.event = event_of(p, i);
		stack.period = is_tally(p, i) ? 0 : p->numbers.items[i];
		TRY(put_stack(p->file, &stack));
	}
	return NULL;
}

static struct error *add_up(struct pprof_reader *p, struct str sample)
{
	TRY(list_values(p, sample));
	for (size_t i = 0; i < p->ntypes; i++) {
		p->totals[i] += p->numbers.items[i];
		if ((p->totals[i] | p->numbers.items[i]) > INT64_MAX)
			return error_new(
				"a value is negative; give presult regression the two profiles, "
				"not their difference");
	}
	return NULL;
}

static struct error *put_type(const struct pprof_reader *p, size_t type)
{
	struct str unit = string_in(p, p->types[type], TYPE_UNIT);

	return is_tally(p, type) ? NULL :
				   put_total(p->file, event_of(p, type), p->totals[type],
					     str_is(unit, "count") ? STR("") : unit);
}

static struct error *put_totals(struct pprof_reader *p)
{
	size_t first = p->ntypes - 1;

	for (size_t i = 0; i < p->ntypes; i++)
		if (number_in(p->types[i], TYPE_NAME) ==
		    number_in(p->profile, PROFILE_DEFAULT_TYPE))
			first = i;
	TRY(put_type(p, first));
	for (size_t i = 0; i < p->ntypes; i++)
		if (i != first)
			TRY(put_type(p, i));
	return NULL;
}

static struct error *read_profile(struct pprof_reader *p)
{
	struct cursor c = cursor_on(p->profile.ptr, p->profile.len);
	struct proto_field f;

	while (next_field(&c, &f))
		TRY(index_field(p, &f));
	if (c.overrun || !p->ntypes || !p->strings.len)
		return error_new("the profile is cut short or damaged");
	for_each_field(f, p->profile, PROFILE_SAMPLE) TRY(add_up(p, f.bytes));
	TRY(begin_profile(p->file, hash_bytes(p->profile.ptr, p->profile.len)));
	TRY(put_totals(p));
	for_each_field(f, p->profile, PROFILE_SAMPLE) TRY(put_sample(p, f.bytes));
	return result_put_end(p->file);
}

static struct error *read_pprof(struct result_file *file)
{
	struct pprof_reader p = { .file = file };
	struct error *err;

	TRY(result_slurp(file, &p.profile));
	err = error_at(read_profile(&p), "%s", input_name(file->in));
	vec_release(&p.strings);
	strmap_release(&p.parts);
	vec_release(&p.numbers);
	vec_release(&p.stack);
	buf_release(&p.frames);
	buf_release(&p.dsos);
	return err;
}

/* It has no magic. But a type of value is two small numbers, and one comes early. */
static bool probe(const struct file_head *head)
{
	struct cursor c = cursor_on(head->text.ptr, head->text.len);
	struct proto_field f;

	while (next_field(&c, &f) && f.number && f.number < FIELD_MAX)
		if (f.number == PROFILE_SAMPLE_TYPE)
			return f.bytes.len <= 2 * VARINT_MAX && str_starts(f.bytes, "\010") &&
			       number_in(f.bytes, TYPE_UNIT);
	return false;
}

const struct result_format format_pprof = { "pprof", probe, read_pprof, ".pprof" };
