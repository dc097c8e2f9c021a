/*
 * A plain table with a header: a run for each row. Either one column has the values, and
 * others say what they are, or each column of numbers is a metric. Text is configuration.
 */
#include <ctype.h>

#include "base/number.h"
#include "formats/csv-rows.h"
#include "model/unit.h"

#define NAMES "name benchmark bench test testcase test_name benchmark_name case command method"
#define STATUSES "status outcome result"

/* These number the rows, date them or describe their spread. */
#define IGNORED                                                                               \
	"id rep run round iteration iterations samples date timestamp commit branch version " \
	"note notes comment comments remarks extra min max stddev stdev sd variance error range lower upper"

/* Numbers that are chosen, and not measured. */
#define PARAMETERS "n threads jobs workers"

enum column_role { COLUMN_UNSEEN, COLUMN_IGNORED, COLUMN_SETTING, COLUMN_METRIC };

struct csv_table {
	struct result_file *file;
	bool has_parts; /* rows that a total could be that of */
	size_t name, metric, value, unit, better, status, batch; /* columns, if within the header */
	struct csv_row header;
	enum column_role roles[CSV_COLUMNS_MAX];
	struct buf text, title, last_batch;
};

static bool is_absent(struct str text)
{
	return !text.len || str_is_among(text, "- na n/a nan null none");
}

/* Also if it is one that cannot be read, such as "1,5": that must not pass for text. */
static bool looks_numeric(struct str text)
{
	struct str number = STR("");
	size_t digits = 0, marks = 0;

	str_word(&text, &number);
	for (size_t i = 0; i < number.len; i++) {
		digits += isdigit((uint8_t)number.ptr[i]) != 0;
		marks += number.ptr[i] && strchr(",.'_%$", number.ptr[i]);
	}
	return parse_real(number, &(double){ 0 }) || (digits && digits + marks == number.len);
}

/* "12.5", "12.5 ms" or "12.5%". A unit that is there replaces *@unit. */
static struct error *parse_cell(struct str text, double *value, struct str *unit)
{
	struct str rest = text, number = text;

	str_word(&rest, &number);
	rest = str_trim(rest);
	if (str_ends(number, "%") && !rest.len) {
		number.len--;
		rest = STR("%");
	}
	if (!parse_real(number, value) || (rest.len && isdigit((uint8_t)rest.ptr[0])))
		return error_new("'%.*s' is not a number; write it as 1234.5", STR_ARG(text));
	*unit = rest.len ? rest : *unit;
	return NULL;
}

/* "Time" and "time" must pair. It lasts until the next call. */
static struct str in_lower_case(struct csv_table *t, struct str title)
{
	buf_clear(&t->title);
	buf_put_str(&t->title, title);
	for (size_t i = 0; i < t->title.len; i++)
		t->title.data[i] = (char)tolower((uint8_t)t->title.data[i]);
	return buf_str(&t->title);
}

/* Case matters in units, as in Mb and MB, but these can mean only one thing. */
static struct str usual_spelling(struct str unit)
{
	static const char *const units[] = { "ns",	"us",  "ms",  "s",  "sec",
					     "seconds", "KiB", "MiB", "GiB" };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (str_is_nocase(unit, units[i]))
			return str_from(units[i]);
	return unit;
}

/* "time (ms)", "time [ms]" or "time_ms". The last is its name as a whole, too. */
static struct str take_unit(struct str *title)
{
	const char *open = str_ends(*title, ")") ? "(" : str_ends(*title, "]") ? "[" : "_";
	const char *at = memrchr(title->ptr, *open, title->len);
	struct str unit = at ? str_span(at + 1, title->ptr + title->len) : *title;

	if (!at || *open == '_') {
		unit = usual_spelling(unit);
		return unit_parse(unit).dimension && !unit_is_rate(*title) &&
				       !str_is_nocase(unit, "min") ?
			       unit :
			       STR("");
	}
	*title = str_trim(str_span(title->ptr, at));
	return usual_spelling((struct str){ unit.ptr, unit.len - 1 });
}

/* Makes "rss MiB" and "rss mi b" of a header "rss_MiB", in place. "plan B" has no unit. */
static struct str join_unit(struct str title)
{
	struct str stem = title, last, prefix;
	char *text = (char *)title.ptr;

