/*
 * The definitions of one CPU, sorted by name, in a form that is used where it lies: in a
 * mapped file, or in the executable. Numbers are little-endian.
 *
 *	header	"pevents\0"; u32 version; u32 count; u64 hash of all that follows
 *	entries	u32 offset among the strings for each string of a definition; u32 deprecated
 *	strings	each ends in NUL
 */
#pragma once

#include "base/buf.h"
#include "base/strmap.h"
#include "events/definition.h"

/* Raise it too when a table would give other definitions than before. */
enum { INDEX_VERSION = 2 };

/* It borrows its bytes. All zeroes is an empty one. */
struct index {
	size_t count;
	struct str entries, strings;
};

/* False if @bytes are damaged or of another version. */
bool index_open(struct str bytes, struct index *out);

void index_get(const struct index *index, size_t at, struct definition *out);

/* Visits each event, or each metric, called @name in any letter case; or all, if it is NULL. */
struct error *index_visit(const struct index *index, const char *name, definition_visitor *visit,
			  void *ctx);
struct error *index_visit_metrics(const struct index *index, const char *name,
				  definition_visitor *visit, void *ctx);

/* All zeroes is an empty one. */
struct index_builder {
	VEC(struct index_draft) drafts;
	struct strmap strings;
	struct buf text;
};

/* A definition_visitor for a builder. Of those of one kind, name and PMU, the first holds. */
struct error *index_add(void *builder, const struct definition *def);

/* Appends the index to @out. */
struct error *index_write(struct index_builder *b, struct buf *out);

void index_builder_release(struct index_builder *b);

/* Appends @value in @size bytes, as cursor_uint() reads it. */
void index_put_uint(struct buf *out, uint64_t value, size_t size);
