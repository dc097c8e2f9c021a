/*
 * Short names, with just enough added to tell apart the functions of one file that share one:
 *
 *	get(int)		an overload
 *	step (a.c)		a static function
 *	step (util.c)#2		the same in a second file of that name
 *	run::{{closure}}#2	a closure of Rust
 *
 * None of that depends on addresses, lines or samples, so it is the same in the next build.
 */
#pragma once

#include "base/buf.h"
#include "symbols/symtab.h"

/* The caller sets the table, which is sorted and complete, and zeroes the rest. */
struct namesakes {
	const struct symtab *symtab;

	uint32_t *buckets; /* each the number, from 1, of its first symbol */
	struct namesake_link *links;
	size_t nbuckets;
	struct buf own, other;
};

/* Appends the name of @symbol, which is in the table. */
struct error *namesakes_put_name(struct namesakes *n, const struct symbol *symbol, struct buf *out);

/* Which symbols go by a name: none, its own, or only those of other files. */
enum name_owner { SYMBOLS_NONE, SYMBOLS_OWN, SYMBOLS_FOREIGN };

/*
 * The same for a function that was inlined, and has or would have a symbol called @name. If it is
 * static, @file is the source that it was compiled in, and otherwise empty.
 */
struct error *namesakes_put_inlined(struct namesakes *n, const char *name, struct str file,
				    struct buf *out, enum name_owner *match);

/* Namesakes agree in their first identifiers, which takes far less than demangling to see. */
uint64_t stem_hash(struct str name);

bool same_signature(struct namesakes *n, struct str a, struct str b);

void namesakes_release(struct namesakes *n);
