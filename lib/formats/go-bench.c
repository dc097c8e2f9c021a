/* Go's benchmark format: a run for each line of results, and a batch for each process. */
#include "formats/go-bench.h"

#include <ctype.h>

#include "base/number.h"

/* These tell when or what was measured. As configuration they would keep all runs apart. */
#define NOT_CONFIGURATION "goos branch commit commit-time date time runstamp panic"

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

static void read_result(struct go_bench *g, struct str name, struct str text)
{
	struct str number, unit;
	double value;

	g->pending.len = 0;
	bench_add_run(&g->file->benchmarks, name);
	str_word(&text, &number);
	while (str_word(&text, &number) && str_word(&text, &unit))
		if (parse_real(number, &value))
			bench_add_metric(&g->file->benchmarks, unit, value, unit);
}

static void read_failure(struct go_bench *g, struct str text)
{
	struct str name = STR("go test");

	if (text.len)
		str_word(&text, &name);
	g->pending.len = 0;
	g->failed = true;
	bench_add_run(&g->file->benchmarks, name);
	bench_fail(&g->file->benchmarks, 1, STR("go test says FAIL"));
}

static struct error *check_pending(const struct go_bench *g)
{
	return g->pending.len ? error_new("%.*s has no readable result", STR_ARG(g->pending)) :
				NULL;
}

/* For lines whose tabs an editor has made spaces. */
static bool starts_like_result(struct str text)
{
	struct str rest = str_trim(text);

	return rest.len && (str_starts(text, "  ") || isdigit((uint8_t)rest.ptr[0]));
}

/* A key starts with a lower-case letter, and has neither an upper-case one nor a space. */
static bool eat_key(struct str *line, struct str *key)
{
	if (!str_split(line, ':', key) || !line->ptr || !islower((uint8_t)key->ptr[0]))
		return false;
	for (size_t i = 0; i < key->len; i++)
		if (!isgraph((uint8_t)key->ptr[i]) || isupper((uint8_t)key->ptr[i]) ||
		    strchr("=\\", key->ptr[i]))
			return false;
	return !line->len || isspace((uint8_t)line->ptr[0]);
}

/*
 * A benchmark runs once before go test prints its name, and what it prints then looks like
 * configuration. It gives itself away by printing the same key after the name.
 */
static void read_chatter(struct go_bench *g, struct str line)
{
	struct str key;

	if (eat_key(&line, &key) && !str_is(key, "pkg"))
		bench_configure(&g->file->benchmarks, key, STR(""));
}

static struct error *read_benchmark(struct go_bench *g, struct str line)
{
	struct str name, rest;

	str_word(&line, &name);
	rest = str_trim(line);

	/* With -v, a name alone announces a benchmark, or a group of them. */
	if (!rest.len) {
		g->begun = name;
		g->verbose = true;
	}
	if (!memchr(line.ptr, '\t', line.len) && !starts_like_result(line))
		return NULL;
	TRY(check_pending(g));
	if (is_result(line))
		read_result(g, name, line);
	else if (str_eat(&rest, "--- FAIL:"))
		read_failure(g, rest);
	else if (!str_starts(rest, "--- SKIP:"))
		g->pending = name;
	if (g->pending.len)
		read_chatter(g, rest);
	return NULL;
}

static struct error *read_verdict(struct go_bench *g, struct str line)
{
	/* A panic leaves its benchmark without a verdict of its own. */
	if (str_starts(line, "FAIL") && (g->pending.len || !g->failed))
		read_failure(g, g->pending);
	bench_end_batch(&g->file->benchmarks);
	g->verbose = false;
	return check_pending(g);
}

static void read_unit(struct go_bench *g, struct str text)
{
	struct str unit, word;

	if (!str_word(&text, &unit))
		return;
	while (str_word(&text, &word))
		if (str_eat(&word, "better="))
			bench_set_better(&g->file->benchmarks, unit, str_is(word, "higher"));
}

static void read_setting(struct go_bench *g, struct str key, struct str value)
{
	struct bench_list *l = &g->file->benchmarks;
	bool is_package = str_is(key, "pkg");

	if (is_package || str_is(key, "goos")) {
		bench_end_batch(l);
		g->failed = false;
	}
	if (str_is(key, "goarch"))
		bench_describe(l, F_ARCH, value);
	else if (str_is(key, "cpu"))
		bench_describe(l, F_CPUID, value);
	else if (is_package ||
		 (!g->pending.len && !g->verbose && !str_is_among(key, NOT_CONFIGURATION)))
		bench_configure(l, key, value);
}

/* Go's own rule, which leaves out "Benchmarking". */
static bool starts_with_name(struct str line)
{
	return str_eat(&line, "Benchmark") && !(line.len && islower((uint8_t)line.ptr[0]));
}

struct error *go_bench_line(void *go_bench, struct str line)
{
	struct go_bench *g = go_bench;
	struct str text = str_trim(line), key;

	if (text.len)
		g->begun.len = 0;
	if (starts_with_name(line))
		return read_benchmark(g, line);
	if (str_is(text, "PASS") || str_is(text, "FAIL") || str_starts(line, "FAIL\t") ||
	    str_starts(line, "ok  "))
		return read_verdict(g, text);
	if (g->pending.len)
		read_chatter(g, line);
	if (g->pending.len && is_result(line))
		read_result(g, g->pending, line);
	else if (str_eat(&text, "--- FAIL:"))
		read_failure(g, text);
	else if (str_starts(text, "--- SKIP:"))
		g->pending.len = 0;
	else if (str_eat(&line, "Unit "))
		read_unit(g, line);
	else if (eat_key(&line, &key))
		read_setting(g, key, str_trim(line));
	return NULL;
}

void go_bench_finish(struct go_bench *g)
{
	struct str name = g->pending.len ? g->pending : g->begun;

	if (name.len)
		result_cut(g->file, "%.*s has no readable result", STR_ARG(name));
}

static struct error *read_go_bench(struct result_file *file)
{
	struct go_bench g = { .file = file };

	TRY(result_read_lines(file, go_bench_line, &g));
	go_bench_finish(&g);
	return NULL;
}

static bool probe(const struct file_head *head)
{
	struct str line = head->line, name;

	return str_starts(line, "goos: ") ||
	       (starts_with_name(line) && str_word(&line, &name) && is_result(line));
}

const struct result_format format_go_bench = { "go", probe, read_go_bench, NULL };
