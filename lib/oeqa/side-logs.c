#include "oeqa/side-logs.h"

#include "formats/oeqa-log.h"
#include "oeqa/edit.h"

struct gathering {
	const struct result_file *file;
	struct arena *arena;
	struct quota *quota;
	struct buf name, text;
};

/* Gives @holder the file g->name as its log. If @key is not NULL, the holder is a new member. */
static struct error *gather_one(struct gathering *g, struct json *holder, const char *key)
{
	if (!json_is(holder, JSON_OBJECT) || json_get(holder, key ? key : "log"))
		return NULL;
	TRY(result_sibling(g->file, buf_cstr(&g->name), &g->text));
	if (!g->text.len)
		return NULL;
	TRY(quota_take(g->quota, 2 * g->text.len));
	if (key)
		holder = json_add(g->arena, holder, key, JSON_OBJECT, STR(""));
	if (!holder || !json_add(g->arena, holder, "log", JSON_STRING, buf_str(&g->text)))
		return error_nomem();
	return NULL;
}

static struct error *gather_all(struct gathering *g, struct json *result)
{
	struct json *sections = json_member(result, oeqa_raw_logs[0].sections);

	for (struct json *suite = sections ? sections->first : NULL; suite; suite = suite->next) {
		oeqa_suite_log_name(&g->name, suite->key);
		TRY(gather_one(g, suite, NULL));
	}
	for (const struct oeqa_raw_log *raw = oeqa_raw_logs; raw->key; raw++) {
		buf_clear(&g->name);
		buf_puts(&g->name, raw->file);
		if (json_get(result, raw->sections))
			TRY(gather_one(g, result, raw->key));
	}
	return NULL;
}

struct error *side_logs_gather(struct json *run, const struct result_file *file,
			       struct arena *arena, struct quota *quota)
{
	struct gathering g = { .file = file, .arena = arena, .quota = quota };
	struct error *err = gather_all(&g, json_member(run, "result"));

	buf_release(&g.name);
	buf_release(&g.text);
	return err;
}

/* Writes the log of @holder to the file @name, and then removes @key from @parent. */
static struct error *extract_one(const struct json *holder, const char *name, struct json *parent,
				 const char *key, struct quota *quota, side_log_opener *open,
				 void *ctx)
{
	const struct json *log = json_get(holder, "log");
	struct buf *text;

	if (!log)
		return NULL;
	TRY(open(ctx, name, &text));
	if (!text)
		return NULL;
	json_remove(parent, key);
	return oeqa_decode_log(log, quota, text);
}

struct error *side_logs_extract(struct json *run, struct quota *quota, side_log_opener *open,
				void *ctx)
{
	struct json *result = json_member(run, "result");
	struct json *sections = json_member(result, oeqa_raw_logs[0].sections);
	struct buf name = { 0 };
	struct error *err = NULL;

	for (struct json *suite = sections ? sections->first : NULL; suite && !err;
	     suite = suite->next) {
		oeqa_suite_log_name(&name, suite->key);
		err = name.failed ?
			      error_nomem() :
			      extract_one(suite, buf_cstr(&name), suite, "log", quota, open, ctx);
	}
	for (const struct oeqa_raw_log *raw = oeqa_raw_logs; raw->key && !err; raw++)
		err = extract_one(json_get(result, raw->key), raw->file, result, raw->key, quota,
				  open, ctx);
	buf_release(&name);
	return error_at(err, "the run '%s'", run->key.ptr);
}
