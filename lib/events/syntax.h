/* The shape of what users type, before any name in it is looked up. All text is borrowed. */
#pragma once

#include "base/error.h"
#include "base/str.h"
#include "base/vec.h"

enum { SPEC_MAX = 4096 }; /* bytes in one event */

/* HEAD[/TERMS/][:][MODIFIERS] */
struct spec {
	struct str body; /* all but the modifiers */
	struct str head;
	struct str terms; /* ptr is NULL without slashes */
	struct str modifiers;
};

/* One event, or {MEMBER,...}[:MODIFIERS] */
struct clause {
	VEC(struct spec) members;
	bool is_group;
	struct str modifiers;
};

/* Moves the next clause and its comma from @rest to @out, whose vector the caller releases. */
struct error *syntax_clause(struct str *rest, struct clause *out);

/* KEY[=VALUE], where the value may stand in single quotes. */
struct term {
	struct str key;
	struct str value; /* ptr is NULL if there is none */
};

/* Moves the next term from @rest to @out. False at the end. */
bool syntax_term(struct str *rest, struct term *out);
