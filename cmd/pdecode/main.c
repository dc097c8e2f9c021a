/* pdecode: makes a stream readable, and decodes the hardware traces in it. */
#include <sched.h>

#include "annotate/annotate.h"
#include "common/filter.h"
#include "pt/decoder.h"
#include "stream/columns.h"
#include "task/stable.h"

/* One thread writes all the records, so more than a few seldom pay. */
enum { JOBS_USUAL_MAX = 16, JOBS_MAX = 256 };

#define NO_TID UINT64_MAX
#define PERIOD_MAX (UINT64_C(1) << 62)

struct settings {
	struct filter_options io;
	struct locate_options locate;
	const char *symbol, *event; /* to annotate */
	strvec source_dirs;
	bool calls, branches, insns, disassemble, summary, salvage, stable, quiet;
	uint64_t period, jobs, tid;
	struct time_range time;
	const char *fields, *types;
};

/* The stages after the decoder. Those that are not asked for stay empty. */
struct ending {
	struct columns columns;
	struct type_filter types;
	struct stable *stable;
	struct sink first;
};

static struct error *open_ending(struct ending *e, const struct settings *s, struct writer *writer)
{
	e->first = writer_sink(writer);
	if (!s->quiet)
		columns_check_names(s->types, s->fields, tool_diag());
	if (s->fields) {
		TRY(columns_init(&e->columns, s->fields, writer_output(writer)));
		e->first = columns_sink(&e->columns);
	}
	if (s->types) {
		e->types = (struct type_filter){ str_from(s->types), e->first };
		e->first = type_filter_sink(&e->types);
	}
	if (s->stable) {
		e->stable = stable_new(e->first);
		if (!e->stable)
			return error_nomem();
		e->first = stable_sink(e->stable);
	}
	return NULL;
}

static enum decode_mode mode_of(const struct settings *s)
{
	if (s->insns || s->disassemble)
		return DECODE_INSNS;
	if (s->period)
		return DECODE_SAMPLES;
	return s->branches ? DECODE_BRANCHES : s->summary ? DECODE_SUMMARY : DECODE_CALLS;
}

static int modes_given(const struct settings *s)
{
	return s->calls + s->branches + (s->insns || s->disassemble) + !!s->period + s->summary;
}

static size_t usable_cpus(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) ?
		       1 :
		       MIN((size_t)CPU_COUNT(&set), JOBS_USUAL_MAX);
}

static struct error *run_decoder(struct filter *f, const struct settings *s,
				 const struct locator *locator, struct sink next)
{
	/* Records that scroll by show progress enough. */
	bool scrolls = output_is_terminal(writer_output(f->writer)) && !s->summary;
	const struct diag diag = { tool_diag()->say, scrolls ? NULL : tool_diag()->progress, NULL };
	const struct decode_options opts = {
		.mode = mode_of(s),
		.expects_trace = modes_given(s),
		.disassemble = s->disassemble,
		.period = s->period,
		.salvage = s->salvage,
		.threads = s->jobs ? s->jobs : usable_cpus(),
		.tid = (int64_t)s->tid,
		.time = s->time,
		.locator = locator,
		.diag = s->quiet ? NULL : &diag,
	};
	struct trace_decoder *decoder = trace_decoder_new(&opts, next);
	struct error *err = decoder ? filter_pump(f, trace_decoder_sink(decoder)) : error_nomem();

	/* What was held back before a fault in the input is still worth having. */
	if (decoder)
		err = error_worst(err, trace_decoder_finish(decoder));
	trace_decoder_free(decoder);
	return err;
}

static struct error *decode(struct filter *f, const struct settings *s,
			    const struct locator *locator)
{
	struct ending ending = { 0 };
	struct error *err = open_ending(&ending, s, f->writer);

	if (!err)
		err = run_decoder(f, s, locator, ending.first);
	if (ending.stable)
		err = error_worst(err, stable_finish(ending.stable));
	stable_free(ending.stable);
	columns_release(&ending.columns);
	return err;
}

