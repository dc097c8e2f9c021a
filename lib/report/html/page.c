/*
 * The format "html": one file that needs no other. Its tables are those of the text
 * report. Its pictures are drawn by the scripts beside this file, from data in JSON.
 */
#include "base/escape.h"
#include "report/comparison.h"
#include "report/history.h"
#include "report/html/charts.h"
#include "report/html/timeline.h"
#include "report/profile.h"
#include "report/report.h"
#include "report/tables.h"

EMBED_FILE(page_style, "lib/report/html/page.css");
EMBED_FILE(page_search_script, "lib/report/search.js");
EMBED_FILE(base_script, "lib/report/html/base.js");
EMBED_FILE(profile_script, "lib/report/html/profile.js");
EMBED_FILE(timeline_script, "lib/report/html/timeline.js");
EMBED_FILE(graph_script, "lib/report/html/flame.js");
EMBED_FILE(functions_script, "lib/report/html/functions.js");
EMBED_FILE(charts_script, "lib/report/html/charts.js");
EMBED_FILE(page_script, "lib/report/html/page.js");

enum { ROWS_WITHOUT_SCRIPT = 25 };

static void open_page(const struct destination *to, struct sheet *s, struct buf *title)
{
	struct buf *out = output_buf(to->out);

	buf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
	escape_xml(out, buf_str(title));
	buf_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header id=\"top\">\n",
		   page_style);
	out->failed |= title->failed;
	destination_sheet(to, s);
}

static void put_markup(struct sheet *s, const char *markup)
{
	sheet_end_table(s);
	buf_puts(s->out, markup);
}

#define OPEN_TABLES "</header>\n<main>\n<div id=\"views\"></div>\n"
#define OPEN_DATA "</main>\n<script type=\"application/json\" id=\"data\">{\n"

static struct error *close_page(struct sheet *s, struct error *err)
{
	buf_printf(s->out, "}</script>\n<script>\n%s%s%s%s%s%s%s%s</script>\n</body>\n</html>\n",
		   page_search_script, base_script, profile_script, timeline_script, graph_script,
		   functions_script, charts_script, page_script);
	return error_worst(err, sheet_close(s));
}

/* A stack is kept apart by these too, after the keys that the user gave. */
#define PAGE_KEYS "tid,src"
enum { KEY_TID, KEY_SRC };

static struct error *start_timeline(struct report *r)
{
	struct timeline *t = timeline_new(&r->measured, measured_keys(&r->measured) + KEY_TID);

	r->measured.sample_keys = PAGE_KEYS;
	r->measured.charged = (struct charge_hook){ timeline_add, t };
	r->listener.ctx = t;
	return t ? NULL : error_nomem();
}

static void free_timeline(void *timeline)
{
	timeline_free(timeline);
}

static struct error *put_samples(const struct report *r, struct callpaths *paths,
				 struct page_stacks *stacks, struct page_lines *lines)
{
	struct buf *out = output_buf(r->to->out);

	TRY(callpaths_add_view(paths, &r->view));
	TRY(page_stacks_write(stacks, out));
	buf_puts(out, ",\n");
	TRY(page_lines_write(lines, out));
	return timeline_write(r->listener.ctx, lines, out);
}

static struct error *put_profile(const struct report *r)
{
	struct sources sources = { .dirs = &r->source_dirs,
				   .recorded = record_u64(r->measured.run_record, F_STARTED) };
	struct callpaths paths = { 0 };
	struct page_stacks stacks = { .paths = &paths, .view = &r->view };
	struct page_lines lines = { .stacks = &stacks,
				    .key = measured_keys(&r->measured) + KEY_SRC,
				    .sources = r->embed_source ? &sources : NULL };
	struct error *err = put_samples(r, &paths, &stacks, &lines);

	if (r->embed_source && !strmap_len(&lines.lines))
		diag_say(r->diag, "no sample has a line; use pbuildid --lines, and build with -g");
	sources_report(&sources, r->diag);
	sources_release(&sources);
	page_lines_release(&lines);
	page_stacks_release(&stacks);
	callpaths_release(&paths);
	return err;
}

static struct error *put_report(struct sheet *s, const struct report *r)
{
	bool has_profile = r->view.stacks.len && report_wants(r, SECTION_PROFILE, true);

	render_quality(s, &r->quality);
	put_markup(s, OPEN_TABLES "<noscript>\n");
	if (has_profile)
		TRY(render_hotspots(s, &r->view, ROWS_WITHOUT_SCRIPT));
	put_markup(s, "</noscript>\n");
	TRY(render_results(s, r));
	put_markup(s, OPEN_DATA);
	return has_profile ? put_profile(r) : NULL;
}

static struct error *write_report(const struct report *r)
{
	struct buf title = { 0 };
	struct sheet sheet;

	if (r->view.event)
		render_title(&title, &r->view);
	else
		buf_puts(&title, "Results");
	open_page(r->to, &sheet, &title);
	sheet_heading(&sheet, "%s", buf_cstr(&title));
	buf_release(&title);
	return close_page(&sheet, put_report(&sheet, r));
}

static struct error *put_comparison(struct sheet *s, const struct destination *to,
				    const struct comparison *c)
{
	struct page_stacks stacks = { &c->paths, &c->views[SIDE_TARGET], .differential = true };
	size_t limit = destination_rows(to, COMPARISON_ROWS);
	struct error *err = NULL;

	TRY(render_verdict(s, c));
	put_markup(s, OPEN_TABLES);
	TRY(render_comparison(s, c, limit));
	put_markup(s, OPEN_DATA);
	chart_metrics(s->out, c, limit);
	if (c->paths.all.len) {
		buf_puts(s->out, ",\n");
		err = page_stacks_write(&stacks, s->out);
	}
	page_stacks_release(&stacks);
	return err;
}

static struct error *write_comparison(const struct destination *to, const struct comparison *c)
{
	struct buf title = { 0 };
	struct sheet sheet;

	render_outcome(&title, c);
	open_page(to, &sheet, &title);
	buf_release(&title);
	return close_page(&sheet, put_comparison(&sheet, to, c));
}

static struct error *write_history(const struct destination *to, const struct history_changes *c)
{
	size_t limit = destination_rows(to, HISTORY_ROWS);
	struct buf title = { 0 };
	struct sheet sheet;
	struct error *err;

	render_history_title(&title, c);
	open_page(to, &sheet, &title);
	sheet_heading(&sheet, "%s", buf_cstr(&title));
	buf_release(&title);
	put_markup(&sheet, OPEN_TABLES);
	err = render_history(&sheet, c, limit);
	put_markup(&sheet, OPEN_DATA);
	chart_history(sheet.out, c, limit);
	return close_page(&sheet, err);
}

const struct report_format html_format = {
	.name = "html",
	.suffixes = ".html .htm",
	.is_sheet = true,
	.sheet = FORMAT_HTML,
	.draws_tree = true,
	.listen = start_timeline,
	.free_listener = free_timeline,
	.write_report = write_report,
	.write_comparison = write_comparison,
	.write_history = write_history,
};
