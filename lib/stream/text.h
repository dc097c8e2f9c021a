/* The text encoding: a record is its type, then tab-separated key=value fields, on one line. */
#pragma once

#include "stream/input.h"
#include "stream/record.h"

/* Most records start with these fields: time, cpu, pid and tid. */
enum { MOMENT_FIELDS = F_TID + 1 };

/*
 * The last that were written, since in a trace they seldom change. That saves a tenth to a sixth
 * of `pdecode --calls | pbuildid`. All zeroes at first.
 */
struct text_moment {
	uint64_t present, values[MOMENT_FIELDS];
	size_t len;
	char text[128]; /* with a tab before each */
};

/* Appends @rec and its newline. */
struct error *text_encode_after(struct text_moment *last, struct buf *out,
				const struct record *rec);

static inline struct error *text_encode(struct buf *out, const struct record *rec)
{
	return text_encode_after(&(struct text_moment){ 0 }, out, rec);
}

static inline struct error *too_many_addrs(void)
{
	return error_new("more addresses in one field than the limit of %d", ADDRS_MAX);
}

void text_put_value(struct buf *out, enum field_kind kind, const union value *value);
void text_put_extra(struct buf *out, const struct extra *extra);

/* Appends the value of the field called @key, in the schema or not. False if @rec lacks it. */
bool text_put_field(struct buf *out, const struct record *rec, struct str key);

/*
 * Parses a line without its newline, in place: @rec points into it and into
 * @scratch. It writes the byte after the line, and reads up to INPUT_SLACK of them.
 */
struct error *text_decode(char *line, size_t len, struct arena *scratch, struct record *rec);

/* Gives @rec the field @key, from its text. The record points into @scratch and @key. */
struct error *text_set_field(struct record *rec, struct str key, struct str text,
			     struct arena *scratch);