	if (!str_last_word(&stem, &last) || !(stem = str_trim(stem)).len)
		return title;
	if (str_is_nocase(last, "b") && str_last_word(&stem, &prefix) &&
	    str_is_among(prefix, "ki mi gi ti") && (stem = str_trim(stem)).len) {
		last = (struct str){ prefix.ptr, prefix.len + 1 };
		text[prefix.ptr + prefix.len - text] = 'B';
		title.len = (size_t)(last.ptr + last.len - text);
	}
	if ((last.len == 1 && !str_is(last, "s")) || str_is_nocase(last, "min") ||
	    !unit_parse(last).dimension || unit_is_rate(title))
		return title;
	text[stem.len] = '_';
	memmove(text + stem.len + 1, last.ptr, last.len);
	return (struct str){ text, stem.len + 1 + last.len };
}

static bool eat_setting_prefix(struct str *title)
{
	return str_eat(title, "config.") || str_eat(title, "parameter_") ||
	       str_eat(title, "param: ");
}

static enum column_role role_of_column(struct csv_table *t, const struct csv_row *header, size_t i,
				       struct str first)
{
	struct str as_given = header->cells[i], title = in_lower_case(t, as_given);

	if (i == t->value)
		return COLUMN_METRIC;
	if (i == t->name || i == t->metric || i == t->unit || i == t->better || i == t->status ||
	    i == t->batch || !title.len || str_is_among(title, IGNORED))
		return COLUMN_IGNORED;
	if (t->value == header->len && take_unit(&as_given).len && !str_starts(title, "config.") &&
	    !str_starts(title, "parameter_"))
		return COLUMN_METRIC;
	if (is_absent(first))
		return COLUMN_UNSEEN;
	if (eat_setting_prefix(&title) || str_is_among(title, PARAMETERS) || !looks_numeric(first))
		return COLUMN_SETTING;
	return t->value < header->len ? COLUMN_IGNORED : COLUMN_METRIC;
}

static void find_columns(struct csv_table *t, const struct csv_row *header)
{
	t->header.len = header->len;
	for (size_t i = 0; i < header->len; i++)
		t->header.cells[i] = join_unit(header->cells[i]);
	header = &t->header;
	t->name = csv_column(header, NAMES);
	t->metric = csv_column(header, "metric measure");
	t->value = csv_column(header, "value");
	t->unit = csv_column(header, "unit units time_unit");
	t->better = csv_column(header, "better");
	t->status = csv_column(header, STATUSES);
	t->batch = csv_column(header, "batch fork");
	if (t->value == header->len && t->unit < header->len)
		t->value = csv_column(header, "score");
}

static struct error *add_metric(struct csv_table *t, struct str name, const struct csv_row *row,
				size_t i)
{
	struct str unit = take_unit(&name), better = csv_cell(row, t->better);
	double value;

	unit = unit.len ? unit : csv_cell(row, t->unit);
	name = i == t->value && csv_cell(row, t->metric).len ? csv_cell(row, t->metric) :
							       in_lower_case(t, name);
	TRY(parse_cell(row->cells[i], &value, &unit));
	unit = usual_spelling(unit);
	if (better.len && !str_is_among(better, "higher lower"))
		return error_new("better is 'lower' or 'higher', not '%.*s'", STR_ARG(better));

	/* Like Go's, a bare value is named by its unit: rows may differ in which way is better. */
	if (i == t->value && !csv_cell(row, t->metric).len && unit.len &&
	    !unit_parse(unit).dimension)
		name = unit;
	bench_add_metric(&t->file->benchmarks, name, value, unit);
	if (better.len)
		bench_set_better(&t->file->benchmarks, name, str_is_nocase(better, "higher"));
	return NULL;
}

static struct error *add_test(struct csv_table *t, const struct csv_row *header,
			      const struct csv_row *row)
{
	struct str status = outcome_name(csv_cell(row, t->status));
	struct str time = csv_cell(row, csv_column(header, "duration seconds")), unit = STR("s");
	struct listed_test *test;
	double value;

	if (!status.len)
		return error_new("the test '%s' has no status", buf_cstr(&t->text));
	TRY(test_list_add(&t->file->tests, buf_str(&t->text), status));
	if (is_absent(time) || !looks_numeric(time))
		return NULL;
	TRY(parse_cell(time, &value, &unit));
	value *= unit_parse(unit).factor;
	if (unit_parse(unit).dimension != DIMENSION_TIME || value < 0 || value >= 0x1p63)
		return error_new("'%.*s' is not a duration", STR_ARG(time));
	test = test_list_last(&t->file->tests);
	test->has_duration = true;
	test->duration = (uint64_t)(value + 0.5);
	return NULL;
}

