#include "model/selection.h"

struct error *option_where(const struct option_spec *spec, const char *text)
{
	struct selection *s = spec->target;
	const char *equals = strchr(text, '=');
	struct condition c;

	if (!equals || equals == text)
		return error_new("'%s' is not KEY=VALUE", text);
	c = (struct condition){ str_span(text, equals), str_from(equals + 1) };
	return vec_push(&s->where, c) ? NULL : error_nomem();
}

static void pattern_release(struct pattern *p)
{
	if (p->text)
		regfree(&p->regex);
	p->text = NULL;
}

struct error *option_pattern(const struct option_spec *spec, const char *text)
{
	struct pattern *p = spec->target;
	char why[128];
	int code;

	if (p->text)
		return error_new("given twice; join the patterns with '|'");
	code = regcomp(&p->regex, text, REG_EXTENDED | REG_NOSUB);
	if (!code) {
		p->text = text;
		return NULL;
	}
	regerror(code, &p->regex, why, sizeof(why));
	return error_new("'%s' is not a regular expression: %s", text, why);
}

bool pattern_matches(const struct pattern *p, const char *name)
{
	return p->text && !regexec(&p->regex, name, 0, NULL, 0);
}

static bool is_key_of(enum record_type type, struct str key)
{
	return schema_field(type, key) != F_NONE;
}

/* Asking for comm=cc1 narrows the samples, and leaves the wall time alone. */
static bool concerns(struct str key, const struct record *rec)
{
	if (rec->type == REC_RUN)
		return str_starts(key, "config.") || is_key_of(REC_RUN, key);
	if (rec->type == REC_SAMPLE || is_key_of(rec->type, key))
		return true;
	return !is_key_of(REC_SAMPLE, key) && !str_starts(key, "arg.");
}

static bool meets_any(const struct selection *s, struct str key, const struct record *run,
		      const struct record *rec)
{
	vec_for_each(c, &s->where)
		if (str_eq(c->key, key) &&
		    (record_matches(rec, key, c->value) || record_matches(run, key, c->value)))
			return true;
	return false;
}

bool selection_admits(const struct selection *s, const struct record *run, const struct record *rec)
{
	vec_for_each(c, &s->where)
		if (!meets_any(s, c->key, run, rec) && concerns(c->key, rec))
			return false;
	return true;
}

void selection_release(struct selection *s)
{
	vec_release(&s->where);
	pattern_release(&s->focus);
	pattern_release(&s->ignore);
}
