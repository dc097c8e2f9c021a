/* pevents: from the names of events to their codes, and back. */
#include "base/escape.h"
#include "common/filter.h"
#include "events/describe.h"
#include "events/listing.h"
#include "events/parse.h"
#include "events/probe.h"

enum { NAME_COLUMN = 48, PMU_COLUMN = 14 };

struct settings {
	struct catalog_options catalog;
	struct filter_options io;
	bool list, describe, quiet;
};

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

static struct error *list(struct catalog *catalog, char **words, struct output *output)
{
	struct event_listing l = { .output = output, .aligned = output_is_terminal(output) };

	TRY(catalog_search(catalog, (const char *const *)words, put_row, &l));
	return l.any ? NULL : error_of(ERROR_NEGATIVE, "no name or description has those words");
}

static struct error *print(struct catalog *catalog, const struct event_list *events,
			   const struct settings *s, struct writer *writer)
{
	struct output *output = writer_output(writer);
	struct record rec;

	vec_for_each(event, &events->events) {
		if (!s->quiet)
			diag_error(tool_diag(), catalog_probe(catalog, event));
		if (s->describe) {
			buf_repeat(output_buf(output), '\n', event != events->events.items);
			TRY(catalog_describe(catalog, event, output_buf(output)));
			TRY(output_commit(output));
		} else {
			event_to_record(event, &rec);
			TRY(writer_put(writer, &rec));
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

/* All names or none, so that a pipeline never measures half of what was asked for. */
static struct error *resolve_all(struct catalog *catalog, char **names, const struct settings *s,
				 struct writer *writer)
{
	struct output *output = writer_output(writer);
	struct event_list events = { 0 };
	struct buf metrics = { 0 };
	struct error *err = NULL;

	for (; !err && *names; names++) {
		err = catalog_parse(catalog, *names, &events);
		if (err && err->kind == ERROR_NEGATIVE && s->describe)
			err = describe_metrics(catalog, *names, err, &metrics);
	}
	if (!err)
		err = print(catalog, &events, s, writer);
	if (!err && metrics.len) {
		buf_repeat(output_buf(output), '\n', !!events.events.len);
		buf_put_str(output_buf(output), buf_str(&metrics));
		err = output_commit(output);
	}
	buf_release(&metrics);
	event_list_release(&events);
	return err;
}

static struct error *run(const struct settings *s, char **args)
{
	struct catalog *catalog = NULL;
	struct writer *writer = NULL;
	struct error *err = catalog_open(&s->catalog, s->quiet ? NULL : tool_diag(), &catalog);

	if (!err)
		err = writer_open(s->io.output, s->io.encoding, &writer);
	if (!err && s->list)
		err = list(catalog, args, writer_output(writer));
	else if (!err)
		err = resolve_all(catalog, args, s, writer);
	if (!err)
		err = writer_close(writer);
	writer_free(writer);
	catalog_free(catalog);
	return err;
}

int main(int argc UNUSED, char **argv)
{
	struct settings s = { .catalog.name_raw = true };
	const struct option_spec options[] = {
		OPT_FLAG(0, "list", &s.list, "list the events and metrics that have each WORD"),
		OPT_FLAG(0, "describe", &s.describe, "explain the events or metrics"),
		OPT_STRING(0, "cpuid", "ID", &s.catalog.cpuid,
			   "for this CPU, such as GenuineIntel-6-55-4"),
		OPT_STRING(0, "tables", "DIR", &s.catalog.tables,
			   "use these vendor tables, Linux's or perfmon's"),
		OPT_STRING(0, "sysfs", "DIR", &s.catalog.sysfs, "read the PMUs from DIR, not /sys"),
		FILTER_OPTIONS(&s.io),
		OPT_FLAG('q', "quiet", &s.quiet, "do not say what this machine cannot count"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pevents",
		.synopsis = "[OPTION]... EVENT...\n"
			    "[OPTION]... --describe EVENT...\n"
			    "[OPTION]... --list [WORD]...",
		.summary =
			"Turn the names of events into records for pcapture, and codes into names.",
		.options = options,
	};
	char **args = tool_parse(&usage, argv + 1);

	if (s.list && s.describe)
		tool_misuse(&usage, "--list and --describe exclude each other");
	if ((s.list || s.describe) && s.io.encoding == ENCODING_BINARY)
		tool_misuse(&usage, "--list and --describe write text only");
	if (!s.list && !*args)
		tool_misuse(&usage, "no event given");
	return tool_status(run(&s, args));
}
