#include "report/junit.h"

#include <unistd.h>

#include "common/filter.h"
#include "formats/oeqa-log.h"
#include "presult/commands.h"
#include "source/save.h"
#include "source/source.h"

struct conversion {
	const char *source, *path; /* the latter is NULL for standard output */
	bool attach, partial;
	struct arena arena;
	struct measured results;
	struct output *out;
};

/* @name in the directory that holds @path. NULL when memory runs out. */
static const char *beside(struct conversion *c, const char *path, const char *name)
{
	struct str dir = str_from(path);

	dir.len -= str_basename(dir).len;
	return arena_printf(&c->arena, "%.*s%s", STR_ARG(dir), name);
}

static struct error *save_log(void *ctx, const char *name, struct str log)
{
	struct conversion *c = ctx;
	const char *path = beside(c, c->path, name);

	return path ? save_file(path, log) : error_nomem();
}

static struct error *choose_paths(struct conversion *c)
{
	const char *build = getenv("BUILDDIR");

	if (!c->source)
		c->source = build && *build ?
				    arena_printf(&c->arena, "%s/tmp/log/oeqa/" OEQA_FILE, build) :
				    "-";
	if (!c->source)
		return error_nomem();

	/* Beside results of another kind, a junit.xml would be somebody else's. */
	if (c->path || !str_ends(str_from(c->source), ".json") || access(c->source, F_OK))
		return NULL;
	c->path = beside(c, c->source, "junit.xml");
	return c->path ? NULL : error_nomem();
}

static struct error *convert(struct conversion *c, const struct diag *diag)
{
	const struct source_options opts = { .diag = diag,
					     .demand = c->partial ? SOURCE_PARTIAL : SOURCE_WHOLE };
	const struct junit_attacher attacher = { save_log, c };

	TRY(choose_paths(c));
	TRY(output_open(c->path, OUTPUT_SHARED, &c->out));
	TRY(source_read(c->source, &opts, (struct sink){ measured_put, &c->results }));
	if (!c->results.tested.len)
		return error_new("%s: there are no tests in these results", c->source);
	TRY(render_junit(output_buf(c->out), &c->results, c->attach ? &attacher : NULL));
	TRY(output_close(c->out));
	if (c->path && strcmp(c->path, "-") != 0)
		diag_say(diag, "wrote %s", c->path);
	return NULL;
}

int cmd_junit(char **args)
{
	static const struct selection everything;
	struct conversion c = { .results = { .selection = &everything,
					     .test_filter = { .keep_all = true, .durations = true },
					     .join_parts = true } };
	bool quiet = false;
	const struct option_spec options[] = {
		OPT_STRING('o', "output", "FILE", &c.path,
			   "write to FILE, not to junit.xml beside a .json"),
		OPT_STRING('j', "junit_xml_path", "FILE", &c.path, "the same"),
		OPT_FLAG('a', "attach-log-files", &c.attach,
			 "save the ptest logs in test-logs/ beside it"),
		OPT_FLAG(0, "partial", &c.partial, "accept input that is cut"),
		OPT_FLAG('q', "quiet", &quiet, "print no remarks"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult junit",
		.synopsis = "[OPTION]... [SOURCE]",
		.summary = "Write test results as JUnit XML.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args);
	struct error *err;

	if (specs[0] && specs[1])
		tool_misuse(&usage, "give one source");
	c.source = *specs;
	err = convert(&c, quiet ? NULL : tool_diag());
	output_free(c.out);
	measured_release(&c.results);
	arena_release(&c.arena);
	return tool_status(err);
}
