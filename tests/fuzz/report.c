/* What a stream means: it goes into every kind of report, and its two roles are compared. */
#include "compare/compare.h"
#include "harness/fuzz.h"
#include "report/comparison.h"
#include "report/folded.h"
#include "report/pprof.h"
#include "report/profile.h"
#include "report/trace.h"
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
	buf_release(text);
}

static void show(const struct measured *m, enum view_kind kind, struct output *out)
{
	struct view view = { .kind = kind, .subject = kind >= VIEW_CALLERS ? "main" : NULL };
	struct quality quality = { 0 };
	struct buf text = { 0 };
	struct sheet sheet;

	must(view_open(&view, m, profile_event(&m->profile, NULL)));
	must(quality_assess(&quality, &view));
	sheet_open(&sheet, &text, (enum format)(kind % FORMAT_SVG), false);
	must(render_hotspots(&sheet, &view, 0));
	must(render_metrics(&sheet, m));
	render_quality(&sheet, &quality);
	must(sheet_close(&sheet));
	check_printable(&text);
	must(render_folded(out, &view));
	must(render_pprof(output_buf(out), &view, &quality, false));
	quality_release(&quality);
	view_release(&view);
}

static void report(struct str bytes, const struct selection *selection, struct output *out)
{
	struct measured m = { .selection = selection, .group_by = "tid" };
	struct timeline *timeline = timeline_new(out, &m);

	m.rest = timeline_sink(timeline);
	if (drain(bytes, (struct sink){ measured_put, &m }) && succeeds(measured_finish(&m))) {
		must(timeline_finish(timeline));
		for (enum view_kind kind = 0; kind <= VIEW_CALLEES; kind++)
			show(&m, kind, out);
	}
	timeline_free(timeline);
	measured_release(&m);
}

static void regress(struct str bytes, const struct selection *selection, struct output *out)
{
	const struct gate gate = { 2, 50, .fail_on = FAIL_ON_DEFAULT, .wants_tree = true };
	struct comparison c = { 0 };
	struct buf text = { 0 };
	struct sides e;
	struct sheet sheet;

	sides_init(&e, selection);
	if (drain(bytes, (struct sink){ sides_put, &e }) && succeeds(sides_finish(&e)) &&
	    succeeds(compare(&c, &gate, &e.of[SIDE_BASE], &e.of[SIDE_TARGET]))) {
		for (enum format format = 0; format_is_sheet(format); format++) {
			sheet_open(&sheet, &text, format, false);
			must(render_comparison(&sheet, &c, 0));
			must(sheet_close(&sheet));
		}
		check_printable(&text);
		error_free(render_comparison_flame(out, &c));
	}
	comparison_release(&c);
	sides_release(&e);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct str bytes = { (const char *)data, size };
	const struct selection everything = { 0 };
	struct output *out;

	must(output_open("/dev/null", OUTPUT_SHARED, &out));
	report(bytes, &everything, out);
	regress(bytes, &everything, out);
	output_free(out);
	return 0;
}
