/*
 * OpenEmbedded's testresults.json. A file may hold millions of tests, so it is
 * read as events, a run at a time. Only the configuration and the few entries
 * that are not tests become trees.
 */
#include <math.h>

#include "base/hash.h"
#include "base/number.h"
#include "formats/oeqa-config.h"
#include "formats/oeqa-log.h"
#include "formats/oeqa-names.h"

enum depth { AT_FILE, AT_RUN, AT_PART, AT_TEST, AT_FIELD, AT_ITEM };
enum open_field { IN_OTHER, IN_LOG, IN_TAGS };

struct oeqa {
	struct result_file *file;
	struct json_parser *parser;
	size_t unfinished; /* bytes that it was fed since its last event, roughly */
	struct buf text, name;

	/* Of the run. */
	struct str id;
	struct test_list *tests;
	const struct json *config;
	unsigned tag_sets;
	bool in_result, has_result;

	struct json_builder tree; /* takes the events while its depth is not 0 */

	/* Of the test. */
	struct listed_test *test;
	enum open_field field;
	unsigned tags;
};

/* Leaves in o->text the @log, or else the file o->name to which a store has moved it. */
static struct error *load_log(struct oeqa *o, const struct json *log)
{
	buf_clear(&o->text);
	if (log)
		return oeqa_decode_log(log, &o->tests->quota, &o->text);
	return result_sibling(o->file, buf_cstr(&o->name), &o->text);
}

static bool is_set(const struct json *flag)
{
	double number;

	if (json_real(flag, &number))
		return number != 0;
	return flag && flag->type > JSON_FALSE && !str_is_nocase(flag->text, "false");
}

/* A tool that rewrites JSON may turn 139 into 139.0. Whatever else is set is some failure. */
static int64_t status_of(const struct json *exitcode)
{
	double number;

	if (json_real(exitcode, &number) && fabs(number) <= UINT32_MAX && number == trunc(number))
		return (int64_t)number;
	return is_set(exitcode);
}

static struct error *add_section(struct oeqa *o, struct str family, const struct json *section)
{
	const struct json *log = json_get(section, "log");
	struct test_suite *suite;

	buf_clear(&o->name);
	buf_printf(&o->name, "%.*s.%s", STR_ARG(family), section->key.ptr);
	TRY(buf_error(&o->name) ?: test_list_suite(o->tests, buf_str(&o->name), &suite));
	suite->described = true;
	suite->timeout = is_set(json_get(section, "timeout"));
	suite->has_duration = parse_seconds(json_text(section, "duration"), &suite->duration);
	suite->status = status_of(json_get(section, "exitcode"));
	if (o->file->skip_logs || (!log && !str_is(family, PTEST_FAMILY)))
		return NULL;
	oeqa_suite_log_name(&o->name, section->key);
	TRY(load_log(o, log));
	return test_list_keep(o->tests, &suite->log, buf_str(&o->text));
}

static struct error *attach(struct oeqa *o, struct str name, const struct json *log)
{
	TRY(load_log(o, log));
	if (!log && !o->text.len)
		return NULL;
	return o->file->attach.call(o->file->attach.ctx, name, buf_str(&o->text));
}

static struct error *attach_logs(struct oeqa *o, const struct json *entry)
{
	const struct json *log = json_get(entry, "log");

	if (str_ends(entry->key, ".rawlogs"))
		return log ? attach(o, entry->key, log) : NULL;
	json_for_each(package, entry) {
		log = json_get(package, "diffoscope.text");
		buf_clear(&o->name);
		buf_printf(&o->name, "%s.%s", entry->key.ptr, package->key.ptr);
		if (log)
			TRY(attach(o, buf_str(&o->name), log));
	}
	return NULL;
}

/* Entries of "result" that are not tests. */
static bool is_pseudo_test(struct str name)
{
	size_t suffix = 0;

	if (str_ends(name, ".sections"))
		suffix = strlen(".sections");
	else if (str_ends(name, ".rawlogs"))
		suffix = strlen(".rawlogs");
	return suffix ? !memchr(name.ptr, '.', name.len - suffix) : str_is(name, "reproducible");
}

static struct error *use_pseudo_test(struct oeqa *o, const struct json *entry)
{
	struct str prefix = { entry->key.ptr, strcspn(entry->key.ptr, ".") };

