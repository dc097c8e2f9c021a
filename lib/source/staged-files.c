/* From one revision's runs to the files of a commit. */
#include "base/number.h"
#include "oeqa/edit.h"
#include "oeqa/log-codec.h"
#include "oeqa/side-logs.h"
#include "source/staging.h"

struct placing {
	struct staging *in;
	const struct layout *layout;
	struct file_set *files;
	struct strmap oeqa; /* by directory: the oeqa_runs that go there */
	struct buf path;
	struct str dir; /* for open_beside() */
};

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

static struct error *write_oeqa(struct placing *p, struct str dir, const oeqa_runs *runs)
{
	struct buf *content;

	p->dir = dir;
	vec_for_each(run, runs) {
		TRY(side_logs_extract(*run, open_beside, p));
		for (struct json *test = json_member(*run, "result")->first; test;
		     test = test->next)
			TRY(round_duration(json_member(test, "duration"), &p->in->oeqa.arena));
	}
	TRY(open_beside(p, OEQA_FILE, &content));
	return oeqa_runs_write(content, runs);
}

static struct error *place_oeqa(struct placing *p, const oeqa_runs *all)
{
	vec_for_each(run, all) {
		oeqa_runs *runs;

		buf_clear(&p->path);
		layout_place(p->layout,
			     &(struct layout_subject){ .config = json_get(*run, "configuration") },
			     &p->path);
		runs = strmap_value(&p->oeqa, buf_str(&p->path), sizeof(*runs));
		if (!runs || p->path.failed)
			return error_nomem();
		TRY(oeqa_runs_add(runs, *run, &p->in->oeqa.arena, p->in->diag));
	}
	for (size_t i = 0; i < strmap_len(&p->oeqa); i++)
		TRY(write_oeqa(p, strmap_at(&p->oeqa, i)->key, strmap_at(&p->oeqa, i)->ptr));
	return NULL;
}

static struct error *place_stream(struct placing *p, struct stored_run *run)
{
	struct buf *content;

	buf_clear(&p->path);
	layout_place(p->layout, &(struct layout_subject){ .run = run->run }, &p->path);
	buf_puts(&p->path, STREAM_FILE);
	content = strmap_value(&p->files->by_path, buf_str(&p->path), sizeof(*content));
	if (!content || p->path.failed)
		return error_nomem();
	if (!content->len)
		buf_printf(content, "pstream\tversion=%d\n", STREAM_VERSION);
	buf_put_str(content, buf_str(&run->text));
	buf_release(&run->text);
	return buf_error(content);
}

static struct error *place_extra(struct placing *p, struct str path, struct str text)
{
	const struct strmap_entry *taken = strmap_find(&p->files->by_path, path);
	struct buf *content;

	if (taken) {
		if (!str_eq(buf_str(taken->ptr), text))
			diag_say(p->in->diag, "%s: left out, as its name is taken", path.ptr);
		return NULL;
	}
	TRY(file_set_add(p->files, path, &content));
	buf_put_str(content, text);
	return NULL;
}

static struct error *place_all(struct placing *p, struct staged_revision *staged)
{
	const struct strmap *extra = &p->in->extra.by_path;

	TRY(place_oeqa(p, &staged->oeqa));
	vec_for_each(run, &staged->others)
		TRY(place_stream(p, run));
	for (size_t i = 0; i < strmap_len(extra); i++)
		TRY(place_extra(p, strmap_at(extra, i)->key, buf_str(strmap_at(extra, i)->ptr)));
	return NULL;
}

struct error *staging_lay_out(struct staging *in, struct staged_revision *staged,
			      const struct layout *layout, struct file_set *files)
{
	struct placing p = { .in = in, .layout = layout, .files = files };
	struct error *err = place_all(&p, staged);

	oeqa_groups_release(&p.oeqa);
	buf_release(&p.path);
	return err;
}
