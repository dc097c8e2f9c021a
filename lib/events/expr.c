#include "events/expr.h"

#include <ctype.h>
#include <math.h>

#include "base/number.h"

/* After the first error, everything reads as the end. */
struct expr_parser {
	const char *start, *at;
	struct arena *arena;
	unsigned depth;
	struct error *err;
};

static const struct {
	char sign;
	unsigned binding; /* the higher, the tighter */
	enum expr_op op;
} operators[] = {
	{ '|', 1, EXPR_OR },	   { '^', 2, EXPR_XOR },      { '&', 3, EXPR_AND },
	{ '<', 4, EXPR_LESS },	   { '>', 4, EXPR_GREATER },  { '+', 5, EXPR_ADD },
	{ '-', 5, EXPR_SUBTRACT }, { '*', 6, EXPR_MULTIPLY }, { '/', 6, EXPR_DIVIDE },
	{ '%', 6, EXPR_MODULO },
};

static const struct {
	const char *name;
	enum expr_op op;
} functions[] = {
	{ "min", EXPR_MIN },
	{ "max", EXPR_MAX_OF },
	{ "d_ratio", EXPR_RATIO },
	{ "has_event", EXPR_HAS_EVENT },
	{ "source_count", EXPR_SOURCE_COUNT },
	{ "strcmp_cpuid_str", EXPR_IS_CPU },
};

static const struct expr zero = { .op = EXPR_NUMBER };

static const struct expr *stop(struct expr_parser *p, struct error *err)
{
	p->err = error_worst(p->err, err);
	p->start = p->at = "";
	return &zero;
}

static const struct expr *fail(struct expr_parser *p, const char *why)
{
	return stop(p, error_new("column %td of its formula: %s", p->at - p->start + 1, why));
}

static const struct expr *make(struct expr_parser *p, struct expr node)
{
	return arena_copy(p->arena, &node, sizeof(node)) ?: stop(p, error_nomem());
}

static char peek(struct expr_parser *p)
{
	while (isspace((unsigned char)*p->at))
		p->at++;
	return *p->at;
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_.:@?\\", c));
}

static bool eat(struct expr_parser *p, const char *token)
{
	size_t len = strlen(token);

	if (!peek(p) || strncmp(p->at, token, len) ||
	    (is_in_name(*token) && is_in_name(p->at[len])))
		return false;
	p->at += len;
	return true;
}

static void expect(struct expr_parser *p, const char *token, const char *complaint)
{
	if (!eat(p, token))
		fail(p, complaint);
}

/* @ stands for the slashes around terms, and a backslash makes any sign part of the name. */
static const char *take_name(struct expr_parser *p)
{
	const char *end;
	bool in_terms = false;
	char *name, *to;

	peek(p);
	for (end = p->at; is_in_name(*end) || (in_terms && *end == '='); end++) {
		in_terms ^= *end == '@';
		end += *end == '\\' && end[1];
	}
	name = to = arena_calloc(p->arena, (size_t)(end - p->at) + 1, 1);
	if (!name || end == p->at) {
		name ? fail(p, "expected a number, a name or '('") : stop(p, error_nomem());
		return "";
	}
	for (; p->at < end; p->at++) {
		p->at += *p->at == '\\' && p->at[1];
		*to++ = (char)(*p->at == '@' ? '/' : *p->at);
	}
	return name;
}

static const struct expr *take_number(struct expr_parser *p)
{
	struct str text = { p->at, strspn(p->at, "0123456789.") };
	struct expr node = { .op = EXPR_NUMBER };

	if (tolower((unsigned char)text.ptr[text.len]) == 'e') {
		text.len += 1U + (text.ptr[text.len + 1] == '-' || text.ptr[text.len + 1] == '+');
		text.len += strspn(text.ptr + text.len, "0123456789");
	}
	if (is_in_name(text.ptr[text.len]) || !parse_real(text, &node.number))
		return fail(p, "not a number");
	p->at += text.len;
	return make(p, node);
}

static const struct expr *take_choice(struct expr_parser *p);

static const struct expr *take_call(struct expr_parser *p, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		struct expr node = { .op = functions[i].op };

		if (strcmp(name, functions[i].name))
			continue;
		if (node.op < EXPR_IF) {
			node.name = take_name(p);
		} else {
			node.args[0] = take_choice(p);
			expect(p, ",", "expected ','");
			node.args[1] = take_choice(p);
		}
		expect(p, ")", "expected ')'");
		return make(p, node);
	}
	return fail(p, "no such function");
}

static const struct expr *take_operand(struct expr_parser *p)
{
	const struct expr *node;
	const char *name;

	if (++p->depth > EXPR_DEPTH_MAX) {
		node = fail(p, "nested deeper than the limit");
	} else if (eat(p, "-")) {
		node = make(p, (struct expr){ EXPR_SUBTRACT, .args = { &zero, take_operand(p) } });
	} else if (eat(p, "(")) {
		node = take_choice(p);
		expect(p, ")", "expected ')'");
	} else if (eat(p, "#")) {
		node = make(p, (struct expr){ EXPR_LITERAL, .name = take_name(p) });
	} else if (isdigit((unsigned char)peek(p)) || peek(p) == '.') {
		node = take_number(p);
	} else {
		name = take_name(p);
		node = eat(p, "(") ? take_call(p, name) :
				     make(p, (struct expr){ EXPR_NAME, .name = name });
	}
	p->depth--;
	return node;
}

/* Takes operators for as long as they bind more tightly than @binding. */
static const struct expr *take_terms(struct expr_parser *p, unsigned binding)
{
	const struct expr *left = take_operand(p);

	for (size_t i = 0; i < ARRAY_SIZE(operators);) {
		if (operators[i].sign != peek(p) || operators[i].binding <= binding) {
			i++;
			continue;
		}
		p->at++;
		left = make(p,
			    (struct expr){ operators[i].op,
					   .args = { left, take_terms(p, operators[i].binding) } });
		i = 0;
	}
	return left;
}

static const struct expr *take_choice(struct expr_parser *p)
{
	struct expr node = { EXPR_IF, .args[1] = take_terms(p, 0) };

	if (!eat(p, "if"))
		return node.args[1];
	node.args[0] = take_terms(p, 0);
	expect(p, "else", "expected 'else'");
	p->depth++;
	node.args[2] = take_choice(p);
	p->depth--;
	return make(p, node);
}

struct error *expr_parse(const char *text, struct arena *arena, const struct expr **out)
{
	struct expr_parser p = { text, text, arena, 0, NULL };

	if (strlen(text) > EXPR_MAX)
		return error_new("its formula is longer than the limit of %d bytes", EXPR_MAX);
	*out = take_choice(&p);
	if (peek(&p))
		fail(&p, "expected an operator");
	return p.err;
}

double expr_apply(enum expr_op op, const double args[3])
{
	double a = args[0], b = args[1];

	if (op == EXPR_IF && !isnan(a))
		return a != 0 ? b : args[2];
	if (isnan(a) || isnan(b))
		return NAN;
	switch (op) {
	case EXPR_OR:
		return a != 0 || b != 0;
	case EXPR_XOR:
		return (a != 0) != (b != 0);
	case EXPR_AND:
		return a != 0 && b != 0;
	case EXPR_LESS:
		return a < b;
	case EXPR_GREATER:
		return a > b;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_MODULO:
		return fmod(trunc(a), trunc(b));
	case EXPR_MIN:
		return fmin(a, b);
	case EXPR_MAX_OF:
		return fmax(a, b);
	default:
		return b != 0 ? a / b : op == EXPR_RATIO ? 0 : NAN;
	}
}
