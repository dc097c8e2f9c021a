#include "table/sheet.h"

#include <math.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/utf8.h"
#include "table/wrap.h"

enum {
	JSON_VERSION = 1,
	GUTTER = 2,
	NAME_LEAST = 24,
	INDENT = 2,
	SPREAD_MAX = 72, /* a name that much longer than the shortest pushes only its own row */
};

struct held_cell {
	size_t start, len, width;
	enum tone tone;
	bool is_name;
};

void sheet_open(struct sheet *s, struct buf *out, enum format format, bool colour)
{
	*s = (struct sheet){ .out = out, .format = format, .colour = colour };
	if (format == FORMAT_JSON)
		buf_printf(out, "{\n \"version\": %d", JSON_VERSION);
}

static bool is_last(const struct column *c)
{
	return !c->key && !c->title;
}

static bool is_shown(const struct sheet *s, const struct column *c)
{
	if (s->format == FORMAT_TSV && s->tables > 1)
		return false;
	return sheet_is_for_people(s) ? c->title : c->key;
}

PRINTF(2, 0) static struct str format_text(struct sheet *s, const char *fmt, va_list args)
{
	va_list again;
	char *at;
	int len;

	va_copy(again, args);
	len = vsnprintf(NULL, 0, fmt, again);
	va_end(again);
	buf_clear(&s->scratch);
	at = len < 0 ? NULL : buf_reserve(&s->scratch, (size_t)len + 1);
	if (at)
		buf_advance_to(&s->scratch, at + vsnprintf(at, (size_t)len + 1, fmt, args));
	return buf_str(&s->scratch);
}

static void start_tone(struct sheet *s, enum tone tone)
{
	static const char *const codes[] = {
		[TONE_BAD] = "\033[31m",  [TONE_GOOD] = "\033[32m",  [TONE_DOUBTFUL] = "\033[33m",
		[TONE_FAINT] = "\033[2m", [TONE_STRONG] = "\033[1m",
	};

	if (s->colour && tone)
		buf_puts(s->out, codes[tone]);
}

static void end_tone(struct sheet *s, enum tone tone)
{
	if (s->colour && tone)
		buf_puts(s->out, "\033[m");
}

/* Names give way until the widest row fits the terminal, but not to a long note at its end. */
static void fit_names(struct sheet *s, size_t *widths, size_t count)
{
	size_t total = GUTTER * (count - 1), name = count;

	for (size_t i = 0; i < s->cells.len; i++) {
		widths[i % count] = MAX(widths[i % count], s->cells.items[i].width);
		name = s->cells.items[i].is_name ? i % count : name;
	}
	for (size_t i = 0; i < count; i++)
		total += i + 1 < count || i == name || widths[i] <= NAME_LEAST ? widths[i] : 0;
	if (name == count || total <= s->width || widths[name] <= NAME_LEAST)
		return;
	widths[name] -= MIN(total - s->width, widths[name] - NAME_LEAST);
	for (size_t i = name; i < s->cells.len; i += count) {
		struct held_cell *cell = &s->cells.items[i];

		buf_clear(&s->scratch);
		utf8_shorten(&s->scratch, (struct str){ s->held.data + cell->start, cell->len },
			     widths[name]);
		cell->start = s->held.len;
		cell->len = s->scratch.len;
		cell->width = utf8_width(buf_str(&s->scratch));
		buf_put_str(&s->held, buf_str(&s->scratch));
	}
}

/* Where the terminal would break the last cell of a row, which starts @at that column. */
static bool goes_below(const struct sheet *s, const struct held_cell *cell, size_t at)
{
	return at <= s->width + GUTTER && at + cell->width > s->width &&
	       INDENT + cell->width <= s->width;
}