static struct error *list(struct filter *f, const struct settings *s, struct locator *locator)
{
	struct annotator a = {
		.hits.filter = { s->event, (int64_t)s->tid, s->time },
		.sources = { .dirs = &s->source_dirs, .sysroot = s->locate.sysroot },
		.out = writer_output(f->writer),
		.diag = s->quiet ? NULL : tool_diag(),
	};
	struct sink sink;
	struct error *err = annotator_open(&a, locator, &sink);

	if (!err)
		err = filter_pump(f, sink);
	if (!err)
		err = annotate(&a, str_from(s->symbol));
	annotator_release(&a);
	return err;
}

static void check_settings(const struct usage *usage, const struct settings *s)
{
	bool annotating = s->symbol, encoded = s->io.encoding > ENCODING_TEXT;

	if (modes_given(s) + annotating > 1)
		tool_misuse(usage, "give only one of --calls, --branches, --insns, --samples, "
				   "--summary and --annotate");
	if (s->fields && encoded)
		tool_misuse(usage, "--fields does not go with --json or --binary");
	if (annotating && (encoded || s->fields || s->types || s->stable))
		tool_misuse(usage, "--annotate prints a listing, which has no other form");
	if (!annotating && (s->event || s->source_dirs.len))
		tool_misuse(usage, "--event and --source-dir need --annotate");
}

int main(int argc UNUSED, char **argv)
{
	struct settings s = { .tid = NO_TID };
	const struct option_spec options[] = {
		OPT_HEADING("What an Intel PT trace becomes"),
		OPT_FLAG(0, "calls", &s.calls, "calls and returns (the default)"),
		OPT_FLAG(0, "branches", &s.branches, "each branch that was taken"),
		OPT_FLAG(0, "insns", &s.insns, "each instruction"),
		OPT_FLAG(0, "asm", &s.disassemble, "each instruction, disassembled"),
		OPT_NUMBER(0, "samples", "N", &s.period, 1, PERIOD_MAX,
			   "a stack for every N instructions of a thread"),
		OPT_FLAG(0, "summary", &s.summary, "the number of instructions of each thread"),
		OPT_FLAG(0, "salvage", &s.salvage, "after a gap, go on at the next known address"),
		OPT_NUMBER('j', "jobs", "N", &s.jobs, 1, JOBS_MAX, "decode on N threads"),
		LOCATE_OPTIONS(&s.locate),
		OPT_HEADING("Selection"),
		OPT_NUMBER(0, "tid", "TID", &s.tid, 0, INT32_MAX, "keep only what this thread did"),
		OPT_CALL(0, "time", "A..B", option_time_range, &s.time,
			 "keep only this time, such as 0.5s..2s"),
		OPT_STRING(0, "type", "TYPE,...", &s.types, "keep only records of these types"),
		OPT_HEADING("Annotation"),
		OPT_STRING(0, "annotate", "SYMBOL", &s.symbol,
			   "list a function's source and code, with shares"),
		OPT_STRING(0, "event", "NAME", &s.event,
			   "of this event's samples, not of the first"),
		OPT_LIST(0, "source-dir", "DIR", &s.source_dirs,
			 "look for source files in DIR first"),
		OPT_HEADING("Output"),
		FILTER_OPTIONS(&s.io),
		OPT_CALL(0, "json", NULL, option_encoding, &s.io, "write JSON Lines"),
		OPT_STRING(0, "fields", "KEY,...", &s.fields, "write only these fields, as TSV"),
		OPT_FLAG(0, "stable", &s.stable, "drop what differs between two runs, for diff"),
		OPT_FLAG('q', "quiet", &s.quiet, "make no remarks"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pdecode",
		.synopsis = "[OPTION]... [FILE]...\n--annotate SYMBOL [OPTION]... [FILE]...",
		.summary = "Make a stream readable, and decode the Intel PT traces in it.",
		.options = options,
	};
	char **paths = tool_parse(&usage, argv + 1);
	struct locator *locator = NULL;
	struct filter f;
	struct error *err;

	check_settings(&usage, &s);
	err = filter_open(&f, &s.io, paths);
	if (!err)
		err = locator_new(&s.locate, &locator);
	if (!err)
		err = s.symbol ? list(&f, &s, locator) : decode(&f, &s, locator);
	locator_free(locator);
	vec_release(&s.locate.debug_dirs);
	vec_release(&s.source_dirs);
	return tool_status(filter_close(&f, err));
}
