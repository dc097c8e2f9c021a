#include "base/escape.h"
#include "oeqa/logs.h"
#include "presult/commands.h"
#include "stream/output.h"

/* A file or a pipe gets the bytes as they are. A terminal gets none that it would obey. */
static struct error *print(void *out, struct str text)
{
	struct buf *b = output_buf(out);
	struct str line, cell;

	if (!output_is_terminal(out)) {
		buf_put_str(b, text);
		return output_commit(out);
	}
	while (str_split(&text, '\n', &line)) {
		line.len -= str_ends(line, "\r");
		while (str_split(&line, '\t', &cell)) {
			escape_terminal(b, cell);
			buf_repeat(b, '\t', line.ptr != NULL);
		}
		buf_repeat(b, '\n', text.ptr != NULL);
	}
	return output_flush(out);
}

static struct error *show(const char *spec, struct log_request *request)
{
	struct output *out;
	struct error *err;

	TRY(output_open(NULL, OUTPUT_SHARED, &out));
	request->print = print;
	request->ctx = out;
	err = logs_show(spec, request);
	err = error_worst(err, output_close(out));
	output_free(out);
	return err;
}

int cmd_log(char **args)
{
	struct log_request r = { 0 };
	bool quiet = false;
	const struct option_spec options[] = {
		OPT_FLAG(0, "list-ptest", &r.list, "list the ptest suites"),
		OPT_LIST(0, "ptest", "SUITE", &r.suites, "print the log of SUITE"),
		OPT_STRING(0, "dump-ptest", "DIR", &r.dump_dir,
			   "save each ptest and LTP suite's log in DIR"),
		OPT_FLAG(0, "prepend-run", &r.prepend_run, "and there in a directory for each run"),
		OPT_FLAG(0, "raw-ptest", &r.raw, "print all that ptest-runner and LTP printed"),
		OPT_FLAG(0, "raw", &r.raw, "the same"),
		OPT_LIST(0, "reproducible", "NAME", &r.reproducible,
			 "print diffoscope's output for NAME"),
		OPT_FLAG(0, "raw-reproducible", &r.raw_reproducible,
			 "print the log of the reproducible builds"),
		OPT_FLAG('q', "quiet", &quiet, "print no remarks"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult log",
		.page = "presult-tests",
		.synopsis = "[OPTION]... [SOURCE]",
		.summary =
			"Print the logs in test results; by default, those of the tests that failed.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args);
	struct error *err;

	if (specs[0] && specs[1])
		tool_misuse(&usage, "give one source");
	tool_await_input(specs);
	r.diag = quiet ? NULL : tool_diag();
	r.failures = !r.list && !r.suites.len && !r.dump_dir && !r.raw && !r.reproducible.len &&
		     !r.raw_reproducible;
	err = show(*specs ? *specs : "-", &r);
	vec_release(&r.suites);
	vec_release(&r.reproducible);
	return tool_status(err);
}