	if (!str_ends(entry->key, ".sections"))
		return o->file->attach.call ? attach_logs(o, entry) : NULL;
	json_for_each(section, entry)
		TRY(add_section(o, prefix, section));
	return NULL;
}

static struct error *on_tree(struct oeqa *o, const struct json_event *event)
{
	struct json_event lean = *event;

	if (o->file->skip_logs && event->depth > AT_TEST && o->in_result &&
	    (str_is(event->key, "log") || str_is(event->key, "compressed")))
		lean.text = STR("");
	TRY(quota_take(&o->tests->quota, 2 * sizeof(struct json) + lean.key.len + lean.text.len));
	TRY(json_build(&o->tree, &lean, 0));
	if (o->tree.depth)
		return NULL;
	if (o->in_result)
		return use_pseudo_test(o, o->tree.root);
	o->config = o->tree.root;
	return NULL;
}

static struct error *begin_tree(struct oeqa *o, const struct json_event *event)
{
	o->tree.arena = &o->tests->arena;
	return on_tree(o, event);
}

static bool is_ltp(struct str name)
{
	return str_starts(name, "ltp");
}

static bool is_not_ltp(struct str name)
{
	return !is_ltp(name);
}

static struct error *emit_part(struct oeqa *o, const struct record *run,
			       bool (*wanted)(struct str name))
{
	TRY(result_put_run(o->file, run,
			   hash_bytes(o->id.ptr, o->id.len) + record_u64(run, F_STARTED)));
	TRY(test_list_emit(o->tests, o->file->sink, wanted));
	return result_put_end(o->file);
}

/* As for resulttool, a run that names no series is in that of its directory. */
static struct str series_of(struct str path)
{
	path.len -= MIN(str_basename(path).len + 1, path.len);
	return str_basename(path);
}

static struct error *end_run(struct oeqa *o)
{
	struct str directory = series_of(str_from(o->file->path));
	bool has_ltp = false;
	struct record run;

	if (!o->config || !o->has_result)
		return error_new("the run '%s' has no \"%s\"", o->id.ptr,
				 o->config ? "result" : "configuration");
	result_run_init(o->file, &run);
	TRY(oeqa_describe_run(&run, o->config, o->tests, o->tag_sets));
	record_set_str(&run, F_RUN_ID, o->id);
	if (!record_has(&run, F_SERIES) && directory.len)
		record_set_str(&run, F_SERIES, directory);
	TRY(oeqa_settle_names(o->tests));
	TRY(test_list_number_repeats(o->tests));
	if (str_is(record_str(&run, F_NAME), "runtime"))
		vec_for_each(test, &o->tests->entries)
			has_ltp |= is_ltp(test->name);
	if (!has_ltp)
		return emit_part(o, &run, NULL);

	/* LTP runs on the same images as other tests, but seldom: it pairs with LTP alone. */
	TRY(emit_part(o, &run, is_not_ltp));
	record_set_text(&run, F_NAME, "ltp");
	return emit_part(o, &run, is_ltp);
}

static struct error *on_run(struct oeqa *o, const struct json_event *event)
{
	if (event->type == JSON_END)
		return end_run(o);
	test_list_clear(o->tests);
	o->config = NULL;
	o->tag_sets = 0;
	o->has_result = false;
	return test_list_keep(o->tests, &o->id, event->key);
}

static struct error *not_an_object(const struct json_event *event)
{
	if (!event->key.ptr)
		return error_new("expected an object of test runs");
	return error_new("'%.*s' should be an object", STR_ARG(event->key));
}

static struct error *on_part(struct oeqa *o, const struct json_event *event)
{
	bool is_config = str_is(event->key, "configuration");

	o->in_result = str_is(event->key, "result");
	o->has_result |= o->in_result;
	if ((is_config || o->in_result) && event->type != JSON_OBJECT)
		return not_an_object(event);
	return is_config ? begin_tree(o, event) : NULL;
}

static struct error *on_test(struct oeqa *o, const struct json_event *event)
{
	if (event->type == JSON_END) {
		if (!o->test->status.len)
			return error_new("the test '%s' has no status", o->test->name.ptr);
		if (o->tags || !str_starts(o->test->name, PTEST_FAMILY))
			o->tag_sets |= 1U << o->tags;
		return NULL;
	}
	if (event->type != JSON_OBJECT)
		return not_an_object(event);
	if (is_pseudo_test(event->key))
		return begin_tree(o, event);
	o->tags = 0;
	TRY(test_list_add(o->tests, event->key, STR("")));
	o->test = test_list_last(o->tests);
	return NULL;
}

