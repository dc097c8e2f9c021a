/* What `go test -bench` prints: a run for each line of results. */
#include <ctype.h>

#include "base/number.h"
#include "base/strmap.h"
#include "formats/colour.h"
#include "formats/emit.h"

struct go_bench {
	const struct result_file *file;
	unsigned long line;
	struct arena scratch;
	struct strmap repetitions; /* by package and name: how many so far */
	struct str arch, cpu, package;
	struct str pending; /* a name whose numbers are to follow the benchmark's own output */
	struct str begun;   /* the one that the last line announced, with -v */
	bool failed;	    /* in this package */
};

static struct error *begin_run(struct go_bench *g, struct str name)
{
	const char *key =
		arena_printf(&g->scratch, "%.*s %.*s", STR_ARG(g->package), STR_ARG(name));
	struct strmap_entry *count =
		key ? strmap_intern(&g->repetitions, str_from(key), NULL) : NULL;
	struct record run;

	if (!count)
		return error_nomem();
	imported_run_init(&run, "go", NULL);
	record_set_str(&run, F_NAME, name);
	record_set_u64(&run, F_REP, ++count->number);
	if (g->arch.len)
		record_set_str(&run, F_ARCH, g->arch);
	if (g->cpu.len)
		record_set_str(&run, F_CPUID, g->cpu);
	if (g->package.len)
		TRY(imported_run_configure(&run, &g->scratch, STR("pkg"), g->package));
	return result_put_run(g->file, &run);
}

/* Is @text a count of iterations, then pairs of a number and a unit? */
static bool is_result(struct str text)
{
	struct str word;
	uint64_t iterations;
	size_t words = 1;

	if (!str_word(&text, &word) || !parse_u64(word, &iterations) || !iterations)
		return false;
	for (; str_word(&text, &word); words++)
		if (words % 2 && !parse_real(word, &(double){ 0 }) && !str_is(word, "NaN") &&
		    !str_ends(word, "Inf"))
			return false;
	return words > 1 && words % 2;
}

static struct error *read_result(struct go_bench *g, struct str name, struct str text)
{
	struct str value, unit;

	g->pending.len = 0;
	TRY(begin_run(g, name));
	str_word(&text, &value);
	while (str_word(&text, &value) && str_word(&text, &unit)) {
		struct metric metric = { .higher_is_better = str_ends(unit, "/s") };

		metric.name = metric.unit = arena_str(&g->scratch, unit).ptr;
		if (!metric.name)
			return error_nomem();
		if (parse_real(value, &metric.value))
			TRY(result_put_metric(g->file, metric));
	}
	return result_put_end(g->file, 0, NULL);
}

static struct error *read_failure(struct go_bench *g, struct str text)
{
	struct str name = STR("go test");

	str_word(&text, &name);
	g->pending.len = 0;
	g->failed = true;
	TRY(begin_run(g, name));
	return result_put_end(g->file, 1, "go test says FAIL");
}

static struct error *check_pending(const struct go_bench *g)
{
	if (!g->pending.len)
		return NULL;
	return result_error(g->file, g->line, "%.*s has no readable result", STR_ARG(g->pending));
}

/* For lines whose tabs an editor has made spaces. */
static bool starts_like_result(struct str text)
{
	struct str rest = str_trim(text);

	return rest.len && (str_starts(text, "  ") || isdigit((uint8_t)rest.ptr[0]));
}

static struct error *read_benchmark(struct go_bench *g, struct str line)
{
	struct str name, rest;

	str_word(&line, &name);
	if (is_result(line)) {
		TRY(check_pending(g));
		return read_result(g, name, line);
	}

	/* With -v, a name alone announces a benchmark, or a group of them. */
	rest = str_trim(line);
	if (!rest.len)
		g->begun = name;
	if (!memchr(line.ptr, '\t', line.len) && !starts_like_result(line))
		return NULL;
	TRY(check_pending(g));
	if (str_eat(&rest, "--- FAIL:"))
		return read_failure(g, rest);
	if (!str_starts(rest, "--- SKIP:"))
		g->pending = name;
	return NULL;
}

static struct error *read_verdict(struct go_bench *g, struct str line)
{
	/* A panic leaves its benchmark without a verdict of its own. */
	if (str_starts(line, "FAIL") && (g->pending.len || !g->failed))
		return read_failure(g, g->pending);
	return check_pending(g);
}

/* Go's own rule, which leaves out "Benchmarking". */
static bool starts_with_name(struct str line)
{
	return str_eat(&line, "Benchmark") && !(line.len && islower((uint8_t)line.ptr[0]));
}

static struct error *read_line(struct go_bench *g, struct str line)
{
	struct str text = str_trim(line);

	arena_clear(&g->scratch);
	g->begun.len = 0;
	if (starts_with_name(line))
		return read_benchmark(g, line);
	if (g->pending.len && is_result(line))
		return read_result(g, g->pending, line);
	if (str_eat(&text, "--- FAIL:"))
		return read_failure(g, text);
	if (str_is(text, "PASS") || str_is(text, "FAIL") || str_starts(line, "FAIL\t") ||
	    str_starts(line, "ok  "))
		return read_verdict(g, text);
	if (str_starts(text, "--- SKIP:")) {
		g->pending.len = 0;
	} else if (str_eat(&line, "goarch:")) {
		g->arch = str_trim(line);
	} else if (str_eat(&line, "cpu:")) {
		g->cpu = str_trim(line);
	} else if (str_eat(&line, "pkg:")) {
		g->package = str_trim(line);
		g->failed = false;
	}
	return NULL;
}

static struct error *read_lines(struct go_bench *g, struct str text)
{
	struct str line;

	while (str_line(&text, &line)) {
		g->line++;
		TRY(read_line(g, line));
	}
	if (!g->pending.len)
		g->pending = g->begun;
	if (g->pending.len)
		return result_cut(g->file, g->line, "%.*s has no readable result",
				  STR_ARG(g->pending));
	return NULL;
}

struct error *read_go_bench(const struct result_file *file)
{
	struct go_bench g = { .file = file, .package = STR(""), .pending = STR("") };
	struct buf plain = { 0 };
	struct error *err;
	struct str text;

	TRY(input_slurp(file->in, RESULT_FILE_MAX, &text));
	err = strip_colour(&plain, &text) ?: read_lines(&g, text);
	buf_release(&plain);
	arena_release(&g.scratch);
	strmap_release(&g.repetitions);
	return err;
}
