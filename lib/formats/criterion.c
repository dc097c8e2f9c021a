/* What Criterion leaves in target/criterion: NAME/new/sample.json, and benchmark.json beside it. */
#include "formats/format.h"

#define NAME_FILE "benchmark.json"

static struct error *read_samples(struct result_file *file, const struct json *root,
				  struct str name)
{
	const struct json *count = json_first(json_get(root, "iters"));
	double iterations, time;

	json_for_each(total, json_get(root, "times")) {
		if (!json_real(total, &time) || !json_real(count, &iterations) || iterations <= 0)
			return result_error(file, total, "a sample has no time or no iterations");
		bench_add_value(&file->benchmarks, name, "time", time / iterations, STR("ns"));
		count = count->next;
	}
	return NULL;
}

static struct error *read_named(struct result_file *file, const struct json *root)
{
	const struct json *about = NULL;
	struct buf text = { 0 };
	struct error *err = result_sibling(file, NAME_FILE, &text);

	if (!err && text.len)
		err = error_at(
			result_parse_json(NAME_FILE, buf_str(&text), &file->tests.arena, &about),
			"beside %s", input_name(file->in));
	buf_release(&text);
	TRY(err);
	return read_samples(file, root, about ? json_text(about, "full_id") : STR("criterion"));
}

static struct error *read_criterion(struct result_file *file)
{
	struct str path = str_from(file->path);

	/* The directories beside "new" are Criterion's own baselines. */
	if (str_find(path, "/") && !str_is(path, "new/sample.json") &&
	    !str_ends(path, "/new/sample.json"))
		return NULL;
	return result_read_json(file, read_named);
}

static bool probe(const struct file_head *head)
{
	return json_get(head->json, "sampling_mode") && json_get(head->json, "iters");
}

const struct result_format format_criterion = { "cargo", probe, read_criterion, NULL };
