/* hyperfine --export-csv. It has only summaries, so the median stands for a command's runs. */
#include "base/number.h"
#include "formats/csv-rows.h"
#include "formats/hyperfine.h"

struct hyperfine_csv {
	struct result_file *file;
	bool has_parts;
	struct buf masked;
};

static bool eat_parameter(struct str *title)
{
	size_t len = strlen("parameter");

	if (title->len <= len + 1 || !str_is_nocase((struct str){ title->ptr, len }, "parameter") ||
	    (title->ptr[len] != '_' && title->ptr[len] != ' '))
		return false;
	*title = str_skip(*title, len + 1);
	return true;
}

static struct error *read_row(void *ctx, const struct csv_row *header, const struct csv_row *row)
{
	struct hyperfine_csv *h = ctx;
	struct str time = csv_cell(row, csv_column(header, "median"));
	struct str command = csv_cell(row, csv_column(header, "command"));
	double seconds;

	if (csv_is_total(h->file, command, &h->has_parts))
		return NULL;
	if (!time.len)
		time = csv_cell(row, csv_column(header, "mean"));
	if (!parse_real(time, &seconds))
		return error_new("'%.*s' is not a number of seconds", STR_ARG(time));
	result_mask(h->file, &h->masked, command);
	for (size_t i = 0; i < header->len; i++) {
		struct str key = header->cells[i];

		if (eat_parameter(&key))
			hyperfine_configure(&h->file->benchmarks, command, buf_str(&h->masked), key,
					    row->cells[i]);
	}
	bench_add_value(&h->file->benchmarks, buf_str(&h->masked), "wall-time", seconds, STR("s"));
	return buf_error(&h->masked);
}

static struct error *read_hyperfine_csv(struct result_file *file)
{
	struct hyperfine_csv h = { .file = file };
	struct error *err = csv_read(file, read_row, &h);

	buf_release(&h.masked);
	return err;
}

static bool probe(const struct file_head *head)
{
	static const char *const titles[] = { "command", "mean", "stddev", "user", "system" };
	struct csv_row header, first;

	if (!head->text.len || !csv_peek_below_title(head->text, &header, &first))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		if (csv_column(&header, titles[i]) == header.len)
			return false;
	return true;
}

const struct result_format format_hyperfine_csv = { "hyperfine", probe, read_hyperfine_csv, NULL };
