#include "oeqa/document.h"

#include "oeqa/edit.h"
#include "oeqa/side-logs.h"
#include "source/source.h"

static struct error *fill_in(struct oeqa_set *set, struct json *config, const char *key,
			     struct str value)
{
	if (!value.ptr || !json_is(config, JSON_OBJECT) || json_get(config, key))
		return NULL;
	return json_add(&set->arena, config, key, JSON_STRING, value) ? NULL : error_nomem();
}

static struct str unless_empty(const char *text)
{
	return text && *text ? str_from(text) : (struct str){ 0 };
}

static struct error *add_run(struct oeqa_set *set, struct json *run, const struct source_file *f)
{
	struct json *config = json_member(run, "configuration");

	if (set->defaults.series)
		TRY(fill_in(set, config, "TESTSERIES", f->directory));
	TRY(fill_in(set, config, "EXECUTED_BY", unless_empty(set->defaults.executed_by)));
	TRY(fill_in(set, config, "EXTRA_TEST_ENV", unless_empty(set->defaults.extra_test_env)));
	if (set->gather_logs)
		TRY(side_logs_gather(run, &f->file, &set->arena));
	return vec_push(&set->runs, run) ? NULL : error_nomem();
}

struct error *oeqa_set_preview(void *ctx, struct source_file *f)
{
	struct oeqa_set *set = ctx;
	const struct json *root;
	struct input *again;
	struct str text;

	if (f->format != RESULT_OEQA)
		return NULL;
	TRY(input_slurp(f->file.in, RESULT_FILE_MAX, &text));
	TRY(json_parse(input_name(f->file.in), text, &set->arena, &root));
	TRY(input_from_memory(input_name(f->file.in), text, &again));
	input_free(set->spent);
	set->spent = f->file.in;
	f->file.in = again;
	for (struct json *run = root->first; run; run = run->next)
		TRY(add_run(set, run, f));
	return NULL;
}

static struct error *only_oeqa(void *set, struct source_file *f)
{
	if (f->format == RESULT_OEQA || !f->format)
		return oeqa_set_preview(set, f);
	if (!f->file.path)
		return error_new(
			"%s: not an OEQA testresults.json; presult cat joins results of other kinds",
			input_name(f->file.in));
	diag_say(f->file.diag, "%s: left out, as it is not an OEQA testresults.json",
		 input_name(f->file.in));
	f->format = RESULT_UNKNOWN;
	return NULL;
}

static struct error *discard(void *ctx UNUSED, struct record *rec UNUSED)
{
	return NULL;
}

struct error *oeqa_set_load(struct oeqa_set *set, const char *spec, const struct diag *diag)
{
	const struct source_options opts = {
		.diag = diag,
		.demand = SOURCE_WHOLE,
		.allow_empty = true,
		.skip_logs = true,
		.preview = only_oeqa,
		.preview_ctx = set,
	};

	return source_read(spec, &opts, (struct sink){ discard, NULL });
}

void oeqa_set_release(struct oeqa_set *set)
{
	vec_release(&set->runs);
	arena_release(&set->arena);
	input_free(set->spent);
	set->spent = NULL;
}

struct json **oeqa_runs_find(const oeqa_runs *runs, struct str id)
{
	vec_for_each(run, runs)
		if (str_eq((*run)->key, id))
			return run;
	return NULL;
}

struct error *oeqa_runs_add(oeqa_runs *runs, struct json *run, struct arena *arena,
			    const struct diag *diag)
{
	const char *id = run->key.ptr;
	struct json **taken;
	bool same;

	for (unsigned n = 2; (taken = oeqa_runs_find(runs, run->key)); n++) {
		const char *numbered = arena_printf(arena, "%s_%u", id, n);

		TRY(numbered ? json_same(*taken, run, &same) : error_nomem());
		if (same)
			return NULL;
		run->key = str_from(numbered);
	}
	if (run->key.ptr != id)
		diag_say(diag, "different runs have the id '%s', so one is now '%s'", id,
			 run->key.ptr);
	return vec_push(runs, run) ? NULL : error_nomem();
}

struct error *oeqa_runs_write(struct buf *out, const oeqa_runs *runs)
{
	struct json file = { .type = JSON_OBJECT };

	vec_for_each(run, runs) {
		(*run)->next = file.first;
		file.first = *run;
	}
	return json_write(out, &file);
}

void oeqa_groups_release(struct strmap *groups)
{
	for (size_t i = 0; i < strmap_len(groups); i++) {
		oeqa_runs *runs = strmap_at(groups, i)->ptr;

		if (runs)
			vec_release(runs);
	}
	strmap_release(groups);
}
