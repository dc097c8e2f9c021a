#include "capture/series/variants.h"

#include "base/buf.h"
#include "stream/schema.h"

enum { SWEEPS_MAX = 16, VARIANTS_MAX = 10000 };

struct sweep {
	struct str key, values;
	struct str value; /* of the variant at hand */
	bool used;
};

struct expansion {
	struct sweep sweeps[SWEEPS_MAX];
	size_t count;
	struct arena *arena;
	struct buf text; /* its failure stands for that of the arena too */
};

static bool has_repeats(struct str values)
{
	struct str value, other;

	while (str_split(&values, ',', &value))
		for (struct str rest = values; str_split(&rest, ',', &other);)
			if (str_eq(value, other))
				return true;
	return false;
}

static struct error *add_sweep(struct expansion *e, const char *text)
{
	struct sweep sweep = { .values = str_from(text) };

	str_split(&sweep.values, '=', &sweep.key);
	if (!sweep.values.len || !schema_is_key(sweep.key))
		return error_new("--vary takes KEY=VALUE,... with a plain word as its key");
	if (has_repeats(sweep.values))
		return error_new("--vary %.*s has one value twice", STR_ARG(sweep.key));
	for (size_t i = 0; i < e->count; i++)
		if (str_eq(e->sweeps[i].key, sweep.key))
			return error_new("--vary %.*s is given twice", STR_ARG(sweep.key));
	if (e->count == SWEEPS_MAX)
		return error_new("--vary takes at most %d keys", SWEEPS_MAX);
	e->sweeps[e->count++] = sweep;
	return NULL;
}

static size_t value_count(const struct sweep *sweep)
{
	return str_count(sweep->values, ',') + 1;
}

/* The last key changes fastest. */
static void choose_values(struct expansion *e, size_t number)
{
	for (size_t i = e->count; i--;) {
		struct sweep *sweep = &e->sweeps[i];
		struct str rest = sweep->values;

		for (size_t skip = number % value_count(sweep) + 1; skip--;)
			str_split(&rest, ',', &sweep->value);
		number /= value_count(sweep);
	}
}

static const char *keep_text(struct expansion *e)
{
	const char *copy = arena_str(e->arena, buf_str(&e->text)).ptr;

	e->text.failed |= !copy;
	buf_clear(&e->text);
	return copy;
}

/* Other braces stay, as a shell's or awk's must. */
static struct sweep *take_key(struct expansion *e, struct str *text)
{
	struct str rest = *text, key;

	if (!str_eat(&rest, "{") || !str_split(&rest, '}', &key) || !rest.ptr)
		return NULL;
	for (size_t i = 0; i < e->count; i++) {
		if (str_eq(e->sweeps[i].key, key)) {
			*text = rest;
			return &e->sweeps[i];
		}
	}
	return NULL;
}

static const char *fill_in(struct expansion *e, const char *pattern)
{
	if (!pattern || !e->count)
		return pattern;
	for (struct str rest = str_from(pattern); rest.len;) {
		struct sweep *sweep = take_key(e, &rest);

		if (sweep) {
			sweep->used = true;
			buf_put_str(&e->text, sweep->value);
		} else {
			buf_putc(&e->text, rest.ptr[0]);
			rest = str_skip(rest, 1);
		}
	}
	return keep_text(e);
}

static const char *const *fill_in_words(struct expansion *e, const char *const *words)
{
	const char **filled;
	size_t count = 0;

	if (!words)
		return NULL;
	while (words[count])
		count++;
	filled = arena_calloc(e->arena, count + 1, sizeof(*filled));
	e->text.failed |= !filled;
	for (size_t i = 0; filled && i < count; i++)
		filled[i] = fill_in(e, words[i]);
	return filled;
}

static struct error *add_variant(struct variants *v, struct expansion *e,
				 const struct capture_options *opts)
{
	const char *const shell[] = { "/bin/sh", "-c", opts->prepare, NULL };
	struct variant *variant = vec_add(&v->all);

	if (!variant)
		return error_nomem();
	choose_values(e, v->all.len - 1);
	variant->target = fill_in_words(e, opts->command);
	variant->base = fill_in_words(e, opts->base);
	variant->prepare = fill_in_words(e, opts->prepare ? shell : NULL);
	variant->results = fill_in(e, opts->results);
	for (size_t i = 0; i < e->count; i++) {
		buf_printf(&e->text, "%.*s=%.*s", STR_ARG(e->sweeps[i].key),
			   STR_ARG(e->sweeps[i].value));
		if (!vec_push(&variant->settings, keep_text(e)))
			return error_nomem();
	}
	return buf_error(&e->text);
}

static struct error *expand(struct variants *v, struct expansion *e,
			    const struct capture_options *opts)
{
	size_t total = 1;

	vec_for_each(text, &opts->sweeps) {
		TRY(add_sweep(e, *text));
		total *= value_count(&e->sweeps[e->count - 1]);
		if (total > VARIANTS_MAX)
			return error_new("--vary makes more than %d combinations", VARIANTS_MAX);
	}
	while (v->all.len < total)
		TRY(add_variant(v, e, opts));
	for (size_t i = 0; i < e->count; i++)
		if (!e->sweeps[i].used)
			return error_new("--vary changes nothing; write {%.*s} in the command",
					 STR_ARG(e->sweeps[i].key));
	return NULL;
}

struct error *variants_expand(struct variants *v, const struct capture_options *opts)
{
	struct expansion e = { .arena = &v->arena };
	struct error *err = expand(v, &e, opts);

	buf_release(&e.text);
	return err;
}

void variants_release(struct variants *v)
{
	vec_for_each(variant, &v->all)
		vec_release(&variant->settings);
	vec_release(&v->all);
	arena_release(&v->arena);
}
