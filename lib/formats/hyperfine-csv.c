/* hyperfine --export-csv. It has only summaries, so the median stands for a command's runs. */
#include "base/credentials.h"
#include "base/number.h"
#include "formats/csv-rows.h"
#include "formats/hyperfine.h"

struct hyperfine_csv {
	struct bench_list *list;
	struct buf masked;
};

static struct error *read_row(void *ctx, const struct csv_row *header, const struct csv_row *row)
{
	struct hyperfine_csv *h = ctx;
	size_t median = csv_column(header, "median");
	struct str time = row->cells[median < header->len ? median : csv_column(header, "mean")];
	double seconds;

	if (!parse_real(time, &seconds))
		return error_new("'%.*s' is not a number of seconds", STR_ARG(time));
	buf_clear(&h->masked);
	mask_credentials(&h->masked, row->cells[0]);
	for (size_t i = 0; i < header->len; i++) {
		struct str key = header->cells[i];

		if (str_eat(&key, "parameter_"))
			hyperfine_configure(h->list, row->cells[0], buf_str(&h->masked), key,
					    row->cells[i]);
	}
	bench_add_value(h->list, buf_str(&h->masked), "wall-time", seconds, STR("s"));
	return buf_error(&h->masked);
}

static struct error *read_hyperfine_csv(struct result_file *file)
{
	struct hyperfine_csv h = { .list = &file->benchmarks };
	struct error *err = csv_read(file, read_row, &h);

	buf_release(&h.masked);
	return err;
}

static bool probe(const struct file_head *head)
{
	struct csv_row header;

	return head->text.len && csv_peek_header(head->line, &header) &&
	       csv_column(&header, "command") == 0 && csv_column(&header, "mean") == 1 &&
	       csv_column(&header, "system") < header.len;
}

const struct result_format format_hyperfine_csv = { "hyperfine", probe, read_hyperfine_csv, NULL };
