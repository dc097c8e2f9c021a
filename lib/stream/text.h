/* The text encoding: a record is its type, then tab-separated key=value fields, on one line. */
#pragma once

#include "stream/input.h"
#include "stream/record.h"

/* Most records start with these fields: time, cpu, pid and tid. */
enum { MOMENT_FIELDS = F_TID + 1, MOMENT_MASK = (1 << MOMENT_FIELDS) - 1 };

/* The last that were seen, since in a trace they seldom change. */
struct text_moment {
	uint64_t present, values[MOMENT_FIELDS];
	size_t len;
	char text[128]; /* with a tab before each */
};

/* Those of a type's many fields that a record has, after its moment. */
struct text_layout {
	const struct record_info *info;
	struct field_set present;
	uint8_t count, fields[F_NONE];
};

/* What one line leaves to speed up the next. All zeroes at first. */
struct text_memory {
	struct text_moment moment;
	struct text_layout layouts[2]; /* for writing: with and without a kernel stack, say */
	uint8_t skips[F_NONE + 1];     /* for reading: the last gap after so many fields */
};

static inline bool starts_with_moment(const struct record_info *info)
{
	static const uint8_t moment[MOMENT_FIELDS] = { F_TIME, F_CPU, F_PID, F_TID };

	return info->nfields >= MOMENT_FIELDS && !memcmp(info->fields, moment, sizeof(moment));
}

/* Appends @rec and its newline. */
struct error *text_encode_after(struct text_memory *last, struct buf *out,
				const struct record *rec);

static inline struct error *text_encode(struct buf *out, const struct record *rec)
{
	return text_encode_after(&(struct text_memory){ 0 }, out, rec);
}

void text_put_value(struct buf *out, enum field_kind kind, const union value *value);
void text_put_extra(struct buf *out, const struct extra *extra);

/* Appends the value of the field called @key, in the schema or not. False if @rec lacks it. */
bool text_put_field(struct buf *out, const struct record *rec, struct str key);

/*
 * Parses a line without its newline, in place: @rec points into it and into
 * @scratch. It writes the byte after the line, and reads up to INPUT_SLACK of them.
 */
struct error *text_decode(struct text_memory *last, char *line, size_t len, struct arena *scratch,
			  struct record *rec);

/* Gives @rec the field @key, from its text. The record points into @scratch and @key. */
struct error *text_set_field(struct record *rec, struct str key, struct str text,
			     struct arena *scratch);
