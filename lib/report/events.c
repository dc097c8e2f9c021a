#include "report/events.h"

#include "base/escape.h"
#include "events/describe.h"
#include "events/listing.h"
#include "events/parse.h"
#include "events/probe.h"

enum { NAME_COLUMN = 48, PMU_COLUMN = 14 };

struct event_listing {
	struct output *output;
	bool aligned, any;
};

static void put_cell(const struct event_listing *l, const char *text, size_t width)
{
	struct buf *out = output_buf(l->output);
	size_t start = out->len;

	escape_value(out, str_from(text));
	if (l->aligned)
		buf_repeat(out, ' ', 2 + width - MIN(width, out->len - start));
	else
		buf_putc(out, '\t');
}

static struct error *put_row(void *ctx, const struct definition *def)
{
	struct event_listing *l = ctx;

	l->any = true;
	put_cell(l, def->name, NAME_COLUMN);
	put_cell(l, def->pmu, PMU_COLUMN);
	escape_value(output_buf(l->output), str_trim(str_from(def->summary)));
	if (*def->groups) {
		buf_puts(output_buf(l->output), " [");
		escape_value(output_buf(l->output), str_from(def->groups));
		buf_putc(output_buf(l->output), ']');
	}
	buf_putc(output_buf(l->output), '\n');
	return output_commit(l->output);
}

struct error *write_event_list(struct output *output, struct catalog *catalog, char **words)
{
	struct event_listing l = { .output = output, .aligned = output_is_terminal(output) };

	TRY(catalog_search(catalog, (const char *const *)words, put_row, &l));
	return l.any ? NULL : error_of(ERROR_NEGATIVE, "no name or description has those words");
}

static struct error *print(const struct event_request *r, const struct event_list *events)
{
	struct output *output = writer_output(r->writer);
	struct record rec;

	vec_for_each(event, &events->events) {
		if (r->diag)
			diag_error(r->diag, catalog_probe(r->catalog, event));
		if (r->describe) {
			buf_repeat(output_buf(output), '\n', event != events->events.items);
			TRY(catalog_describe(r->catalog, event, output_buf(output)));
			TRY(output_commit(output));
		} else {
			event_to_record(event, &rec);
			TRY(writer_put(r->writer, &rec));
		}
	}
	return NULL;
}

/* A name that is no event may be a metric, or a group of them. */
static struct error *describe_metrics(struct catalog *catalog, const char *name,
				      struct error *unknown, struct buf *pages)
{
	size_t before = pages->len;
	struct error *err = catalog_describe_metrics(catalog, name, pages);

	if (!err && pages->len == before)
		return unknown;
	error_free(unknown);
	return err;
}

struct error *write_events(const struct event_request *r, char **names)
{
	struct output *output = writer_output(r->writer);
	struct event_list events = { 0 };
	struct buf metrics = { 0 };
	struct error *err = NULL;

	for (; !err && *names; names++) {
		err = catalog_parse(r->catalog, *names, &events);
		if (err && err->kind == ERROR_NEGATIVE && r->describe)
			err = describe_metrics(r->catalog, *names, err, &metrics);
	}
	if (!err)
		err = print(r, &events);
	if (!err && metrics.len) {
		buf_repeat(output_buf(output), '\n', !!events.events.len);
		buf_put_str(output_buf(output), buf_str(&metrics));
		err = output_commit(output);
	}
	buf_release(&metrics);
	event_list_release(&events);
	return err;
}
