/* The format "folded": sorted lines of "comm;root;...;leaf COUNT". */
#include "base/escape.h"
#include "base/number.h"
#include "report/report.h"

struct folding {
	struct strmap paths; /* stacks that differ only in what is not shown share a line */
	pathvec path;
	struct buf text;
};

static void spell_path(struct folding *f)
{
	buf_clear(&f->text);
	vec_for_each(frame, &f->path) {
		if (frame != f->path.items)
			buf_putc(&f->text, ';');
		escape_item(&f->text, frame->name);
	}
}

static struct error *add_stack(struct folding *f, const struct view *v, const struct stack *stack)
{
	struct strmap_entry *entry;

	if (!view_path(v, stack, &f->path))
		return error_nomem();
	spell_path(f);
	entry = strmap_intern(&f->paths, buf_str(&f->text), NULL);
	if (!entry)
		return error_nomem();
	entry->number += view_weight(v, stack->tally);
	return buf_error(&f->text);
}

/* What follows the first @skip bytes of a line, as far as fits. */
static struct str line_end(const struct strmap_entry *line, size_t skip, char room[2 * NUMBER_MAX])
{
	size_t len = MIN(line->key.len - skip, (size_t)NUMBER_MAX - 1);
	char *at = mempcpy(room, line->key.ptr + skip, len);

	*at++ = ' ';
	return str_span(room, format_u64(at, line->number));
}

/* The order of whole lines, which differs from that of the paths where names have spaces. */
static int compare_lines(const void *pa, const void *pb)
{
	const struct strmap_entry *a = *(void *const *)pa, *b = *(void *const *)pb;
	size_t common = MIN(a->key.len, b->key.len);
	int order = memcmp(a->key.ptr, b->key.ptr, common);
	char room[2][2 * NUMBER_MAX];

	return order ? order :
		       str_compare(line_end(a, common, room[0]), line_end(b, common, room[1]));
}

static struct error *fold(struct folding *f, const struct view *v, struct output *out)
{
	struct buf *text = output_buf(out);

	vec_for_each(stack, &v->stacks)
		TRY(add_stack(f, v, *stack));

	/* This spoils the table for lookups, of which there are no more. */
	vec_sort(&f->paths.entries, compare_lines);
	vec_for_each(line, &f->paths.entries) {
		buf_put_str(text, (*line)->key);
		buf_putc(text, ' ');
		buf_put_u64(text, (*line)->number);
		buf_putc(text, '\n');
		TRY(output_commit(out));
	}
	return NULL;
}

static struct error *write_report(const struct report *r)
{
	struct folding f = { 0 };
	struct error *err = fold(&f, &r->view, r->to->out);

	strmap_release(&f.paths);
	vec_release(&f.path);
	buf_release(&f.text);
	return err;
}

const struct report_format folded_format = {
	.name = "folded",
	.suffixes = ".folded",
	.counts_samples = true,
	.write_report = write_report,
};