static struct error *add_run(struct csv_table *t, const struct csv_row *header,
			     const struct csv_row *row)
{
	struct bench_list *l = &t->file->benchmarks;

	if (!str_eq(csv_cell(row, t->batch), buf_str(&t->last_batch)))
		bench_end_batch(l);
	buf_clear(&t->last_batch);
	buf_put_str(&t->last_batch, csv_cell(row, t->batch));
	for (size_t i = 0; i < header->len; i++) {
		struct str key;

		if (!t->roles[i])
			t->roles[i] = role_of_column(t, header, i, row->cells[i]);
		key = in_lower_case(t, header->cells[i]);
		eat_setting_prefix(&key);
		if (t->roles[i] == COLUMN_SETTING)
			bench_configure(l, key, row->cells[i]);
	}
	bench_add_run(l, buf_str(&t->text));
	for (size_t i = 0; i < header->len; i++)
		if (t->roles[i] == COLUMN_METRIC && !is_absent(row->cells[i]))
			TRY(add_metric(t, header->cells[i], row, i));
	return NULL;
}

/* A spreadsheet has the word "total" under the names, or else at the start of the row. */
static struct str label_of(const struct csv_table *t, const struct csv_row *row)
{
	if (outcome_is_known(csv_cell(row, t->status)))
		return STR("");
	return csv_cell(row, t->name).len || t->metric == 0 ? csv_cell(row, t->name) :
							      row->cells[0];
}

static struct error *read_row(void *ctx, const struct csv_row *header, const struct csv_row *row)
{
	struct csv_table *t = ctx;

	if (!t->header.len) {
		find_columns(t, header);
		if (!outcome_is_known(csv_cell(row, t->status)) || t->value < header->len)
			t->status = header->len;
	}
	header = &t->header;
	if (csv_is_total(t->file, label_of(t, row), &t->has_parts))
		return NULL;
	buf_clear(&t->text);
	if (str_is_nocase(csv_cell(header, t->name), "command"))
		result_mask(t->file, &t->text, csv_cell(row, t->name));
	else
		buf_put_str(&t->text, t->name < header->len ? csv_cell(row, t->name) : STR("csv"));
	TRY(buf_error(&t->text));
	if (!t->text.len)
		return error_new("the row has no name");
	return t->status < header->len ? add_test(t, header, row) : add_run(t, header, row);
}

static struct error *read_csv(struct result_file *file)
{
	struct csv_table t = { .file = file };
	struct error *err = csv_read(file, read_row, &t);

	err = error_worst(err, buf_error(&t.title));
	buf_release(&t.text);
	buf_release(&t.title);
	buf_release(&t.last_batch);
	TRY(err);
	if (file->tests.entries.len)
		return result_put_tests(file);
	if (file->benchmarks.metrics.len || file->benchmarks.err)
		return NULL;

	/* In a directory, that is a table of something else. */
	file->benchmarks.runs.len = 0;
	return file->path ? NULL :
			    result_locate(file, 1, error_new("no column has numbers or statuses"));
}

/* Are its first rows like the header, and have they numbers where that has none? */
static bool is_table_of_numbers(struct str text, const struct csv_row *header)
{
	enum { ROWS_ENOUGH = 10 };
	struct csv_row row;
	struct str line;
	size_t rows = 0;

	for (text = str_trim(text); rows < ROWS_ENOUGH && str_line(&text, &line); rows++) {
		bool has_number = false;

		if (!csv_peek_header(line, &row) || row.len > header->len)
			return false;
		for (size_t i = 0; i < row.len; i++)
			has_number |= looks_numeric(row.cells[i]);
		if (has_number != (rows > 0))
			return false;
	}
	return rows > 1;
}

/* A log may have a line with commas too, so the row below it has to be a result. */
static bool is_titled_table(const struct file_head *head)
{
	struct csv_row header, first;
	size_t name;

	if (!csv_peek_below_title(head->text, &header, &first))
		return false;
	name = csv_column(&header, NAMES " metric");
	if (name == header.len || (name && !head->is_named))
		return false;
	for (size_t i = 0; i < first.len; i++)
		if (looks_numeric(first.cells[i]))
			return true;
	return outcome_is_known(csv_cell(&first, csv_column(&header, STATUSES)));
}

/* In a directory, a table that does not start with the names of results holds other data. */
static bool probe(const struct file_head *head)
{
	struct csv_row header;

	if (!head->text.len)
		return false;
	if (!csv_peek_header(head->line, &header))
		return is_titled_table(head);
	return csv_column(&header, NAMES " metric") == 0 ||
	       (head->is_named && (csv_column(&header, NAMES) < header.len ||
				   is_table_of_numbers(head->text, &header)));
}

const struct result_format format_csv = { "csv", probe, read_csv, NULL };
