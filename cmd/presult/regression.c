/* presult regression and regression-git: did it get worse, and where? */
#include "compare/sources.h"
#include "presult/commands.h"
#include "presult/report-output.h"
#include "report/comparison.h"

struct regression {
	struct destination to;
	struct selection selection;
	struct gate gate;
	struct revs_request revs;
	bool partial, exit_zero;

	struct compared_source sides[SIDES];
	struct comparison comparison;
};

/* What the user would not see otherwise goes to standard error. */
static struct error *conclude(const struct regression *r)
{
	const struct diag *diag = destination_diag(&r->to);
	const struct comparison *c = &r->comparison;
	struct buf outcome = { 0 };

	if (r->to.path || r->to.format->sheet == FORMAT_TSV)
		vec_for_each(remark, &c->remarks)
			diag_say(diag, "%s", *remark);
	render_outcome(&outcome, c);
	if (r->to.path && c->outcome != GATE_PASSED)
		diag_say(diag, "%s", buf_cstr(&outcome));
	buf_release(&outcome);
	return c->outcome != GATE_FAILED || r->exit_zero ? NULL :
							   error_of(ERROR_NEGATIVE, "%s", "");
}

/* @specs are one store, or else none, one or two sources. */
static struct error *open_sources(struct regression *r, char **specs, bool of_store)
{
	struct source *base = &r->sides[SIDE_BASE].source;
	struct source *target = &r->sides[SIDE_TARGET].source;
	const struct diag *diag = destination_diag(&r->to);

	if (!of_store) {
		TRY(source_open(base, specs[0] ? specs[0] : "-", diag));
		return specs[0] && specs[1] ? source_open(target, specs[1], diag) : NULL;
	}
	TRY(source_open_chosen(base, target, specs[0], &r->revs));
	diag_say(diag, "comparing %s with %s", base->name, target->name);
	return NULL;
}

static struct error *run_gate(struct regression *r, char **specs, bool of_store)
{
	for (enum side s = 0; s < SIDES; s++) {
		r->sides[s].opts.diag = destination_diag(&r->to);
		r->sides[s].opts.demand = r->partial ? SOURCE_PARTIAL : SOURCE_WHOLE;
	}
	TRY(destination_open(&r->to, specs));
	TRY(open_sources(r, specs, of_store));
	TRY(compare_sources(&r->comparison, r->sides, &r->selection));
	TRY(r->to.format->write_comparison(&r->to, &r->comparison));
	TRY(output_flush(r->to.out));
	return conclude(r);
}

static void check_usage(struct regression *r, const struct usage *usage, char **args, bool of_store)
{
	const char *base_id = r->sides[SIDE_BASE].opts.run_id;
	const char *target_id = r->sides[SIDE_TARGET].opts.run_id;
	size_t count = 0;

	while (args[count])
		count++;
	if (of_store ? count != 1 : count > SIDES)
		tool_misuse(usage, "give %s",
			    of_store ? "one REPO" : "no more than BASE and TARGET");
	if (count == SIDES && !strcmp(args[0], "-") && !strcmp(args[1], "-"))
		tool_misuse(usage, "only one source can be standard input");
	if (!of_store && count < SIDES && (base_id || target_id))
		tool_misuse(usage, "-b and -t need both BASE and TARGET");
	destination_settle(&r->to, usage);
	if (!r->to.format->write_comparison)
		tool_misuse(usage, "a comparison cannot be written as %s", r->to.format->name);
	if (r->gate.confidence < 50 || r->gate.confidence >= 100)
		tool_misuse(usage, "--confidence is a percentage from 50 to below 100, such as 99");
	r->gate.any_config = base_id && target_id;
	r->gate.wants_tree = r->to.tree || r->to.format->draws_tree;
}

static int finish(struct regression *r, struct error *err)
{
	err = destination_close(&r->to, err);
	if (!err && !r->comparison.could_fail && !r->exit_zero)
		err = error_new(
			"there is no test or metric to judge, so the gate could not have failed; "
			"--exit-zero only shows the comparison");
	comparison_release(&r->comparison);
	compared_sources_release(r->sides);
	selection_release(&r->selection);
	gate_release(&r->gate);
	return tool_status(err);
}

static int regression(char **args, struct usage usage, bool of_store)
{
	struct regression r = {
		.to = DESTINATION_INIT,
		.gate = GATE_INIT,
		.comparison.gate = &r.gate,
	};
	const struct option_spec options[] = {
		DESTINATION_OPTIONS(&r.to, "text, tsv, json, markdown, html or svg"),
		TREE_OPTIONS(&r.to, "a call tree of what the target adds"),
		OPT_HEADING("The gate"),
		OPT_CALL(0, "threshold", "[GLOB=]PERCENT", option_threshold, &r.gate,
			 "the change that matters (2); may be repeated"),
		OPT_CALL(0, "max", "GLOB=AMOUNT", option_ceiling, &r.gate,
			 "fail above this, such as size=2MiB; may be repeated"),
		OPT_PERCENT(0, "noise", "PERCENT", &r.gate.noise,
			    "by which times differ between batches, if unmeasured (25)"),
		OPT_PERCENT(0, "confidence", "PERCENT", &r.gate.confidence,
			    "for all the metrics together (99)"),
		OPT_LIST(0, "gate", "GLOB", &r.gate.globs,
			 "only these metrics count; may be repeated"),
		OPT_CALL(0, "fail-on", "VERDICTS", option_verdicts, &r.gate.fail_on,
			 "that fail (regression,missing,skipped,config-missing)"),
		OPT_FLAG(0, "exit-zero", &r.exit_zero, "exit 0 even if the gate fails"),
		OPT_FLAG(0, "partial", &r.partial, "accept runs that were cut or failed"),
		OPT_HEADING("What to compare"),
		OPT_STRING('b', "base-result-id", "ID", &r.sides[SIDE_BASE].opts.run_id,
			   "only this run of the base"),
		OPT_STRING('t', "target-result-id", "ID", &r.sides[SIDE_TARGET].opts.run_id,
			   "only this run of the target"),
		SELECTION_OPTIONS(&r.selection),
		/* Without its heading, this entry ends the table. */
		OPT_HEADING(of_store ? "Revisions" : NULL),
		OPT_STRING('B', "branch", "NAME", &r.revs.branch, "the tested branch of the base"),
		OPT_STRING(0, "commit", "HASH", &r.revs.commit, "its commit"),
		OPT_STRING(0, "commit-number", "N", &r.revs.count, "or its commit count"),
		OPT_STRING(0, "branch2", "NAME", &r.revs.branch2,
			   "the tested branch of the target"),
		OPT_STRING(0, "commit2", "HASH", &r.revs.commit2, "its commit"),
		OPT_STRING(0, "commit-number2", "N", &r.revs.count2, "or its commit count"),
		OPT_END,
	};

	usage.options = options;
	args = tool_parse(&usage, args);
	check_usage(&r, &usage, args, of_store);
	return finish(&r, run_gate(&r, args, of_store));
}

int cmd_regression(char **args)
{
	const struct usage usage = {
		.command = "presult regression",
		.page = "presult-regression",
		.synopsis = "[OPTION]... BASE TARGET\n[OPTION]... [SOURCE]",
		.summary =
			"Compare two sources, or the two roles of one. Exit 1 if the target is worse.",
	};

	return regression(args, usage, false);
}

int cmd_regression_git(char **args)
{
	const struct usage usage = {
		.command = "presult regression-git",
		.page = "presult-regression",
		.synopsis = "[OPTION]... REPO",
		.summary = "Compare two revisions in a store, by default the last two.",
	};

	return regression(args, usage, true);
}
