#include "capture/simulate/callgrind.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/idmap.h"
#include "base/number.h"
#include "base/words.h"
#include "stream/event-name.h"

#define UNKNOWN_OBJECT "[unknown]"

enum { CONTEXT_MAX = CALLGRIND_CALLERS + 1 };

/* What a number of the dump stands for: a function and its callers, or a function alone. */
struct call_context {
	struct str name, object;
	struct call_context *frames[CONTEXT_MAX]; /* the leaf first */
	size_t depth;
	uint64_t cost;
};

struct callgrind_dump {
	struct idmap contexts, objects;
	struct arena arena;
	struct str program, object;
	struct dump_span span;
	struct call_context *current;
	bool after_call; /* the next cost is the callee's, and comes again there */
	uint64_t sum;
	bool has_totals;
};

static bool take_id(struct str *rest, uint64_t *id)
{
	struct str digits;

	return str_eat(rest, "(") && str_split(rest, ')', &digits) && rest->ptr &&
	       parse_u64(digits, id);
}

/* "(4)'(3)'(1)", of functions that have been named. */
static bool parse_chain(const struct callgrind_dump *d, struct str text, struct call_context *c)
{
	uint64_t id;

	do {
		if (c->depth == CONTEXT_MAX || !take_id(&text, &id))
			return false;
		c->frames[c->depth] = idmap_get(&d->contexts, id);
		if (!c->frames[c->depth] || !c->frames[c->depth++]->name.len)
			return false;
	} while (str_eat(&text, "'"));
	return !text.len;
}

/* "(ID)" refers to a context, and "(ID) TEXT" defines it. */
static struct error *read_context(struct callgrind_dump *d, struct str text,
				  struct call_context **out)
{
	struct call_context *c;
	uint64_t id;

	if (!take_id(&text, &id))
		return error_new("a function has no number");
	*out = idmap_get(&d->contexts, id);
	if (*out)
		return NULL;
	if (!str_eat(&text, " ") || !text.len)
		return error_new("function %" PRIu64 " has no name", id);
	c = arena_calloc(&d->arena, 1, sizeof(*c));
	if (!c || !idmap_put(&d->contexts, id, c))
		return error_nomem();
	if (!parse_chain(d, text, c))
		*c = (struct call_context){ .name = text, .frames = { c }, .depth = 1 };
	*out = c;
	return NULL;
}

static struct error *read_object(struct callgrind_dump *d, struct str text, struct str *out)
{
	struct str *name;
	uint64_t id;

	if (!take_id(&text, &id))
		return error_new("a file has no number");
	name = idmap_get(&d->objects, id);
	if (!name) {
		name = arena_alloc(&d->arena, sizeof(*name));
		if (!name || !idmap_put(&d->objects, id, name))
			return error_nomem();
		*name = str_basename(str_trim(text));
	}
	*out = str_is(*name, "???") ? STR(UNKNOWN_OBJECT) : *name;
	return NULL;
}

/* A position, then a count unless that is 0. */
static struct error *read_cost(struct callgrind_dump *d, struct str line)
{
	bool is_own = !d->after_call;
	uint64_t cost = 0;
	struct str word;

	d->after_call = false;
	str_word(&line, &word);
	if (!d->current || (str_word(&line, &word) && !parse_u64(word, &cost)))
		return error_new("a count cannot be read");
	if (is_own) {
		d->current->cost += cost;
		d->current->frames[0]->object = d->object;
		d->sum += cost;
	}
	return NULL;
}

static struct error *read_totals(struct callgrind_dump *d, struct str text)
{
	uint64_t total;

	d->has_totals = parse_u64(str_trim(text), &total) && total == d->sum;
	return d->has_totals ? NULL : error_new("the counts do not add up to their total");
}

/* "START - END" */
static struct error *read_span(struct dump_span *span, struct str text)
{
	struct str start, end;

	if (str_word(&text, &start) && str_last_word(&text, &end) &&
	    parse_u64(start, &span->start) && parse_u64(end, &span->end))
		return NULL;
	return error_new("a range cannot be read");
}

static struct error *read_line(struct callgrind_dump *d, struct str line)
{
	if (line.len && (isdigit((uint8_t)line.ptr[0]) || char_in(line.ptr[0], "+-*")))
		return read_cost(d, line);
	if (str_eat(&line, "fn="))
		return read_context(d, line, &d->current);
	if (str_eat(&line, "cfn="))
		return read_context(d, line, &(struct call_context *){ NULL });
	if (str_eat(&line, "ob="))
		return read_object(d, line, &d->object);
	if (str_eat(&line, "cob="))
		return read_object(d, line, &(struct str){ 0 });
	if (str_eat(&line, "totals:"))
		return read_totals(d, line);
	if (str_eat(&line, "desc: Timerange: Basic block "))
		return read_span(&d->span, line);
	if (str_eat(&line, "desc: Trigger: "))
		d->span.trigger = line;
	else if (str_eat(&line, "cmd:"))
		str_word(&line, &d->program);
	d->after_call |= str_starts(line, "calls=");
	return NULL;
}

/* Without the version of memcpy@@GLIBC_2.14. */
static struct str plain_name(struct str name)
{
	struct str plain;

	str_split(&name, '@', &plain);
	return plain.len && !memchr(plain.ptr, '\0', plain.len) ? plain : STR(UNKNOWN_OBJECT);
}

