/*
 * The benchmarks in Catch2's console output. Below a table's heading each has three
 * rows, of counts, of means and of deviations; a long name starts above them.
 */
#include "base/number.h"
#include "formats/format.h"

enum { AMOUNTS_IN_A_ROW = 3 };

struct catch2 {
	struct result_file *file;
	enum { IN_PROSE, IN_CASE, IN_HEADING, IN_TABLE } place;
	bool analysed; /* if not, there is one row, and it ends in the mean */
	unsigned rows; /* of the open benchmark, so far */
	struct buf name;
	struct str unit;
	double mean;
};

static bool is_rule(struct str line)
{
	return line.len > 20 && str_count(line, '-') == line.len;
}

static bool is_heading(struct str line)
{
	return str_starts(line, "benchmark name ") && str_find(line, " samples ");
}

/* Moves a number and a unit of time from the end of @line. */
static bool take_amount(struct str *line, double *value, struct str *unit)
{
	struct str rest = *line, number, word;

	if (!str_last_word(&rest, &word) || !str_is_among(word, "ns us ms s m") ||
	    !str_last_word(&rest, &number) || !parse_real(number, value))
		return false;
	*unit = str_is(word, "m") ? STR("min") : word;
	*line = rest;
	return true;
}

static bool take_count(struct str *line)
{
	struct str word;

	return str_last_word(line, &word) && parse_u64(word, &(uint64_t){ 0 });
}

static void add_to_name(struct catch2 *c, struct str part)
{
	part = str_trim(part);
	if (part.len && c->name.len && !str_ends(buf_str(&c->name), "-"))
		buf_putc(&c->name, ' ');
	buf_put_str(&c->name, part);
}

static void end_benchmark(struct catch2 *c)
{
	if (c->rows > c->analysed)
		bench_add_value(&c->file->benchmarks, buf_str(&c->name), "time", c->mean, c->unit);
	else if (c->rows)
		result_cut(c->file, "'%s' has no mean", buf_cstr(&c->name));
	c->rows = 0;
	buf_clear(&c->name);
}

static void read_row(struct catch2 *c, struct str line)
{
	struct str rest = line, unit = STR("");
	unsigned amounts = 0;
	double value = 0;
	bool starts;

	while (amounts < AMOUNTS_IN_A_ROW && take_amount(&rest, &value, &unit))
		amounts++;
	starts = amounts == 1 && take_count(&rest) && take_count(&rest);
	if (c->rows && (starts || amounts < AMOUNTS_IN_A_ROW))
		end_benchmark(c);
	if (!starts && !c->rows) {
		add_to_name(c, line);
		return;
	}
	if (c->rows++ == c->analysed) {
		c->mean = value;
		c->unit = unit;
	}
	add_to_name(c, rest);
}

static struct error *read_line(void *ctx, struct str line)
{
	struct catch2 *c = ctx;
	struct str text = str_trim(line);

	if (str_ends(text, ": FAILED:") || str_find(text, "Benchmark failed (")) {
		bench_add_run(&c->file->benchmarks, STR("catch2"));
		bench_fail(&c->file->benchmarks, 1, text);
	} else if (is_heading(text)) {
		c->place = IN_HEADING;
		c->analysed = !str_ends(text, "mean");
	} else if (is_rule(text)) {
		if (c->place == IN_CASE)
			bench_configure(&c->file->benchmarks, STR("case"), buf_str(&c->name));
		end_benchmark(c);
		c->place = c->place == IN_HEADING ? IN_TABLE :
			   c->place == IN_CASE	  ? IN_PROSE :
						    IN_CASE;
	} else if (c->place == IN_CASE) {
		add_to_name(c, text);
	} else if (str_starts(text, "=====")) {
		c->place = IN_PROSE;
	} else if (c->place == IN_TABLE && text.len) {
		read_row(c, text);
	} else {
		end_benchmark(c);
	}
	return buf_error(&c->name);
}

static struct error *read_catch2(struct result_file *file)
{
	struct catch2 c = { .file = file };
	struct error *err = result_read_lines(file, read_line, &c);

	if (c.name.len && !c.rows)
		result_cut(file, "'%s' has no result", buf_cstr(&c.name));
	end_benchmark(&c);
	buf_release(&c.name);
	return err;
}

static bool probe(const struct file_head *head)
{
	return is_heading(head->line);
}

const struct result_format format_catch2 = { "catch2", probe, read_catch2, NULL };
