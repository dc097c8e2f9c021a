#include "oeqa/document.h"

#include "oeqa/edit.h"
#include "oeqa/side-logs.h"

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
	struct str dir = f->full_path;

	dir.len -= MIN(str_basename(dir).len + 1, dir.len);
	if (set->defaults.series)
		TRY(fill_in(set, config, "TESTSERIES", str_basename(dir)));
	TRY(fill_in(set, config, "EXECUTED_BY", unless_empty(set->defaults.executed_by)));
	TRY(fill_in(set, config, "EXTRA_TEST_ENV", unless_empty(set->defaults.extra_test_env)));
	if (set->gather_logs)
		TRY(side_logs_gather(run, &f->file, &set->arena, &set->quota));
	return vec_push(&set->runs, run) ? NULL : error_nomem();
}

static struct error *keep_event(void *ctx, const struct json_event *event)
{
	struct oeqa_set *set = ctx;

	TRY(quota_take(&set->quota, sizeof(struct json) + event->key.len + event->text.len));
	return json_build(&set->tree, event, 0);
}

struct error *oeqa_set_read(struct oeqa_set *set, struct source_file *f)
{
	set->quota.limit = quota_of(4).limit;
	set->tree.arena = &set->arena;
	f->file.tee = keep_event;
	f->file.tee_ctx = set;
	f->file.skip_logs = true;
	TRY(source_file_read(f));
	for (struct json *run = set->tree.root->first; run; run = run->next)
		TRY(add_run(set, run, f));
	return NULL;
}

static struct error *only_oeqa(void *set, struct source_file *f)
{
	if (!f->file.in)
		return NULL;
	if (f->file.format && !strcmp(f->file.format->name, "oeqa"))
		return oeqa_set_read(set, f);
	if (!f->file.path)
		return error_new(
			"%s: not an OEQA testresults.json; presult cat joins results of other kinds",
			input_name(f->file.in));
	diag_say(f->file.diag, "%s: left out, as it is not an OEQA testresults.json",
		 input_name(f->file.in));
	return NULL;
}

static struct error *discard(void *ctx UNUSED, struct record *rec UNUSED)
{
	return NULL;
}

struct error *oeqa_set_load(struct oeqa_set *set, const struct source *source)
{
	const struct source_options opts = {
		.diag = set->diag,
		.demand = SOURCE_WHOLE,
		.allow_empty = true,
		.on_file = only_oeqa,
		.ctx = set,
	};

	return source_drain(source, &opts, (struct sink){ discard, NULL });
}

void oeqa_set_release(struct oeqa_set *set)
{
	vec_release(&set->runs);
	arena_release(&set->arena);
}

static void put_setting(const void *ctx, struct str key, struct buf *out)
{
	static const char *const aliases[][2] = {
		{ "name", "TEST_TYPE" },
		{ "series", "TESTSERIES" },
		{ "host", "HOST_NAME" },
		{ "branch", "LAYERS.meta.branch" },
		{ "commit", "LAYERS.meta.commit" },
		{ "commits", "LAYERS.meta.commit_count" },
	};
	const struct json *config = ctx;
	struct str step;

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (str_is(key, aliases[i][0]))
			key = str_from(aliases[i][1]);
	str_eat(&key, "config.");
	while (config && str_split(&key, '.', &step))
		for (config = config->first; config && !str_eq(config->key, step);)
			config = config->next;
	if (config)
		buf_put_str(out, config->text);
}

void oeqa_place(const struct layout *layout, const struct json *run, struct buf *out)
{
	/* Those of the Yocto autobuilder. */
	static const char *const templates[][2] = {
		{ "runtime", "{TEST_TYPE}/{DISTRO}/{MACHINE}/{IMAGE_BASENAME}" },
		{ "sdk", "{TEST_TYPE}/{MACHINE}/{SDKMACHINE}/{IMAGE_BASENAME}" },
		{ "sdkext", "{TEST_TYPE}/{MACHINE}/{SDKMACHINE}/{IMAGE_BASENAME}" },
		{ "oeselftest", "{TEST_TYPE}/{TESTSERIES}/{MACHINE}" },
		{ "manual", "{TEST_TYPE}/{TEST_MODULE}/{MACHINE}/{IMAGE_BASENAME}" },
	};
	const struct json *config = json_get(run, "configuration");
	struct layout_subject subject = { json_text(config, "TEST_TYPE"), "{TEST_TYPE}/{MACHINE}",
					  put_setting, config };

	for (size_t i = 0; i < ARRAY_SIZE(templates); i++)
		if (str_is(subject.name, templates[i][0]))
			subject.template = templates[i][1];
	layout_place(layout, &subject, out);
}

struct error *oeqa_group_append(struct oeqa_group *g, struct json *run)
{
	struct strmap_entry *place = strmap_intern(&g->places, run->key, NULL);

	if (!place || !vec_push(&g->runs, run))
		return error_nomem();
	place->number = g->runs.len - 1;
	return NULL;
}

struct json **oeqa_group_find(const struct oeqa_group *g, struct str id)
{
	const struct strmap_entry *place = strmap_find(&g->places, id);

	return place ? &g->runs.items[place->number] : NULL;
}

void oeqa_group_release(struct oeqa_group *g)
{
	vec_release(&g->runs);
	strmap_release(&g->places);
}

struct error *oeqa_groups_add(struct oeqa_set *set, struct strmap *groups, struct buf *key,
			      struct json *run)
{
	struct oeqa_group *g = strmap_value(groups, buf_str(key), sizeof(*g));
	const char *id = run->key.ptr;
	struct json **taken;
	bool same;

	if (!g || key->failed)
		return error_nomem();
	for (unsigned n = 2; (taken = oeqa_group_find(g, run->key)); n++) {
		const char *numbered = arena_printf(&set->arena, "%s_%u", id, n);

		TRY(numbered ? json_same(*taken, run, &same) : error_nomem());
		if (same)
			return NULL;
		run->key = str_from(numbered);
	}
	if (run->key.ptr != id)
		diag_say(set->diag, "different runs have the id '%s', so one is now '%s'", id,
			 run->key.ptr);
	return oeqa_group_append(g, run);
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
	vec_for_each(group, &groups->entries)
		if ((*group)->ptr)
			oeqa_group_release((*group)->ptr);
	strmap_release(groups);
}
