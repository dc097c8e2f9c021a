#include "events/syntax.h"

#include <ctype.h>

#include "events/breakpoint.h"
#include "events/event.h"

/* Takes all before the first of @stops that is not in quotes. */
static struct str take_until(struct str *rest, const char *stops)
{
	struct str taken = { rest->ptr, 0 };
	bool quoted = false;

	for (; taken.len < rest->len; taken.len++) {
		char c = rest->ptr[taken.len];

		quoted ^= c == '\'';
		if (!quoted && c && strchr(stops, c))
			break;
	}
	*rest = str_skip(*rest, taken.len);
	return taken;
}

static bool eat_sign(struct str *rest, const char *sign)
{
	*rest = str_trim(*rest);
	return str_eat(rest, sign);
}

static struct str take_head(struct str *rest)
{
	struct str head = take_until(rest, "/,{}");

	/* The slash before a breakpoint's length opens no terms. */
	if (str_starts(head, BREAKPOINT_PREFIX) && rest->len > 1 && rest->ptr[0] == '/' &&
	    isdigit((unsigned char)rest->ptr[1])) {
		*rest = str_skip(*rest, 1);
		head.len += 1 + take_until(rest, "/,{}").len;
	}
	return str_trim(head);
}

static struct str take_modifiers(struct str *rest)
{
	eat_sign(rest, ":");
	return str_trim(take_until(rest, ",{}"));
}

/* Tracepoints and some vendor names have colons too, so only modifier letters are split off. */
static void split_modifiers(struct spec *spec)
{
	const char *colon = memrchr(spec->head.ptr, ':', spec->head.len);
	const char *end = spec->head.ptr + spec->head.len;

	if (colon && event_is_modifiers(str_span(colon + 1, end))) {
		spec->modifiers = str_span(colon + 1, end);
		spec->head = str_span(spec->head.ptr, colon);
	}
	spec->body = spec->head;
}

static struct error *take_spec(struct str *rest, struct spec *spec)
{
	*rest = str_trim(*rest);
	*spec = (struct spec){ .head = take_head(rest), .modifiers = STR("") };
	if (str_eat(rest, "/")) {
		spec->terms = take_until(rest, "/");
		if (!str_eat(rest, "/"))
			return error_new("the terms lack their closing '/'");
		spec->body = str_span(spec->head.ptr, rest->ptr);
		spec->modifiers = take_modifiers(rest);
	} else {
		split_modifiers(spec);
	}
	if (!spec->head.len)
		return error_new(str_starts(*rest, "{") ? "groups do not nest" :
							  "an event's name is missing");
	if (spec->body.len + spec->modifiers.len > SPEC_MAX)
		return error_new("an event is longer than the limit of %d bytes", SPEC_MAX);
	return NULL;
}

struct error *syntax_clause(struct str *rest, struct clause *out)
{
	struct str after_label = *rest;

	/* perf lets a group have a name, which nothing uses. */
	take_until(&after_label, "/,{}:");
	out->is_group = str_eat(&after_label, "{");
	if (out->is_group)
		*rest = after_label;
	out->members.len = 0;
	out->modifiers = STR("");
	do {
		struct spec *spec = vec_add(&out->members);

		if (!spec)
			return error_nomem();
		TRY(take_spec(rest, spec));
	} while (out->is_group && eat_sign(rest, ","));

	if (out->is_group) {
		if (!eat_sign(rest, "}"))
			return error_new("the group lacks its closing '}'");
		out->modifiers = take_modifiers(rest);
	}
	if (eat_sign(rest, ","))
		return rest->len ? NULL : error_new("an event is missing after the last comma");
	return rest->len ? error_new("unexpected '%c'", *rest->ptr) : NULL;
}

bool syntax_term(struct str *rest, struct term *out)
{
	struct str text;

	if (!str_trim(*rest).len)
		return false;
	text = take_until(rest, ",");
	str_eat(rest, ",");
	*out = (struct term){ .key = str_trim(take_until(&text, "=")) };
	if (str_eat(&text, "=")) {
		text = str_trim(text);
		if (text.len > 1 && str_ends(text, "'") && str_eat(&text, "'"))
			text.len--;
		out->value = text;
	}
	return true;
}