static void write_held_row(struct sheet *s, const struct held_cell *cell, const size_t *widths,
			   size_t count)
{
	const struct held_cell *last = cell + count - 1;
	size_t owed = 0, at = 0;

	for (const struct column *c = s->columns; !is_last(c); c++) {
		size_t pad;

		if (!c->title)
			continue;
		pad = *widths > cell->width ? *widths - cell->width : 0;
		owed += c->right ? pad : 0;
		if (cell == last && !c->right && cell->len && goes_below(s, cell, at + owed)) {
			if (cell < s->cells.items + count)
				break;
			buf_putc(s->out, '\n');
			owed = INDENT;
		}
		if (cell->len) {
			at += owed + cell->width;
			buf_repeat(s->out, ' ', owed);
			start_tone(s, cell->tone);
			buf_add(s->out, s->held.data + cell->start, cell->len);
			end_tone(s, cell->tone);
			owed = 0;
		}
		owed += (c->right ? 0 : pad) + GUTTER;
		cell++;
		widths++;
	}
	buf_putc(s->out, '\n');
}

static size_t width_of(const struct sheet *s, size_t column, size_t count)
{
	const struct held_cell *cells = s->cells.items;
	size_t least = SIZE_MAX - SPREAD_MAX, width = 0;

	for (size_t i = column + count; i < s->cells.len; i += count)
		least = MIN(least, cells[i].width);
	for (size_t i = column; i < s->cells.len; i += count)
		if (cells[i].width <= least + SPREAD_MAX)
			width = MAX(width, cells[i].width);
	return width;
}

static void write_held(struct sheet *s)
{
	size_t widths[COLUMNS_MAX] = { 0 }, count = 0;

	for (const struct column *c = s->columns; !is_last(c); c++)
		count += c->title != NULL;
	s->failed |= s->held.failed;
	if (!count || s->failed)
		return;
	if (s->width)
		fit_names(s, widths, count);
	for (size_t column = 0; column < count; column++)
		widths[column] = MAX(widths[column], width_of(s, column, count));
	for (size_t i = 0; i + count <= s->cells.len && !s->held.failed; i += count)
		write_held_row(s, &s->cells.items[i], widths, count);
}

void sheet_end_table(struct sheet *s)
{
	if (is_last(s->columns))
		return;
	if (s->format == FORMAT_TEXT)
		write_held(s);
	else if (s->format == FORMAT_JSON)
		buf_puts(s->out, s->rows ? "\n ]" : "]");
	else if (s->format == FORMAT_HTML)
		buf_puts(s->out, "</table></div>\n");
	buf_clear(&s->held);
	s->cells.len = 0;
	s->columns[0] = (struct column){ 0 };
}

struct error *sheet_close(struct sheet *s)
{
	bool failed;

	sheet_end_table(s);
	if (s->format == FORMAT_JSON)
		buf_puts(s->out, "\n}\n");
	failed = s->failed || s->scratch.failed || s->held.failed;
	buf_release(&s->scratch);
	buf_release(&s->held);
	vec_release(&s->cells);
	return failed ? error_nomem() : buf_error(s->out);
}

/* Blank lines stand between blocks, though in text not between lines of prose. */
static void start_block(struct sheet *s, bool prose)
{
	sheet_end_table(s);
	if (sheet_is_for_people(s) && s->begun &&
	    !(s->format == FORMAT_TEXT && prose && s->in_prose))
		buf_putc(s->out, '\n');
	s->begun = true;
	s->in_prose = prose;
}

static void write_element(struct sheet *s, const char *tag, bool is_number, struct str text)
{
	static const char *const classes[] = {
		[TONE_PLAIN] = "",	[TONE_BAD] = "bad",
		[TONE_GOOD] = "good",	[TONE_DOUBTFUL] = "doubtful",
		[TONE_FAINT] = "faint", [TONE_STRONG] = "strong",
	};

	buf_printf(s->out, "<%s", tag);
	if (s->tone || is_number)
		buf_printf(s->out, " class=\"%s%s\"", classes[s->tone], is_number ? " number" : "");
	buf_putc(s->out, '>');
	escape_xml(s->out, text);
	buf_printf(s->out, "</%s>", tag);
}

