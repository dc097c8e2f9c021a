/* presult report: where the time went, what was counted, and how the tests did. */
#include "report/report.h"

#include <unistd.h>

#include "common/heap.h"
#include "presult/commands.h"
#include "presult/report-output.h"
#include "presult/tests-section.h"
#include "source/source.h"
#include "stream/handshake.h"

struct report_command {
	struct destination to;
	struct tests_section tests;
	struct report report;
	struct error *cut; /* the last one; it does not stop the report */
};

static struct error *read_source(struct report_command *c, const char *spec)
{
	const struct source_options opts = { .diag = destination_diag(&c->to),
					     .skip_logs = !c->tests.only,
					     .run_id = c->tests.run_id };
	struct measured *m = &c->report.measured;
	uint64_t before = m->records;
	struct error *err;
	struct source source;

	err = tests_source(&c->tests, spec, opts.diag, &source) ?:
		      source_drain(&source, &opts, (struct sink){ measured_put, m });
	source_close(&source);
	if (!err && m->records == before)
		diag_say(opts.diag, "%s is empty", strcmp(spec, "-") ? spec : "standard input");
	if (!error_is_cut(err))
		return err;
	diag_error(tool_diag(), c->cut);
	c->cut = err;
	return NULL;
}

static struct error *run_report(struct report_command *c, char **specs)
{
	TRY(destination_open(&c->to, specs));
	if (tests_want_raw(&c->tests))
		return tests_write_raw(&c->tests, specs, destination_diag(&c->to),
				       output_buf(c->to.out));
	TRY(report_begin(&c->report));
	if (!*specs && measured_only_adds(&c->report.measured))
		handshake_ask_for_sums(STDIN_FILENO);
	if (!*specs)
		TRY(read_source(c, "-"));
	for (; *specs; specs++)
		TRY(read_source(c, *specs));
	return report_write(&c->report);
}

int cmd_report(char **args)
{
	static const char *const sections[] = { "profile", "metrics", "variants", "latency",
						"tests",   "quality", NULL };
	static const char *const orders[] = { "self", "total", NULL };
	struct report_command c = {
		.to = DESTINATION_INIT,
		.report = { .to = &c.to, .section = SECTION_ALL, .order = ORDER_UNSET },
	};
	struct report *r = &c.report;
	const struct option_spec options[] = {
		DESTINATION_OPTIONS(&c.to,
				    "text, tsv, json, markdown, html, svg, folded, pprof or trace"),
		OPT_CHOICE(0, "section", "NAME", &r->section, sections,
			   "only the profile, metrics, variants, latency, tests or quality"),
		OPT_HEADING("Profiles"),
		TREE_OPTIONS(&c.to, "a call tree"),
		OPT_STRING(0, "by", "KEY,...", &r->by,
			   "sym, dso, line, tid, host, config.KEY or another field"),
		OPT_STRING(0, "callers", "SYM", &r->callers, "who calls this function"),
		OPT_STRING(0, "callees", "SYM", &r->callees, "what this function calls"),
		OPT_CHOICE(0, "sort", "KEY", &r->order, orders,
			   "order the rows by self or by total"),
		OPT_STRING(0, "weight", "WHAT", &r->weight,
			   "add up the period, the samples, or a numeric field"),
		OPT_FLAG(0, "embed-source", &r->embed_source,
			 "put the text of the hot lines in the HTML page"),
		OPT_LIST(0, "source-dir", "DIR", &r->source_dirs,
			 "look for those files here first; may be repeated"),
		SELECTION_OPTIONS(&r->selection),
		TESTS_OPTIONS(&c.tests),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult report",
		.synopsis = "[OPTION]... [SOURCE]...",
		.summary = "Say where the time went, what was counted, and how the tests did.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args);
	struct error *err;

	destination_settle(&c.to, &usage);
	r->diag = destination_diag(&c.to);
	r->tests.only = c.tests.only;
	err = report_plan(r);
	if (err)
		tool_misuse(&usage, "%s", err->message);
	heap_prefer_huge_pages();
	err = run_report(&c, specs);
	err = destination_close(&c.to, error_worst(err, c.cut));
	report_release(r);
	return tool_status(err);
}
