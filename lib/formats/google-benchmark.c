/* Google Benchmark's JSON: a run for each repetition. Its aggregates are not observations. */
#include "base/strmap.h"
#include "formats/emit.h"

struct benchmarks {
	const struct result_file *file;
	const struct json *context;
	struct strmap repetitions; /* by name: how many so far */
};

static bool is_counter(const struct json *member)
{
	static const char *const bookkeeping[] = {
		"family_index", "per_family_instance_index",
		"repetitions",	"repetition_index",
		"threads",	"iterations",
		"real_time",	"cpu_time",
	};

	for (size_t i = 0; i < ARRAY_SIZE(bookkeeping); i++)
		if (str_is(member->key, bookkeeping[i]))
			return false;
	return member->type == JSON_NUMBER;
}

static struct error *emit_time(const struct result_file *file, const struct json *entry,
			       const char *key)
{
	const char *unit = json_string(json_get(entry, "time_unit"));
	struct metric time = { .name = key, .unit = unit ? unit : "ns" };

	if (!json_real(json_get(entry, key), &time.value))
		return result_error(file, entry->line, "a benchmark's \"%s\" is not a number", key);
	return result_put_metric(file, time);
}

static struct error *emit_metrics(const struct result_file *file, const struct json *entry)
{
	TRY(emit_time(file, entry, "real_time"));
	TRY(emit_time(file, entry, "cpu_time"));
	json_for_each(member, entry) {
		struct metric counter = {
			.name = member->key.ptr,
			.unit = str_is(member->key, "bytes_per_second") ? "B/s" : NULL,
			.higher_is_better =
				str_ends(member->key, "_per_second") || str_ends(member->key, "/s"),
		};

		if (is_counter(member) && json_real(member, &counter.value))
			TRY(result_put_metric(file, counter));
	}
	return NULL;
}

static bool is_aggregate(const struct json *entry)
{
	return str_is(str_from(json_string(json_get(entry, "run_type"))), "aggregate");
}

static struct error *read_entry(struct benchmarks *b, const struct json *entry, const char *name)
{
	struct strmap_entry *count = strmap_intern(&b->repetitions, str_from(name), NULL);
	const char *message = json_string(json_get(entry, "error_message"));
	struct record run;

	if (!count)
		return error_nomem();
	imported_run_init(&run, "google-benchmark", name);
	record_set_u64(&run, F_REP, ++count->number);
	record_set_text(&run, F_CMD, json_string(json_get(b->context, "executable")));
	record_set_text(&run, F_HOST, json_string(json_get(b->context, "host_name")));
	TRY(result_put_run(b->file, &run));
	if (json_is(json_get(entry, "error_occurred"), JSON_TRUE))
		return result_put_end(b->file, 1, message ? message : "an error occurred");
	if (!json_is(json_get(entry, "skipped"), JSON_TRUE))
		TRY(emit_metrics(b->file, entry));
	return result_put_end(b->file, 0, NULL);
}

/* With --benchmark_report_aggregates_only, the mean is the one observation there is. */
static struct error *read_aggregate(struct benchmarks *b, const struct json *entry)
{
	const char *name = json_string(json_get(entry, "run_name"));

	if (!name || strmap_find(&b->repetitions, str_from(name)) ||
	    !str_is(str_from(json_string(json_get(entry, "aggregate_name"))), "mean"))
		return NULL;
	diag_say(b->file->diag,
		 "%s: line %lu: '%s' has only aggregates, so its mean counts as one repetition; "
		 "run it without --benchmark_report_aggregates_only",
		 input_name(b->file->in), entry->line, name);
	return read_entry(b, entry, name);
}

static struct error *read_entries(const struct result_file *file, const struct json *root)
{
	struct benchmarks b = { .file = file, .context = json_get(root, "context") };
	const struct json *entry = json_first(json_get(root, "benchmarks"));
	struct error *err = NULL;

	for (; entry && !err; entry = entry->next) {
		const char *name = json_string(json_get(entry, "name"));

		if (!name)
			err = result_error(file, entry->line, "a benchmark has no \"name\"");
		else
			err = is_aggregate(entry) ? read_aggregate(&b, entry) :
						    read_entry(&b, entry, name);
	}
	strmap_release(&b.repetitions);
	return err;
}

/*
 * The library writes NaN and Infinity, which JSON lacks: the variation of a counter
 * that is always 0 is enough. They become empty arrays, in place.
 */
static void blank_non_numbers(char *text, size_t len)
{
	bool quoted = false;

	for (size_t i = 0; i < len; i++) {
		struct str rest = { text + i, len - i };

		if (quoted || text[i] == '"') {
			quoted ^= text[i] == '"';
			i += text[i] == '\\';
			continue;
		}
		str_eat(&rest, "-");
		if (!str_eat(&rest, "NaN") && !str_eat(&rest, "Infinity"))
			continue;
		memset(text + i, ' ', len - i - rest.len);
		text[i] = '[';
		text[i + 1] = ']';
	}
}

struct error *read_google_benchmark(const struct result_file *file)
{
	struct arena arena = { 0 };
	const struct json *root;
	struct error *err;
	struct str text;

	TRY(input_slurp(file->in, RESULT_FILE_MAX, &text));
	blank_non_numbers((char *)text.ptr, text.len);
	err = json_parse(input_name(file->in), text, &arena, &root);
	if (!err)
		err = read_entries(file, root);
	arena_release(&arena);
	return err;
}
