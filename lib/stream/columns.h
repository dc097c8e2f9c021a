/* Chosen fields of records as tab-separated rows, spelt as the text encoding spells them. */
#pragma once

#include "base/vec.h"
#include "stream/output.h"
#include "stream/record.h"

/*
 * A record gives a row if it has one of the fields, and its type has all those
 * of them that the schema lists; if no type has, the first condition is enough.
 * An absent field is an empty column, and the field "record" is the type.
 */
struct columns {
	struct output *out;
	VEC(struct str) keys;
	bool suits[REC_UNKNOWN + 1];
};

/* @keys is a comma-separated list, and must outlive @c. Release @c whatever the outcome. */
struct error *columns_init(struct columns *c, const char *keys, struct output *out);
void columns_release(struct columns *c);
struct sink columns_sink(struct columns *c);

/* Passes on only the records whose type is in the comma-separated list `types`. */
struct type_filter {
	struct str types;
	struct sink next;
};

struct sink type_filter_sink(struct type_filter *filter);

/* Remarks on the names in these lists, or NULLs, that look mistyped. A later release may have them.
 */
void columns_check_names(const char *types, const char *keys, const struct diag *diag);