/* A terminal would break a line within a word. */
static void write_text(struct sheet *s, struct str text)
{
	size_t indent = 0, hang = str_starts(text, "- ") ? INDENT : 0;

	do {
		buf_repeat(s->out, ' ', indent);
		start_tone(s, s->tone);
		escape_terminal(s->out,
				take_line(&text, s->width > INDENT ? s->width - indent : text.len));
		end_tone(s, s->tone);
		buf_putc(s->out, '\n');
		indent = hang;
	} while (text.len);
}

static void write_prose(struct sheet *s, bool is_heading, struct str text)
{
	if (s->format == FORMAT_HTML) {
		write_element(s, is_heading ? "h2" : "p", false, text);
	} else if (s->format == FORMAT_MARKDOWN) {
		buf_puts(s->out, is_heading ? "### " : "");
		escape_markdown(s->out, str_trim(text));
		buf_putc(s->out, '\n');
	} else if (s->format == FORMAT_TEXT) {
		write_text(s, text);
	}
	s->tone = TONE_PLAIN;
}

void sheet_heading(struct sheet *s, const char *fmt, ...)
{
	va_list args;

	start_block(s, false);
	s->in_prose = true;
	s->tone = s->tone ? s->tone : TONE_STRONG;
	va_start(args, fmt);
	write_prose(s, true, format_text(s, fmt, args));
	va_end(args);
}

void sheet_line(struct sheet *s, const char *fmt, ...)
{
	va_list args;

	start_block(s, true);
	va_start(args, fmt);
	write_prose(s, false, format_text(s, fmt, args));
	va_end(args);
}

static bool start_member(struct sheet *s, const char *key)
{
	if (s->format != FORMAT_JSON)
		return false;
	sheet_end_table(s);
	buf_puts(s->out, ",\n ");
	escape_json(s->out, str_from(key));
	buf_puts(s->out, ": ");
	return true;
}

void sheet_fact(struct sheet *s, const char *key, struct str value)
{
	if (start_member(s, key))
		escape_json(s->out, value);
}

void sheet_fact_percent(struct sheet *s, const char *key, double percent)
{
	if (!start_member(s, key))
		return;
	if (isfinite(percent))
		buf_printf(s->out, "%.2f", percent);
	else
		buf_puts(s->out, "null");
}

void sheet_fact_count(struct sheet *s, const char *key, uint64_t value)
{
	if (start_member(s, key))
		buf_put_u64(s->out, value);
}

static bool is_first_shown(const struct sheet *s)
{
	for (size_t i = 0; i < s->column; i++)
		if (is_shown(s, &s->columns[i]))
			return false;
	return true;
}

static void hold_cell(struct sheet *s, struct str text)
{
	struct held_cell cell = { .start = s->held.len, .tone = s->tone, .is_name = s->is_name };

	escape_terminal(&s->held, text);
	cell.len = s->held.len - cell.start;
	if (cell.len)
		cell.width = utf8_width((struct str){ s->held.data + cell.start, cell.len });
	s->failed = s->failed || !vec_push(&s->cells, cell);
}

/* JSON takes a @literal without quotes. */
static void write_cell(struct sheet *s, struct str text, bool literal)
{
	bool first = is_first_shown(s);

	switch (s->format) {
	case FORMAT_TSV:
		buf_puts(s->out, first ? "" : "\t");
		escape_cell(s->out, text);
		break;
	case FORMAT_JSON:
		buf_puts(s->out, !first ? ", " : s->rows ? ",\n  {" : "\n  {");
		escape_json(s->out, str_from(s->columns[s->column].key));
		buf_puts(s->out, ": ");
		(literal ? buf_put_str : escape_json)(s->out, text);
		break;
	case FORMAT_MARKDOWN:
		buf_puts(s->out, first ? "| " : " ");
		escape_markdown(s->out, text);
		buf_puts(s->out, " |");
		break;
	case FORMAT_HTML:
		buf_puts(s->out, first ? "<tr>" : "");
		write_element(s, s->in_header ? "th" : "td", s->columns[s->column].right, text);
		break;
	default:
		hold_cell(s, text);
	}
}