static struct error *set_status(struct oeqa *o, struct str spelt)
{
	struct str status = outcome_name(spelt);

	if (status.ptr == spelt.ptr)
		return test_list_keep(o->tests, &o->test->status, str_trim(spelt));
	o->test->status = status;
	return NULL;
}

static struct error *on_field(struct oeqa *o, const struct json_event *event)
{
	o->field = IN_OTHER;
	if (str_is(event->key, "status") && event->type == JSON_STRING)
		return set_status(o, event->text);
	if (str_is(event->key, "duration"))
		o->test->has_duration = parse_seconds(event->text, &o->test->duration);
	else if (str_is(event->key, "oetags"))
		o->field = IN_TAGS;
	else if (str_is(event->key, "log") && !o->file->skip_logs)
		o->field = IN_LOG;
	return o->field == IN_LOG ? test_list_keep(o->tests, &o->test->log, event->text) : NULL;
}

static struct error *on_item(struct oeqa *o, const struct json_event *event)
{
	if (o->field == IN_TAGS)
		o->tags |= selftest_tag(event->text);
	if (o->field != IN_LOG || !str_is(event->key, "compressed"))
		return NULL;
	buf_clear(&o->text);
	TRY(oeqa_inflate(event->text, &o->tests->quota, &o->text));
	return test_list_keep(o->tests, &o->test->log, buf_str(&o->text));
}

static struct error *on_event(void *ctx, const struct json_event *event)
{
	struct oeqa *o = ctx;

	o->unfinished = 0;
	if (o->file->tee)
		TRY(o->file->tee(o->file->tee_ctx, event));
	if (o->tree.depth)
		return on_tree(o, event);
	if (event->depth > AT_PART && !o->in_result)
		return NULL;
	if (event->depth < AT_PART && event->type != JSON_OBJECT && event->type != JSON_END)
		return not_an_object(event);
	switch (event->depth) {
	case AT_RUN:
		return on_run(o, event);
	case AT_PART:
		return on_part(o, event);
	case AT_TEST:
		return on_test(o, event);
	case AT_FIELD:
		return on_field(o, event);
	case AT_ITEM:
		return on_item(o, event);
	default:
		return NULL;
	}
}

static struct error *parse(struct oeqa *o)
{
	for (;;) {
		struct str chunk;

		/* yajl starts a string afresh with each chunk, so chunks grow with the string. */
		TRY(input_peek(o->file->in, o->unfinished + 1, &chunk));
		if (!chunk.len)
			return json_parser_finish(o->parser);
		o->unfinished += chunk.len;
		TRY(json_parser_feed(o->parser, chunk));
		input_consume(o->file->in, chunk.len);
		if (o->unfinished > o->tests->quota.limit / 2)
			return result_locate(
				o->file, json_parser_line(o->parser),
				error_new("a value is larger than the limit of %zu MiB",
					  o->tests->quota.limit / 2 / MIB));
	}
}

/* The raw logs that a store has moved out belong to the file, since no run names them. */
static struct error *attach_moved_logs(struct oeqa *o)
{
	for (const struct oeqa_raw_log *raw = oeqa_raw_logs; raw->key; raw++) {
		buf_clear(&o->name);
		buf_puts(&o->name, raw->file);
		TRY(attach(o, str_from(raw->key), NULL));
	}
	return NULL;
}

static struct error *read_oeqa(struct result_file *file)
{
	struct oeqa o = { .file = file, .tests = &file->tests };
	struct error *err;

	o.parser = json_parser_new(input_name(file->in), on_event, &o);
	err = o.parser ? parse(&o) : error_nomem();
	if (!err && file->attach.call)
		err = attach_moved_logs(&o);
	json_parser_free(o.parser);
	buf_release(&o.text);
	buf_release(&o.name);
	return err;
}

static bool probe(const struct file_head *head)
{
	const struct json *run = json_first(head->json), *config = json_get(run, "configuration");
	const struct json *test = json_first(json_get(run, "result"));

	if (!json_is(head->json, JSON_OBJECT))
		return false;
	return json_get(config, "TEST_TYPE") || json_get(config, "LAYERS") ||
	       json_get(test, "status") ||
	       (head->is_named && (!run || config || json_is(test, JSON_OBJECT)));
}

const struct result_format format_oeqa = { "oeqa", probe, read_oeqa, OEQA_FILE };