static struct error *intern_function(struct callgrind *c, const struct call_context *f,
				     struct buf *key, uint32_t *index)
{
	struct strmap_entry *entry, *home;

	buf_clear(key);
	list_add(key, plain_name(f->name));
	buf_put_str(key, f->object);
	entry = key->failed ? NULL : strmap_intern(&c->functions, buf_str(key), NULL);
	home = strmap_intern(&c->homes, plain_name(f->name), NULL);
	if (!entry || !home)
		return error_nomem();
	if (f->object.len)
		home->ptr = entry;
	*index = entry->index;
	return NULL;
}

static struct error *add_stack(struct callgrind *c, uint32_t program,
			       const struct call_context *context, struct buf *key)
{
	uint32_t stack[1 + CONTEXT_MAX] = { program };
	struct strmap_entry *entry;

	for (size_t i = 0; i < context->depth; i++)
		TRY(intern_function(c, context->frames[i], key, &stack[1 + i]));
	entry = strmap_intern(&c->stacks,
			      str_span((char *)stack, (char *)&stack[1 + context->depth]), NULL);
	if (!entry)
		return error_nomem();
	entry->number += context->cost;
	return NULL;
}

static struct error *add_stacks(struct callgrind *c, const struct callgrind_dump *d,
				struct buf *key)
{
	const struct strmap_entry *program =
		strmap_intern(&c->programs, str_basename(d->program), NULL);

	if (!program)
		return error_nomem();
	idmap_for_each(slot, &d->contexts)
		if (((const struct call_context *)slot->value)->cost)
			TRY(add_stack(c, program->index, slot->value, key));
	return NULL;
}

struct error *callgrind_add(struct callgrind *c, struct str dump, struct dump_span *span)
{
	struct callgrind_dump d = { .program = STR(""), .object = STR(UNKNOWN_OBJECT) };
	struct error *err = NULL;
	struct buf key = { 0 };
	struct str line;

	for (size_t number = 1; !err && str_line(&dump, &line); number++)
		err = error_at(read_line(&d, line), "line %zu", number);
	if (!err)
		err = d.has_totals ? add_stacks(c, &d, &key) : error_new("they are cut short");
	*span = d.span;
	buf_release(&key);
	idmap_release(&d.contexts);
	idmap_release(&d.objects);
	arena_release(&d.arena);
	return err;
}

/* A dump gives the file only of those functions that have run since the dump before. */
static void describe_function(const struct callgrind *c, uint32_t index, struct str *name,
			      struct str *object)
{
	const struct strmap_entry *home;

	*object = strmap_at(&c->functions, index)->key;
	list_next(object, name);
	if (object->len)
		return;
	home = strmap_find(&c->homes, *name)->ptr;
	*object = home ? str_skip(home->key, name->len + 1) : STR(UNKNOWN_OBJECT);
}

static struct error *put_sample(const struct callgrind *c, const struct strmap_entry *stack,
				struct buf lists[2], struct sink out)
{
	const uint32_t *program = (const void *)stack->key.ptr, *frames = program + 1;
	size_t depth = stack->key.len / sizeof(*frames) - 1;
	struct str name = STR(""), object = STR("");
	struct record rec;

	record_init(&rec, REC_SAMPLE);
	buf_clear(&lists[0]);
	buf_clear(&lists[1]);
	for (size_t i = depth; i--;) {
		describe_function(c, frames[i], &name, &object);

		/* What is below main is the same in all stacks, and has no names. */
		if (i && str_is(name, "(below main)")) {
			buf_clear(&lists[0]);
			buf_clear(&lists[1]);
			depth = i;
			continue;
		}
		list_add(&lists[0], name);
		list_add(&lists[1], object);
	}
	record_set_text(&rec, F_EVENT, SIMULATED_EVENT);
	record_set_u64(&rec, F_PERIOD, stack->number);
	record_set_text(&rec, F_MODE, "user");
	if (depth == CONTEXT_MAX)
		record_set_u64(&rec, F_TRUNCATED, 1);
	record_set_str(&rec, F_COMM, strmap_at(&c->programs, *program)->key);
	record_set_str(&rec, F_SYM, name);
	record_set_str(&rec, F_DSO, object);
	record_set_str(&rec, F_FRAMES, buf_str(&lists[0]));
	record_set_str(&rec, F_DSOS, buf_str(&lists[1]));
	return buf_error(&lists[0]) ?: buf_error(&lists[1]) ?: sink_put(out, &rec);
}

struct error *callgrind_write(const struct callgrind *c, struct sink out)
{
	struct buf lists[2] = { 0 };
	struct error *err = NULL;
	uint64_t total = 0;
	struct record rec;

	for (size_t i = 0; !err && i < strmap_len(&c->stacks); i++) {
		total += strmap_at(&c->stacks, i)->number;
		err = put_sample(c, strmap_at(&c->stacks, i), lists, out);
	}
	buf_release(&lists[0]);
	buf_release(&lists[1]);
	if (err || !total)
		return err;
	record_init(&rec, REC_COUNT);
	record_set_text(&rec, F_EVENT, SIMULATED_EVENT);
	record_set_u64(&rec, F_VALUE, total);
	return sink_put(out, &rec);
}

void callgrind_release(struct callgrind *c)
{
	strmap_release(&c->functions);
	strmap_release(&c->stacks);
	strmap_release(&c->homes);
	strmap_release(&c->programs);
}
