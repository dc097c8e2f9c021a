#include "report/junit-file.h"

#include <unistd.h>

#include "formats/oeqa-log.h"
#include "report/junit.h"
#include "source/source.h"
#include "stream/output.h"

/* With its slash; empty for the current one. */
static struct str directory_of(const char *path)
{
	struct str dir = str_from(path);

	dir.len -= str_basename(dir).len;
	return dir;
}

static struct error *choose_paths(struct junit_request *r, struct arena *arena)
{
	const char *build = getenv("BUILDDIR");

	if (!r->source)
		r->source = build && *build ?
				    arena_printf(arena, "%s/tmp/log/oeqa/" OEQA_FILE, build) :
				    "-";
	if (!r->source)
		return error_nomem();

	/* Beside results of another kind, a junit.xml would be somebody else's. */
	if (r->path || !str_ends(str_from(r->source), ".json") || access(r->source, F_OK))
		return NULL;
	r->path = arena_printf(arena, "%.*sjunit.xml", STR_ARG(directory_of(r->source)));
	return r->path ? NULL : error_nomem();
}

static struct error *convert(const struct junit_request *r, struct measured *results,
			     struct output *out)
{
	const struct source_options opts = { .diag = r->diag,
					     .demand = r->partial ? SOURCE_PARTIAL : SOURCE_WHOLE };
	struct str dir = directory_of(r->path);

	TRY(source_read(r->source, &opts, (struct sink){ measured_put, results }));
	if (!results->tested.len)
		return error_new("%s: there are no tests in these results", r->source);
	TRY(render_junit(output_buf(out), results, r->attach ? &dir : NULL));
	TRY(output_close(out));
	if (r->path && strcmp(r->path, "-") != 0)
		diag_say(r->diag, "wrote %s", r->path);
	return NULL;
}

struct error *junit_convert(struct junit_request r)
{
	static const struct selection everything;
	struct measured results = { .selection = &everything,
				    .test_filter = { .keep_all = true, .durations = true },
				    .join_parts = true };
	struct arena arena = { 0 };
	struct output *out = NULL;
	struct error *err = choose_paths(&r, &arena);

	if (!err)
		err = output_open(r.path, OUTPUT_SHARED, &out);
	if (!err)
		err = convert(&r, &results, out);
	output_free(out);
	measured_release(&results);
	arena_release(&arena);
	return err;
}
