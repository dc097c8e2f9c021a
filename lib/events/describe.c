#include "events/describe.h"

#include <inttypes.h>

#include "base/escape.h"
#include "events/formula.h"
#include "events/trace-format.h"
#include "events/tracefs.h"

enum { LABEL_WIDTH = 14, LINE_WIDTH = 79 };

static void put_label(struct buf *out, const char *label)
{
	buf_printf(out, "  %-*s", LABEL_WIDTH - 2, label);
}

/* Folded, since vendors write whole paragraphs. */
static void put_item(struct buf *out, const char *label, const char *text)
{
	struct str rest = str_from(text), word;
	size_t column = 0;

	while (str_word(&rest, &word)) {
		if (column && column + 1 + word.len <= LINE_WIDTH) {
			buf_putc(out, ' ');
			column++;
		} else {
			buf_repeat(out, '\n', !!column);
			put_label(out, column ? "" : label);
			column = LABEL_WIDTH;
		}
		escape_terminal(out, word);
		column += word.len;
	}
	buf_repeat(out, '\n', !!column);
}

static void put_code(struct buf *out, const struct event *event)
{
	const uint64_t configs[] = { event->attr.config1, event->attr.config2, event->config3 };

	put_label(out, "code");
	if (event->attr.type != EVENT_TYPE_UNKNOWN)
		buf_printf(out, "type=%u ", event->attr.type);
	buf_printf(out, "config=0x%" PRIx64, (uint64_t)event->attr.config);
	for (size_t i = 0; i < ARRAY_SIZE(configs); i++)
		if (configs[i])
			buf_printf(out, " config%zu=0x%" PRIx64, i + 1, configs[i]);
	buf_putc(out, '\n');
}

static struct error *put_fields(struct buf *out, struct str format)
{
	struct tep_handle *tep = tep_alloc();
	const struct tep_format_field *fields = NULL;
	struct error *err = tep ? trace_format_fields(tep, format, &fields) : error_nomem();

	for (const struct tep_format_field *f = fields; f; f = f->next) {
		put_label(out, f == fields ? "fields" : "");
		escape_terminal(out, str_from(f->name));
		buf_puts(out, ": ");
		escape_terminal(out, str_from(f->type));
		buf_putc(out, '\n');
	}
	tep_free(tep);
	return err;
}

static struct error *describe_tracepoint(struct catalog *c, const char *name, struct buf *out)
{
	struct buf format = { 0 };
	struct error *err;
	int tracefs;

	TRY(catalog_tracefs(c, &tracefs));
	err = tracefs_format(tracefs, name, &format);
	if (!err)
		err = error_at(put_fields(out, buf_str(&format)), "%s", name);
	buf_release(&format);
	return err;
}

struct error *catalog_describe(struct catalog *c, const struct event *event, struct buf *out)
{
	bool is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT && event->terms;

	escape_terminal(out, str_from(event->name));
	buf_putc(out, '\n');
	put_item(out, "alias", event->alias);
	put_item(out, "counts", event->summary);
	if (!str_eq(str_from(event->details), str_from(event->summary)))
		put_item(out, "details", event->details);
	put_item(out, "pmu", event->pmu);
	put_item(out, "cpus", event->cpus);
	put_item(out, "terms", is_tracepoint ? NULL : event->terms);
	put_code(out, event);
	put_item(out, "modifiers", event->modifiers);
	if (event->scale != 0) {
		put_label(out, "scale");
		buf_put_real(out, event->scale);
		buf_putc(out, '\n');
	}
	put_item(out, "unit", event->unit);
	return is_tracepoint ? describe_tracepoint(c, event->terms, out) : buf_error(out);
}

struct metric_page {
	struct catalog *c;
	struct buf *out;
};

static struct error *put_needs(struct catalog *c, const struct definition *def, struct buf *out)
{
	struct formula formula = { 0 };
	struct error *err = formula_make(&formula, c, def, false);
	struct buf names = { 0 };

	vec_for_each(event, &formula.events.events)
		buf_printf(&names, "%s ", event->name);
	put_item(out, err ? "refused" : "events", err ? err->message : buf_cstr(&names));
	error_free(err);
	err = buf_error(&names);
	buf_release(&names);
	formula_release(&formula);
	return err;
}

static struct error *put_metric(void *ctx, const struct definition *def)
{
	const struct metric_page *page = ctx;
	struct buf *out = page->out;

	buf_repeat(out, '\n', !!out->len);
	escape_terminal(out, str_from(def->name));
	buf_putc(out, '\n');
	put_item(out, "metric", def->summary);
	put_item(out, "details", strcmp(def->details, def->summary) ? def->details : NULL);
	put_item(out, "groups", def->groups);
	put_item(out, "pmu", def->pmu);
	put_item(out, "formula", def->formula);
	put_item(out, "scale", def->scale);
	put_item(out, "unit", def->unit);
	put_item(out, "better", metric_is_better_higher(def->name) ? "higher" : "lower");
	return put_needs(page->c, def, out);
}

struct error *catalog_describe_metrics(struct catalog *c, const char *name, struct buf *out)
{
	return metrics_visit(c, name, put_metric, &(struct metric_page){ c, out }) ?:
										     buf_error(out);
}
