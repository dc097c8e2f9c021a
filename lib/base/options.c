#include "base/options.h"

#include <inttypes.h>

#include "base/number.h"

enum { HELP_COLUMN = 28 };

struct error *option_flag(const struct option_spec *spec, const char *text UNUSED)
{
	*(bool *)spec->target = true;
	return NULL;
}

struct error *option_string(const struct option_spec *spec, const char *text)
{
	*(const char **)spec->target = text;
	return NULL;
}

struct error *option_list(const struct option_spec *spec, const char *text)
{
	strvec *list = spec->target;

	return vec_push(list, text) ? NULL : error_nomem();
}

struct error *option_duration(const struct option_spec *spec, const char *text)
{
	if (parse_duration(str_from(text), spec->target))
		return NULL;
	return error_new("'%s' is not a time such as 2, 0.5 or 250ms", text);
}

struct error *option_size(const struct option_spec *spec, const char *text)
{
	if (parse_size(str_from(text), spec->target))
		return NULL;
	return error_new("'%s' is not a size such as 4096, 64K or 2G", text);
}

struct error *option_percent(const struct option_spec *spec, const char *text)
{
	struct str number = str_from(text);
	double *value = spec->target;

	number.len -= str_ends(number, "%");
	if (parse_real(number, value) && *value >= 0 && *value <= 100)
		return NULL;
	return error_new("'%s' is not a percentage from 0 to 100", text);
}

struct error *option_number(const struct option_spec *spec, const char *text)
{
	uint64_t *value = spec->target;

	if (parse_u64(str_from(text), value) && *value >= spec->min && *value <= spec->max)
		return NULL;
	return error_new("'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, spec->min,
			 spec->max);
}

struct error *option_choice(const struct option_spec *spec, const char *text)
{
	struct buf words = { 0 };
	struct error *err;

	for (unsigned i = 0; spec->choices[i]; i++) {
		if (!strcmp(text, spec->choices[i])) {
			*(unsigned *)spec->target = i;
			return NULL;
		}
	}
	for (const char *const *word = spec->choices; *word; word++)
		buf_printf(&words, "%s%s", words.len ? ", " : "", *word);
	err = error_new("'%s' is not one of %s", text, buf_cstr(&words));
	buf_release(&words);
	return err;
}

struct parser {
	const struct option_spec *const *tables;
	char **next;
};

static bool is_end(const struct option_spec *spec)
{
	return !spec->name && !spec->help;
}

/* By @letter, or if that is 0 by @name. */
static const struct option_spec *find(const struct parser *p, char letter, struct str name)
{
	for (const struct option_spec *const *table = p->tables; *table; table++)
		for (const struct option_spec *spec = *table; !is_end(spec); spec++)
			if (spec->name &&
			    (letter ? spec->letter == letter : str_is(name, spec->name)))
				return spec;
	return NULL;
}

/* @text is the argument that came joined to the option, or NULL. */
static struct error *apply(struct parser *p, const struct option_spec *spec, const char *text)
{
	if (text && !spec->argument)
		return error_new("--%s takes no argument", spec->name);
	if (!text && spec->argument) {
		if (!*p->next)
			return error_new("--%s needs its %s", spec->name, spec->argument);
		text = *p->next++;
	}
	return error_at(spec->set(spec, text), "--%s", spec->name);
}

static struct error *parse_long(struct parser *p, const char *word)
{
	struct str name = { word, strcspn(word, "=") };
	const struct option_spec *spec = find(p, 0, name);

	if (!spec)
		return error_new("unknown option --%.*s", STR_ARG(name));
	return apply(p, spec, word[name.len] ? word + name.len + 1 : NULL);
}

static struct error *parse_letters(struct parser *p, const char *letters)
{
	for (; *letters; letters++) {
		const struct option_spec *spec = find(p, *letters, STR(""));

		if (!spec)
			return error_new("unknown option -%c", *letters);
		if (spec->argument)
			return apply(p, spec, letters[1] ? letters + 1 : NULL);
		TRY(apply(p, spec, NULL));
	}
	return NULL;
}

struct error *options_parse(const struct option_spec *const *tables, char **args,
			    bool options_first)
{
	struct parser p = { tables, args };
	bool ended = false;

	while (*p.next) {
		char *word = *p.next++;

		if (ended || word[0] != '-' || !word[1]) {
			*args++ = word;
			ended |= options_first;
		} else if (!strcmp(word, "--")) {
			ended = true;
		} else {
			TRY(word[1] == '-' ? parse_long(&p, word + 2) :
					     parse_letters(&p, word + 1));
		}
	}
	*args = NULL;
	return NULL;
}

static void describe(const struct option_spec *spec, struct buf *out)
{
	size_t start = out->len;

	if (spec->letter)
		buf_printf(out, "  -%c, --%s", spec->letter, spec->name);
	else
		buf_printf(out, "      --%s", spec->name);
	if (spec->argument)
		buf_printf(out, " %s", spec->argument);
	if (out->len - start + 2 > HELP_COLUMN) {
		buf_putc(out, '\n');
		start = out->len;
	}
	buf_repeat(out, ' ', HELP_COLUMN - (out->len - start));
	buf_printf(out, "%s\n", spec->help);
}

void options_help(const struct option_spec *table, struct buf *out)
{
	for (const struct option_spec *spec = table; !is_end(spec); spec++) {
		if (!spec->name)
			buf_printf(out, "\n%s:\n", spec->help);
		else if (spec->help)
			describe(spec, out);
	}
}
