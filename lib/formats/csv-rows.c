#include "formats/csv-rows.h"

#include "base/escape.h"
#include "base/utf8.h"

enum { TITLES_MAX = 8, TYPED_MAX = 4096 };

/* The first to stand outside quotes in the header. */
static char find_separator(struct str text)
{
	bool quoted = false;

	for (size_t i = 0; i < text.len && (quoted || text.ptr[i] != '\n'); i++) {
		quoted ^= text.ptr[i] == '"';
		if (!quoted && text.ptr[i] && strchr(",\t;", text.ptr[i]))
			return text.ptr[i];
	}
	return ',';
}

/* Moves a cell from @rest, and returns what ended it: 0 if a quote is still open. */
static char take_cell(struct str *rest, char separator, struct str *cell)
{
	bool may_quote = str_starts(str_trim(*rest), "\""), quoted = false;
	size_t len = 0;
	char end = '\n';

	for (;
	     len < rest->len && (quoted || (rest->ptr[len] != separator && rest->ptr[len] != '\n'));
	     len++)
		quoted ^= may_quote && rest->ptr[len] == '"';
	*cell = str_trim((struct str){ rest->ptr, len });
	if (len < rest->len)
		end = rest->ptr[len++];
	*rest = str_skip(*rest, len);
	if (quoted)
		return '\0';
	return end;
}

/* With @in_place, a doubled quote becomes one. */
static struct str unquote(struct str cell, bool in_place)
{
	size_t len = 0;

	if (cell.len < 2 || !str_starts(cell, "\"") || !str_ends(cell, "\""))
		return cell;
	cell = (struct str){ cell.ptr + 1, cell.len - 2 };
	for (size_t i = 0; in_place && i < cell.len; i += cell.ptr[i] == '"' ? 2 : 1)
		((char *)cell.ptr)[len++] = cell.ptr[i];
	return str_trim((struct str){ cell.ptr, in_place ? len : cell.len });
}

/* People type tables, and the same word has to pair however it was typed. */
static struct str normalize(struct str cell)
{
	if (plain_prefix(cell, '\0') < cell.len && cell.len <= TYPED_MAX)
		cell.len = utf8_normalize((char *)cell.ptr, cell.len);
	return str_trim(cell);
}

static struct error *take_row(struct str *rest, char separator, bool in_place, struct csv_row *row)
{
	size_t count = 0;
	char end = separator;

	for (row->len = 0; end == separator; count++) {
		if (count == CSV_COLUMNS_MAX)
			return error_new("more columns than the limit of %d", CSV_COLUMNS_MAX);
		end = take_cell(rest, separator, &row->cells[count]);
		row->cells[count] = unquote(row->cells[count], in_place);
		if (in_place)
			row->cells[count] = normalize(row->cells[count]);
		if (row->cells[count].len)
			row->len = count + 1;
	}
	return end ? NULL : error_new("a quote is not closed");
}

static bool peek_row(struct str line, char separator, struct csv_row *header)
{
	struct error *err = take_row(&line, separator, false, header);

	error_free(err);
	return !err && header->len > 1;
}

bool csv_peek_header(struct str line, struct csv_row *header)
{
	return peek_row(line, find_separator(line), header);
}

/* Moves @text to its header, and returns the separator; 0 if it has none. */
static char find_header(struct str *text, struct csv_row *header)
{
	struct str rest = *text, line;
	char stated = '\0';

	for (size_t titles = 0; titles <= TITLES_MAX && str_line(&rest, &line); *text = rest) {
		struct str hint = line;
		char separator = stated;

		if (!separator)
			separator = find_separator(line);
		if (str_eat(&hint, "sep=") && hint.len == 1)
			stated = hint.ptr[0];
		else if (peek_row(line, separator, header))
			return separator;
		titles += str_trim(line).len > 0;
	}
	return '\0';
}

bool csv_peek_below_title(struct str text, struct csv_row *header, struct csv_row *first)
{
	char separator = find_header(&text, header);
	struct str line;

	return separator && str_line(&text, &line) && str_line(&text, &line) &&
	       peek_row(line, separator, first) && first->len <= header->len;
}

struct error *csv_read(struct result_file *file,
		       struct error *(*on_row)(void *ctx, const struct csv_row *header,
					       const struct csv_row *row),
		       void *ctx)
{
	struct csv_row header = { .len = 0 }, row;
	struct str text, rest;
	char separator;

	TRY(result_slurp(file, &text));
	rest = text;
	separator = find_header(&text, &row);
	for (file->line = 1 + str_count(str_span(rest.ptr, text.ptr), '\n'); text.len;
	     file->line += str_count(str_span(text.ptr, rest.ptr), '\n'), text = rest) {
		rest = text;
		TRY(result_locate(file, file->line, take_row(&rest, separator, true, &row)));
		if (!header.len) {
			header = row;
		} else if (row.len > header.len) {
			return result_locate(file, file->line,
					     error_new("the row has %zu cells, and the header %zu",
						       row.len, header.len));
		} else if (row.len > 1 || (row.len && !str_is(row.cells[0], "```"))) {
			while (row.len < header.len)
				row.cells[row.len++] = STR("");
			TRY(result_locate(file, file->line, on_row(ctx, &header, &row)));
		}
	}
	return NULL;
}

bool csv_is_total(const struct result_file *file, struct str label, bool *has_parts)
{
	label.len -= str_ends(label, ":");
	if (!str_is_among(label, "total totals subtotal") && !str_is_nocase(label, "grand total")) {
		*has_parts = true;
		return false;
	}
	if (*has_parts)
		diag_say(file->diag,
			 "%s: line %lu: the total is left out; rename it if it is a benchmark",
			 input_name(file->in), file->line);
	return *has_parts;
}

size_t csv_column(const struct csv_row *header, const char *names)
{
	size_t i = 0;

	while (i < header->len && !str_is_among(header->cells[i], names))
		i++;
	return i;
}
