/* The syntax of a vendor's MetricExpr, such as "d_ratio(a, cpu@b\,cmask\=1@) if #smt_on else 0". */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { EXPR_MAX = 16384, EXPR_DEPTH_MAX = 200 }; /* in bytes, and in brackets or signs */

enum expr_op {
	EXPR_NUMBER,

	/* These have a name. */
	EXPR_NAME,    /* an event in the syntax of pevents(1), or another metric */
	EXPR_LITERAL, /* a fact about the machine, without its # */
	EXPR_HAS_EVENT,
	EXPR_SOURCE_COUNT,
	EXPR_IS_CPU,

	/* These have arguments. A negation is a subtraction from 0. */
	EXPR_IF, /* the condition, the value if it holds, and the other */
	EXPR_OR,
	EXPR_XOR,
	EXPR_AND,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_MODULO,
	EXPR_MIN,
	EXPR_MAX_OF,
	EXPR_RATIO, /* 0 for a divisor of 0 */
};

struct expr {
	enum expr_op op;
	double number;
	const char *name;
	const struct expr *args[3];
};

/* *@out is in @arena. An error gives the column. */
struct error *expr_parse(const char *text, struct arena *arena, const struct expr **out);

/* For an @op with arguments. NAN stands for no value: that of a division by 0, and all it meets. */
double expr_apply(enum expr_op op, const double args[3]);
