/* Which symbols a user means by the name of a function. */
#pragma once

#include "base/buf.h"
#include "symbols/symtab.h"

enum symbol_match {
	MATCH_NONE,
	MATCH_NEAR, /* it would, with its namespace, class or package */
	MATCH_FULL, /* by its mangled or its plain name, as an overload, an instance or a clone */
};

/* Leaves in @name what reports call @symbol. */
enum symbol_match match_symbol(const struct symbol *symbol, struct str wanted, struct buf *name);

/* Has the compiler moved this out of a function, as the part that seldom runs? */
bool is_cold_part(const struct symbol *symbol);
