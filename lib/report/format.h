/* What an output format can do. Each is a file that defines one, and a row of formats.c. */
#pragma once

#include "stream/output.h"
#include "table/sheet.h"

struct comparison;
struct history_changes;
struct report;
struct report_format;

/* Where something is written, and how. */
struct destination {
	const struct report_format *format;
	struct output *out;
	const char *path; /* NULL for standard output */
	uint64_t limit;	  /* of a table's rows: 0 is all, and LIMIT_UNSET the usual number */
	bool tree;	  /* show a call tree in place of a list of functions */
	bool reverse;	  /* and start it from the leaves */
	bool quiet;
};

#define LIMIT_UNSET UINT64_MAX

struct report_format {
	const char *name;
	const char *suffixes; /* with spaces between; NULL for those of its sheet */
	bool is_sheet;	      /* it shows tables, */
	enum format sheet;    /* in this form */
	bool is_binary;
	bool draws_tree;     /* a comparison must build the call tree */
	bool counts_samples; /* by custom, not their periods */
	bool shows_all;	     /* every event, and more than samples */

	/* Optional: sets the report's `listener`, which sees the records; and frees that. */
	struct error *(*listen)(struct report *r);
	void (*free_listener)(void *ctx);

	/* NULL where it cannot. */
	struct error *(*write_report)(const struct report *r);
	struct error *(*write_comparison)(const struct destination *to, const struct comparison *c);
	struct error *(*write_history)(const struct destination *to,
				       const struct history_changes *c);
};

static inline void destination_sheet(const struct destination *to, struct sheet *s)
{
	sheet_open(s, output_buf(to->out), to->format->sheet, output_wants_colour(to->out));
	s->width = output_columns(to->out);
}

/* The limit of a table's rows. Unless there is one, people get the @usual and programs all. */
static inline size_t destination_rows(const struct destination *to, size_t usual)
{
	if (to->limit != LIMIT_UNSET)
		return to->limit ? to->limit : ALL_ROWS;
	return format_is_for_people(to->format->sheet) ? usual : ALL_ROWS;
}
