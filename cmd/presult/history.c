/* presult history: what changed, and at which commit? */
#include "compare/blame.h"
#include "presult/commands.h"
#include "presult/report-output.h"

struct history_request {
	struct destination to;
	struct selection selection;
	struct gate gate;

	struct source source;
	struct history history;
	struct history_changes changes;
};

static struct error *show_history(struct history_request *r, char **specs)
{
	const struct stored_revisions revisions = { &r->source, &r->selection };
	struct history *h = &r->history;

	TRY(destination_open(&r->to, specs));
	TRY(source_open_history(&r->source, *specs, destination_diag(&r->to)));
	TRY(revisions_summarize(&revisions, h));
	TRY(history_close(h));
	if (!strmap_len(&h->metrics) && !strmap_len(&h->tests))
		return error_new("%s: no revision has a metric or a test%s", *specs,
				 r->selection.where.len ? " that --where selects" : "");
	TRY(history_find_changes(&r->changes));
	TRY(history_blame(&r->changes, &revisions));
	return r->to.format->write_history(&r->to, &r->changes);
}

int cmd_history(char **args)
{
	struct history_request r = {
		.to = DESTINATION_INIT,
		.gate = GATE_INIT,
		.history.noise = DEFAULT_NOISE,
		.changes = { .history = &r.history, .gate = &r.gate },
	};
	const struct option_spec options[] = {
		DESTINATION_OPTIONS(&r.to, "text, tsv, json, markdown, html or svg"),
		OPT_CALL(0, "threshold", "[GLOB=]PERCENT", option_threshold, &r.gate,
			 "the change that matters (2); may be repeated"),
		OPT_LIST(0, "gate", "GLOB", &r.gate.globs,
			 "only these metrics and tests; may be repeated"),
		SELECTION_OPTIONS(&r.selection),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult history",
		.page = "presult-history",
		.synopsis = "[OPTION]... REPO[::BRANCH]\n[OPTION]... REPO::FROM..TO",
		.summary =
			"Say what changed in a store, at which commit, and which tests are flaky.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args);
	struct error *err;

	if (!specs[0] || specs[1])
		tool_misuse(&usage, "give one store, such as results::main");
	destination_settle(&r.to, &usage);
	if (!r.to.format->write_history)
		tool_misuse(&usage, "a history cannot be written as %s", r.to.format->name);
	err = destination_close(&r.to, show_history(&r, specs));
	history_changes_release(&r.changes);
	history_release(&r.history);
	source_close(&r.source);
	gate_release(&r.gate);
	selection_release(&r.selection);
	return tool_status(err);
}
