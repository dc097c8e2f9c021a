/*
 * A report of tables and prose, written once and spelt as text, TSV, JSON,
 * Markdown or HTML. All text is escaped here, so pass it raw.
 *
 *	static const struct column columns[] = {
 *		{ "name", "Test" }, { "passed", "Passed", .right = true }, { 0 }
 *	};
 *
 *	sheet_open(&s, out, format, colour);
 *	sheet_heading(&s, "%zu runs", count);
 *	sheet_table(&s, "runs", columns);
 *	sheet_text(&s, name);			a cell for each column, row after row
 *	sheet_count(&s, passed);
 *	err = sheet_close(&s);
 *
 * People get everything. JSON is one object of the facts and the tables, each
 * an array of objects. TSV is the first table alone.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"
#include "table/format.h"

/* As a limit on the rows of a table. */
#define ALL_ROWS SIZE_MAX

enum { COLUMNS_MAX = 32 };

/* A list of them ends in one with neither key nor title. */
struct column {
	const char *key;   /* for programs; NULL hides the column from them */
	const char *title; /* for people; likewise */
	bool right;	   /* aligned as numbers are */
};

enum tone { TONE_PLAIN, TONE_BAD, TONE_GOOD, TONE_DOUBTFUL, TONE_FAINT, TONE_STRONG };

struct sheet {
	struct buf *out;
	enum format format;
	bool colour;
	size_t width; /* of the terminal, if the caller sets it */

	/* Private. */
	struct column columns[COLUMNS_MAX + 1]; /* of the open table; else the list is empty */
	size_t column, rows, tables;
	bool begun, in_prose, in_header, is_name, failed;
	enum tone tone;
	struct buf scratch, held; /* text is held back until the widths are known */
	VEC(struct held_cell) cells;
};

void sheet_open(struct sheet *s, struct buf *out, enum format format, bool colour);

/* Ends the report and releases @s. */
struct error *sheet_close(struct sheet *s);

static inline bool sheet_is_for_people(const struct sheet *s)
{
	return format_is_for_people(s->format);
}

/* For people alone. Each ends the open table. */
PRINTF(2, 3) void sheet_heading(struct sheet *s, const char *fmt, ...);
PRINTF(2, 3) void sheet_line(struct sheet *s, const char *fmt, ...);

/* Keeps the next line apart from the last. */
static inline void sheet_paragraph(struct sheet *s)
{
	s->in_prose = false;
}

/* Members of the JSON object, and nothing in the other formats. */
void sheet_fact(struct sheet *s, const char *key, struct str value);
void sheet_fact_count(struct sheet *s, const char *key, uint64_t value);
void sheet_fact_percent(struct sheet *s, const char *key, double percent); /* null unless finite */

/* Starts a table, which JSON calls @key. It copies @columns, but not their strings. */
void sheet_table(struct sheet *s, const char *key, const struct column *columns);

/* Ends the open table, if any. Whatever comes next does that too. */
void sheet_end_table(struct sheet *s);

/* A list for people, and the table "remarks" for programs. */
void sheet_remarks(struct sheet *s, const strvec *remarks);

/* Colours the next cell or line on a terminal. */
static inline void sheet_tone(struct sheet *s, enum tone tone)
{
	s->tone = tone;
}

/* Cells. */
void sheet_text(struct sheet *s, struct str text);
void sheet_name(struct sheet *s, struct str name); /* a terminal may get it shortened */
PRINTF(2, 3) void sheet_printf(struct sheet *s, const char *fmt, ...);
void sheet_count(struct sheet *s, uint64_t value);
void sheet_flag(struct sheet *s, bool value);
void sheet_none(struct sheet *s); /* "-", or null in JSON */

/* Programs get @value, and people the formatted text. What is not finite is sheet_none(). */
PRINTF(3, 4) void sheet_real(struct sheet *s, double value, const char *fmt, ...);

/* To two decimals, with a "%" for people. */
void sheet_percent(struct sheet *s, double percent);
