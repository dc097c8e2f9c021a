/* The text encoding: a record is its type, then tab-separated key=value fields, on one line. */
#pragma once

#include "stream/input.h"
#include "stream/record.h"

/* Appends @rec and its newline. */
struct error *text_encode(struct buf *out, const struct record *rec);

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
