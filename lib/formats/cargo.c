/* What `cargo bench` and `cargo test` print, with Rust's own harness, Criterion or Iai. */
#include "base/number.h"
#include "formats/format.h"

struct cargo {
	struct result_file *file;
	struct str
		title; /* the last line without indentation: a name may stand above its results */
	const char *counted; /* the title whose counts are coming */
	struct str begun;    /* a benchmark that is yet to give its result */
	bool talking;	     /* the last test has printed something before its verdict */
	bool running;	     /* between "running N tests" and "test result:" */
};

/* Rust's harness puts commas between the thousands. */
static bool parse_grouped(struct str text, double *value)
{
	char digits[NUMBER_MAX];
	size_t len = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (len == sizeof(digits))
			return false;
		if (text.ptr[i] != ',')
			digits[len++] = text.ptr[i];
	}
	return parse_real((struct str){ digits, len }, value);
}

/* Splits @line around the first @marker. */
static bool split_at(struct str line, const char *marker, struct str *before, struct str *after)
{
	const char *at = str_find(line, marker);

	if (!at)
		return false;
	*before = str_trim(str_span(line.ptr, at));
	*after = str_trim(str_span(at + strlen(marker), line.ptr + line.len));
	return true;
}

/* With --nocapture a test's own output comes before its verdict, so the last word on it counts. */
static void read_verdict(struct cargo *c, struct str text)
{
	struct str *status = &test_list_last(&c->file->tests)->status;

	if (str_is(text, "ignored") || str_starts(text, "ignored,"))
		*status = STR("SKIPPED");
	else if (str_ends(text, "FAILED") || str_starts(text, "FAILED "))
		*status = STR("FAILED");
	else if (str_ends(text, "ok") || str_starts(text, "ok <"))
		*status = STR("PASSED");
}

/* "test NAME ... bench: 1,234.5 ns/iter (+/- 12)", or "... ok" */
static struct error *read_test(struct cargo *c, struct str name, struct str verdict)
{
	struct str number, unit;
	double value;

	if (!str_eat(&verdict, "bench:")) {
		TRY(test_list_add(&c->file->tests, name, STR("UNKNOWN")));
		read_verdict(c, verdict);
		c->talking = !str_is_among(verdict, "ok FAILED ignored");
		return NULL;
	}
	if (!str_word(&verdict, &number) || !parse_grouped(number, &value) ||
	    !str_word(&verdict, &unit) || !str_find(verdict, "(+/-"))
		return error_new("%.*s has no readable result", STR_ARG(name));
	bench_add_run(&c->file->benchmarks, name);
	bench_add_metric(&c->file->benchmarks, unit, value, unit);
	return NULL;
}

/* "LOW UNIT ESTIMATE UNIT HIGH UNIT]" */
static bool parse_estimate(struct str text, double *value, struct str *unit)
{
	struct str words[4];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!str_word(&text, &words[i]))
			return false;
	*unit = words[3];
	return parse_real(words[2], value) && str_ends(text, "]");
}

static bool is_estimate(struct str line, struct str *name, struct str *rest)
{
	return split_at(line, "time:   [", name, rest) && !str_find(*rest, "%");
}

/* "  Instructions:  1243 (+1.1%)", or "1243|1229" with the last run's */
static bool is_count(struct str line, struct str *name, double *value)
{
	struct str rest, number;

	return str_starts(line, "  ") && split_at(line, ":", name, &rest) &&
	       (str_is(*name, "Instructions") || str_is(*name, "Estimated Cycles")) &&
	       str_word(&rest, &number) && str_split(&number, '|', &rest) &&
	       parse_real(rest, value);
}

static struct error *read_line(void *ctx, struct str line)
{
	struct cargo *c = ctx;
	struct str name, rest;
	double value;

	c->talking &= !str_starts(line, "test ") && !str_is(line, "failures:");
	if (c->talking)
		read_verdict(c, str_trim(line));
	if (line.len && line.ptr[0] != ' ')
		c->title = str_trim(line);
	if (is_count(line, &name, &value) && c->title.len) {
		if (c->counted != c->title.ptr)
			bench_add_run(&c->file->benchmarks, c->title);
		c->counted = c->title.ptr;
		bench_add_metric(&c->file->benchmarks, name, value, STR(""));
	} else if (str_starts(line, "error: bench failed")) {
		bench_add_run(&c->file->benchmarks, STR("cargo bench"));
		bench_fail(&c->file->benchmarks, 1, line);
	} else if (is_estimate(line, &name, &rest)) {
		name = name.len ? name : c->title;
		if (!parse_estimate(rest, &value, &rest))
			return error_new("%.*s has no readable result", STR_ARG(name));
		bench_add_value(&c->file->benchmarks, name, "time",
				str_is(rest, "ps") ? value / 1000 : value,
				str_is(rest, "ps") ? STR("ns") : rest);
		c->begun.len = 0;
	} else if (str_starts(line, "running ") || str_starts(line, "test result: ")) {
		c->running = line.ptr[0] == 'r' && str_find(line, " test");
		bench_end_batch(&c->file->benchmarks);
	} else if (str_eat(&line, "test ") && split_at(line, " ... ", &name, &rest)) {
		c->begun.len = 0;
		return read_test(c, name, rest);
	} else if (str_eat(&line, "Benchmarking ") &&
		   split_at(line, ": Warming up", &name, &rest)) {
		c->begun = name;
	} else if (str_starts(str_trim(line), "Running ")) {
		bench_end_batch(&c->file->benchmarks);
	}
	return NULL;
}

static struct error *read_cargo(struct result_file *file)
{
	struct cargo c = { .file = file, .title = STR("") };

	TRY(result_read_lines(file, read_line, &c));
	if (c.running || c.begun.len)
		result_cut(file, "%s",
			   c.running ? "no \"test result\" line" : "a benchmark has no result");

	/* Among benchmarks the tests are all ignored, and only a failure says anything. */
	if (!file->benchmarks.runs.len)
		return result_put_tests(file);
	vec_for_each(test, &file->tests.entries) {
		if (outcome_of(test->status) != OUTCOME_FAILED)
			continue;
		bench_add_run(&file->benchmarks, test->name);
		bench_fail(&file->benchmarks, 1, STR("cargo says FAILED"));
	}
	return NULL;
}

static bool probe(const struct file_head *head)
{
	struct str line = head->line, name, rest;

	if (is_estimate(line, &name, &rest) || is_count(line, &name, &(double){ 0 }))
		return true;
	if (str_eat(&line, "running "))
		return str_word(&line, &name) && parse_u64(name, &(uint64_t){ 0 }) &&
		       str_is_among(str_trim(line), "test tests");
	return str_starts(line, "test ") && str_find(line, " ... bench:");
}

const struct result_format format_cargo = { "cargo", probe, read_cargo, NULL };
