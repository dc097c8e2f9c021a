/* Rows of cells, as in RFC 4180, between commas, tabs or semicolons. */
#pragma once

#include "formats/format.h"

enum { CSV_COLUMNS_MAX = 256 };

/* Cells are trimmed, and normalized as Unicode. Those that a short row lacks are empty. */
struct csv_row {
	struct str cells[CSV_COLUMNS_MAX];
	size_t len;
};

static inline struct str csv_cell(const struct csv_row *row, size_t column)
{
	return column < row->len ? row->cells[column] : STR("");
}

/* Splits the header that is @line, for a probe. False if it has a single cell, or too many. */
bool csv_peek_header(struct str line, struct csv_row *header);

/* Likewise, with the row after it. Lines of a single cell, and Excel's "sep=;", may come before. */
bool csv_peek_below_title(struct str text, struct csv_row *header, struct csv_row *first);

/* Calls @on_row for each below the @header. Blank ones are left out. */
struct error *csv_read(struct result_file *file,
		       struct error *(*on_row)(void *ctx, const struct csv_row *header,
					       const struct csv_row *row),
		       void *ctx);

/* Is the row with @label the sum of others? If so, it tells the user. *@has_parts starts false. */
bool csv_is_total(const struct result_file *file, struct str label, bool *has_parts);

/* The index of the first column called one of @names, in any letter case; else header->len. */
size_t csv_column(const struct csv_row *header, const char *names);
