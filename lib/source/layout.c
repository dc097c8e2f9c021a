#include "source/layout.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/hash.h"
#include "formats/oeqa-log.h"
#include "stream/input.h"
#include "stream/text.h"

/* A longer component is cut to this, and ends in a hash of the whole. */
enum { COMPONENT_MAX = 120, HASH_DIGITS = 16 };

/* A suite has hundreds of benchmarks, and a file for each would make its history slow to read. */
enum { DIRECTORIES_MAX = 10 };

bool is_stored_result(struct str path)
{
	struct str name = str_basename(path);

	/* The last is where buildperf's own stores have theirs. */
	return str_is(name, OEQA_FILE) || str_is(name, STREAM_FILE) || str_is(path, "results.json");
}

static struct error *check_component(struct str part)
{
	bool in_key = false;

	if (!part.len)
		return error_new("a template must be a relative path with no empty part");
	if (part.ptr[0] == '.')
		return error_new("no part of a template may start with a dot");
	for (size_t i = 0; i < part.len; i++) {
		char c = part.ptr[i];

		if (c == (in_key ? '}' : '{') && !(in_key && part.ptr[i - 1] == '{'))
			in_key = !in_key;
		else if (!isalnum((uint8_t)c) && !(c && strchr("+,-.=@_", c)))
			return error_new("'%.*s' should be {KEY}s, letters, digits and \"+,-.=@_\"",
					 STR_ARG(part));
	}
	return in_key ? error_new("'%.*s' lacks a closing brace", STR_ARG(part)) : NULL;
}

/* A line is "TEMPLATE" or "NAME: TEMPLATE". */
static struct error *add_rule(struct layout *layout, struct str line)
{
	const char *colon = memrchr(line.ptr, ':', line.len);
	struct layout_rule rule = { STR(""), line };
	struct str rest, part;

	if (colon) {
		rule.name = str_trim(str_span(line.ptr, colon));
		rule.template = str_trim(str_span(colon + 1, line.ptr + line.len));
	}
	if (str_ends(rule.template, "/" OEQA_FILE))
		rule.template.len -= strlen(OEQA_FILE);
	rule.template.len -= str_ends(rule.template, "/");
	for (rest = rule.template; str_split(&rest, '/', &part);)
		TRY(check_component(part));
	return vec_push(&layout->rules, rule) ? NULL : error_nomem();
}

/* Takes over @in. */
static struct error *read_rules(struct layout *layout, struct input *in)
{
	struct str text, line;
	struct error *err = input_slurp(in, MIB, &text);

	if (!err) {
		text = arena_str(&layout->arena, text);
		err = text.ptr ? NULL : error_nomem();
	}
	for (unsigned long number = 1; !err && str_line(&text, &line); number++) {
		line = str_trim(line);
		if (line.len && line.ptr[0] != '#')
			err = error_at(error_remedy(add_rule(layout, line), "see presult-store(5)"),
				       "%s: line %lu", input_name(in), number);
	}
	input_free(in);
	return err;
}

struct error *layout_parse(struct layout *layout, const char *name, struct str text)
{
	struct input *in;

	TRY(input_from_memory(name, text, &in));
	return read_rules(layout, in);
}

struct error *layout_load(struct layout *layout, const char *dir, bool *found)
{
	const char *path = arena_printf(&layout->arena, "%s/" LAYOUT_FILE, dir);
	struct input *in;
	struct error *err = path ? input_open(path, &in) : error_nomem();

	*found = !err;
	if (!err)
		return read_rules(layout, in);
	if (err->errnum != ENOENT)
		return err;
	error_free(err);
	return NULL;
}

/* Appends the value as it is: a field of the run, or else one of its configuration. */
static void put_run_value(const void *ctx, struct str key, struct buf *out)
{
	const struct record *run = ctx;
	enum field f = str_is(key, "TEST_TYPE") ? F_NAME : schema_field(REC_RUN, key);

	if (f != F_NONE && kind_is_bytes(schema_fields[f].kind)) {
		buf_put_str(out, record_str(run, f));
	} else if (f != F_NONE) {
		text_put_field(out, run, key);
	} else {
		for (size_t i = 0; i < run->nextras; i++) {
			struct str name = run->extras[i].key;

			if (str_eq(name, key) || (str_eat(&name, "config.") && str_eq(name, key)))
				buf_put_str(out, run->extras[i].value);
		}
	}
}

static struct str template_for(const struct layout *layout, const struct layout_subject *subject)
{
	vec_for_each(rule, &layout->rules)
		if (str_eq(rule->name, subject->name))
			return rule->template;
	vec_for_each(rule, &layout->rules)
		if (!rule->name.len)
			return rule->template;
	return str_from(subject->template);
}

static void put_component(struct buf *out, struct str part, const struct layout_subject *subject,
			  struct buf *scratch)
{
	size_t start = out->len;
	struct str literal, key;

	while (str_split(&part, '{', &literal)) {
		buf_put_str(out, literal);
		if (str_split(&part, '}', &key)) {
			buf_clear(scratch);
			subject->put_value(subject->ctx, key, scratch);
			escape_file_name(out, scratch->len ? buf_str(scratch) : STR("unknown"));
		}
	}
	if (out->len - start > COMPONENT_MAX) {
		uint64_t hash = hash_bytes(out->data + start, out->len - start);

		out->len = start + COMPONENT_MAX - HASH_DIGITS - 1;
		buf_printf(out, "-%0*" PRIx64, HASH_DIGITS, hash);
	}
	buf_putc(out, '/');
}

void layout_place(const struct layout *layout, const struct layout_subject *subject,
		  struct buf *out)
{
	struct buf scratch = { 0 };
	struct str template = template_for(layout, subject), part;

	while (str_split(&template, '/', &part))
		put_component(out, part, subject, &scratch);
	out->failed |= scratch.failed;
	buf_release(&scratch);
}

void layout_place_run(const struct layout *layout, const struct record *run, size_t names,
		      struct buf *out)
{
	const struct layout_subject subject = { record_str(run, F_NAME),
						names > DIRECTORIES_MAX ? "runs/all" :
									  "runs/{name}",
						put_run_value, run };

	layout_place(layout, &subject, out);
}

void layout_release(struct layout *layout)
{
	arena_release(&layout->arena);
	vec_release(&layout->rules);
}