static void put_cell(struct sheet *s, struct str text, bool literal)
{
	if (is_shown(s, &s->columns[s->column]))
		write_cell(s, text, literal);
	s->tone = TONE_PLAIN;
	if (!is_last(&s->columns[++s->column]))
		return;
	if (s->format != FORMAT_TEXT && !is_first_shown(s))
		buf_putc(s->out, s->format == FORMAT_JSON ? '}' : '\n');
	s->column = 0;
	s->rows++;
}

static void write_header(struct sheet *s)
{
	if (s->format == FORMAT_HTML)
		buf_puts(s->out, "<div class=\"scroll\"><table>\n");
	s->in_header = true;
	for (const struct column *c = s->columns; !is_last(c); c++) {
		sheet_tone(s, TONE_FAINT);
		sheet_text(s, str_from(sheet_is_for_people(s) ? c->title : c->key));
	}
	s->in_header = false;
	if (s->format != FORMAT_MARKDOWN)
		return;
	for (const struct column *c = s->columns; !is_last(c); c++)
		if (c->title)
			buf_puts(s->out, c->right ? "|--:" : "|---");
	buf_puts(s->out, "|\n");
}

void sheet_table(struct sheet *s, const char *key, const struct column *columns)
{
	size_t count = 0;

	start_block(s, false);
	if (start_member(s, key))
		buf_putc(s->out, '[');
	for (; count < COLUMNS_MAX && !is_last(&columns[count]); count++)
		s->columns[count] = columns[count];
	s->columns[count] = (struct column){ 0 };
	s->failed |= !is_last(&columns[count]);
	s->column = 0;
	s->tables++;
	if (s->format != FORMAT_JSON)
		write_header(s);
	s->rows = 0;
}

void sheet_text(struct sheet *s, struct str text)
{
	put_cell(s, text, false);
}

void sheet_name(struct sheet *s, struct str name)
{
	s->is_name = true;
	sheet_text(s, name);
	s->is_name = false;
}

void sheet_printf(struct sheet *s, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	sheet_text(s, format_text(s, fmt, args));
	va_end(args);
}

void sheet_count(struct sheet *s, uint64_t value)
{
	buf_clear(&s->scratch);
	buf_put_u64(&s->scratch, value);
	put_cell(s, buf_str(&s->scratch), true);
}

void sheet_flag(struct sheet *s, bool value)
{
	put_cell(s, value ? STR("true") : STR("false"), true);
}

void sheet_none(struct sheet *s)
{
	put_cell(s, s->format == FORMAT_JSON ? STR("null") : STR("-"), true);
}

void sheet_real(struct sheet *s, double value, const char *fmt, ...)
{
	va_list args;

	if (!isfinite(value)) {
		sheet_none(s);
	} else if (sheet_is_for_people(s)) {
		va_start(args, fmt);
		sheet_text(s, format_text(s, fmt, args));
		va_end(args);
	} else {
		buf_clear(&s->scratch);
		/* Past 15 digits there is only the dust of converting units. */
		buf_printf(&s->scratch, fabs(value) < 1e15 ? "%.15g" : "%.17g", value + 0.0);
		put_cell(s, buf_str(&s->scratch), true);
	}
}

void sheet_percent(struct sheet *s, double percent)
{
	if (!isfinite(percent)) {
		sheet_none(s);
		return;
	}
	buf_clear(&s->scratch);
	buf_printf(&s->scratch, "%.2f%s", fabs(percent) < 0.005 ? 0 : percent,
		   sheet_is_for_people(s) ? "%" : "");
	put_cell(s, buf_str(&s->scratch), true);
}

void sheet_remarks(struct sheet *s, const strvec *remarks)
{
	static const struct column columns[] = { { .key = "text" }, { 0 } };

	if (!sheet_is_for_people(s))
		sheet_table(s, "remarks", columns);
	vec_for_each(remark, remarks) {
		sheet_tone(s, TONE_DOUBTFUL);
		if (sheet_is_for_people(s))
			sheet_line(s, "- %s", *remark);
		else
			sheet_text(s, str_from(*remark));
	}
}
