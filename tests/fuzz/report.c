/* What a stream means: it goes into every kind of report, and its two roles are compared. */
#include "report/report.h"
#include "compare/compare.h"
#include "compare/roles.h"
#include "harness/fuzz.h"
#include "report/formats.h"
#include "stream/reader.h"

static void must(struct error *err)
{
	if (err)
		abort();
}

static bool succeeds(struct error *err)
{
	bool ok = !err;

	error_free(err);
	return ok;
}

static bool drain(struct str bytes, struct sink sink)
{
	struct reader *reader;
	struct input *in;
	struct error *err;
	bool cut;

	must(input_from_memory("fuzz", bytes, &in));
	must(reader_on(in, NULL, &reader));
	err = reader_drain(reader, sink);
	reader_free(reader);
	cut = error_is_cut(err);
	return succeeds(err) || cut;
}

static void check_printable(struct buf *text)
{
	for (size_t i = 0; i < text->len; i++)
		if ((uint8_t)text->data[i] < ' ' && text->data[i] != '\t' && text->data[i] != '\n')
			abort();
}

static void report(struct str bytes, struct report r)
{
	r.section = SECTION_ALL;
	must(report_plan(&r));
	must(report_begin(&r));
	if (drain(bytes, (struct sink){ measured_put, &r.measured }))
		error_free(report_write(&r));
	report_release(&r);
}

static void regress(struct str bytes, const struct destination *to)
{
	const struct gate gate = { 2, 50, 30, .fail_on = 1, .wants_tree = true };
	const struct selection everything = { 0 };
	struct comparison c = { .gate = &gate };
	struct roles e;

	roles_init(&e, &everything);
	if (drain(bytes, (struct sink){ roles_put, &e }) && succeeds(roles_finish(&e)) &&
	    succeeds(compare(&c, &e.of[SIDE_BASE], &e.of[SIDE_TARGET])))
		error_free(to->format->write_comparison(to, &c));
	comparison_release(&c);
	roles_release(&e);
}

static struct error *keep(void *written, struct str bytes)
{
	buf_put_str(written, bytes);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = { ".txt",	".tsv",	  ".json",  ".md",  ".svg",
					     ".folded", ".pprof", ".trace", ".html" };
	static const char *const keys[] = { NULL, "dso", "line", "tid", "cpu,sym" };
	const struct str bytes = { (const char *)data, size };
	struct buf written = { 0 };
	struct destination to = { 0 };

	must(output_open("/dev/null", OUTPUT_SHARED, &to.out));
	output_divert(to.out, keep, &written);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		to.format = report_format_by_suffix(paths[i]);
		report(bytes,
		       (struct report){ .to = &to, .by = keys[(i + size) % ARRAY_SIZE(keys)] });
		to.tree = size & 1;
		to.reverse = size & 2;
		report(bytes, (struct report){ .to = &to, .callers = "main" });
		report(bytes, (struct report){ .to = &to, .callees = "main" });
		if (to.format->write_comparison)
			regress(bytes, &to);
		must(output_flush(to.out));
		if (!to.format->is_binary)
			check_printable(&written);
		buf_clear(&written);
	}
	output_free(to.out);
	buf_release(&written);
	return 0;
}
