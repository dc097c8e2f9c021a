#include "oeqa/store.h"

#include "base/number.h"
#include "formats/oeqa-config.h"
#include "formats/oeqa-log.h"
#include "oeqa/edit.h"
#include "oeqa/side-logs.h"

struct placing {
	struct oeqa_set *set;
	struct file_set *files;
	struct buf path;
	struct str dir;
};

static struct error *stage_runs(void *ctx, struct source_file *f, struct staging *in)
{
	struct oeqa_set *set = ctx;

	set->runs.len = 0;
	TRY(oeqa_set_read(set, f));
	vec_for_each(run, &set->runs) {
		struct record rec;

		record_init(&rec, REC_RUN);
		oeqa_set_revision(&rec, json_get(json_get(*run, "configuration"), "LAYERS"));
		TRY(error_at(staging_add_document(in, &rec, *run), "the run '%s'",
			     (*run)->key.ptr));
	}
	return NULL;
}

static struct error *open_beside(void *ctx, const char *name, struct buf **content)
{
	struct placing *p = ctx;

	buf_clear(&p->path);
	buf_printf(&p->path, "%.*s%s", STR_ARG(p->dir), name);
	return p->path.failed ? error_nomem() : file_set_add(p->files, buf_str(&p->path), content);
}

/* As resulttool does, to milliseconds or to four digits: more would only clutter the diffs. */
static struct error *round_duration(struct json *duration, struct arena *arena)
{
	char text[NUMBER_MAX + sizeof(".0")], *end;
	const char *rounded;
	double seconds;

	if (!json_is(duration, JSON_NUMBER) || !json_real(duration, &seconds) || seconds == 1)
		return NULL;
	rounded = arena_printf(arena, seconds > 1 ? "%.3f" : "%.4g", seconds);
	if (!rounded)
		return error_nomem();
	if (!parse_real(str_from(rounded), &seconds))
		return NULL;
	end = format_real(text, seconds);
	*end = '\0';
	if (!strpbrk(text, ".e"))
		end = stpcpy(end, ".0");
	duration->text = arena_str(arena, str_span(text, end));
	return duration->text.ptr ? NULL : error_nomem();
}

static struct error *write_directory(struct placing *p, struct str dir,
				     const struct oeqa_group *group)
{
	const oeqa_runs *runs = &group->runs;
	struct buf *content;

	p->dir = dir;
	vec_for_each(run, runs) {
		TRY(side_logs_extract(*run, &p->set->quota, open_beside, p));
		for (struct json *test = json_member(*run, "result")->first; test;
		     test = test->next)
			TRY(round_duration(json_member(test, "duration"), &p->set->arena));
	}
	TRY(open_beside(p, OEQA_FILE, &content));
	return oeqa_runs_write(content, runs);
}

static struct error *lay_out_runs(void *set, const document_list *runs, const struct layout *layout,
				  struct file_set *files)
{
	struct placing p = { .set = set, .files = files };
	struct strmap dirs = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < runs->len; i++) {
		buf_clear(&p.path);
		oeqa_place(layout, runs->items[i], &p.path);
		err = oeqa_groups_add(set, &dirs, &p.path, runs->items[i]);
	}
	for (size_t i = 0; !err && i < strmap_len(&dirs); i++)
		err = write_directory(&p, strmap_at(&dirs, i)->key, strmap_at(&dirs, i)->ptr);
	oeqa_groups_release(&dirs);
	buf_release(&p.path);
	return err;
}

struct native_format oeqa_native_format(struct oeqa_set *set)
{
	set->defaults.series = set->gather_logs = true;
	return (struct native_format){ "oeqa", stage_runs, lay_out_runs, set };
}
