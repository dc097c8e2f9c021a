#include "report/html/lines.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/number.h"
#include "base/utf8.h"

#define BYTES_MAX (600 * KIB)

enum { TEXT_MAX = 160 };

struct line_row {
	uint32_t function, number;
	struct str file;
	double weight;
	int64_t row; /* -1 if there was no room for it */
};

typedef VEC(struct line_row *) line_rows;

/* Fills in @line and its key, if the path has a line and the page its function. */
static bool describe(struct page_lines *p, uint32_t index, struct line_row *line)
{
	const struct callpath *path = &p->stacks->paths->all.items[index];
	struct str src = stack_value(p->stacks->view->stacks.items[index], p->key);
	const char *colon = memrchr(src.ptr, ':', src.len);
	uint64_t number;

	if (!colon || !parse_u64(str_span(colon + 1, src.ptr + src.len), &number) ||
	    number >= UINT32_MAX)
		return false;
	*line = (struct line_row){
		.function = p->stacks->function_of[path->frames[path->depth - 1 - path->below]],
		.number = (uint32_t)number,
		.file = str_span(src.ptr, colon),
		.weight = path->weight,
		.row = -1,
	};
	buf_clear(&p->scratch);
	buf_put_str(&p->scratch, STRMAP_KEY(line->function));
	buf_put_str(&p->scratch, src);
	return line->function != NOT_ON_PAGE;
}

static struct error *gather(struct page_lines *p, line_rows *rows)
{
	vec_for_each(path, &p->stacks->paths->all) {
		struct line_row line, *known;

		if (!describe(p, path->index, &line))
			continue;
		known = strmap_value(&p->lines, buf_str(&p->scratch), sizeof(*known));
		if (!known || (!known->row && !vec_push(rows, known)))
			return error_nomem();
		line.weight += known->weight;
		*known = line;
	}
	return buf_error(&p->scratch);
}

static int compare_rows(const void *pa, const void *pb)
{
	const struct line_row *a = *(void *const *)pa, *b = *(void *const *)pb;

	return COMPARE(b->weight, a->weight);
}

static struct error *put_text(struct page_lines *p, const struct line_row *line, struct buf *out)
{
	for (uint32_t number = line->number - 1; number <= line->number + 1; number++) {
		struct str text = STR("");

		if (number)
			TRY(sources_line(p->sources, line->file, number, &text));
		buf_puts(out, number < line->number ? ",[" : ",");
		escape_json(out, utf8_prefix(text, TEXT_MAX));
	}
	buf_putc(out, ']');
	return NULL;
}

static struct error *put_rows(struct page_lines *p, const line_rows *rows, struct buf *out)
{
	size_t start = out->len, names = 0;

	for (size_t i = 0; i < rows->len && out->len - start + names < BYTES_MAX; i++) {
		struct line_row *line = rows->items[i];
		bool added;
		const struct strmap_entry *file = strmap_intern(&p->files, line->file, &added);

		if (!file)
			return error_nomem();
		names += added ? line->file.len : 0;
		line->row = (int64_t)i;
		buf_printf(out, "%s[%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%.0f", i ? ",\n" : "",
			   line->function, file->index, line->number, line->weight);
		if (p->sources && line->number)
			TRY(put_text(p, line, out));
		buf_putc(out, ']');
	}
	return NULL;
}

struct error *page_lines_write(struct page_lines *p, struct buf *out)
{
	line_rows rows = { 0 };
	struct error *err = gather(p, &rows);

	vec_sort(&rows, compare_rows);
	buf_puts(out, "\"lines\":{\"rows\":[");
	if (!err)
		err = put_rows(p, &rows, out);
	buf_puts(out, "],\n\"files\":[");
	for (size_t i = 0; i < strmap_len(&p->files); i++) {
		buf_puts(out, i ? "," : "");
		escape_json(out, strmap_at(&p->files, i)->key);
	}
	buf_puts(out, "]}");
	vec_release(&rows);
	return err;
}

int64_t page_lines_find(struct page_lines *p, uint32_t index)
{
	const struct strmap_entry *entry;
	struct line_row line;

	entry = describe(p, index, &line) ? strmap_find(&p->lines, buf_str(&p->scratch)) : NULL;
	return entry ? ((const struct line_row *)entry->ptr)->row : -1;
}

void page_lines_release(struct page_lines *p)
{
	strmap_release(&p->lines);
	strmap_release(&p->files);
	buf_release(&p->scratch);
}
