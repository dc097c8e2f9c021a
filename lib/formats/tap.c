/*
 * The Test Anything Protocol, to version 14, also as the kernel's KTAP and as
 * `prove -v` prints it. A subtest is indented, and comes before its parent.
 */
#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "formats/batch.h"
#include "formats/colour.h"

enum { NESTING_MAX = 32 };

struct tap {
	const struct result_file *file;
	struct batch batch;
	unsigned long line;
	struct error *cut; /* the first */
	struct buf name, log;
	bool in_yaml;
	size_t indent; /* of the last test */

	/* Where the tests that await their parent start, for each level of indentation. */
	struct level {
		size_t indent, first;
	} levels[NESTING_MAX];
	size_t depth;

	/* Of the script, and counting only its outermost tests. */
	struct str script, verdict; /* its name and its status, if prove gave them */
	uint64_t planned, seen;
	bool has_plan;
};

static bool eat_word(struct str *line, const char *word)
{
	size_t len = strlen(word);

	if (line->len < len || !str_is_nocase((struct str){ line->ptr, len }, word) ||
	    (line->len > len && !isspace((uint8_t)line->ptr[len])))
		return false;
	*line = str_trim(str_skip(*line, len));
	return true;
}

static struct str eat_digits(struct str *line)
{
	struct str digits = { line->ptr, 0 };

	while (digits.len < line->len && isdigit((uint8_t)line->ptr[digits.len]))
		digits.len++;
	if (digits.len < line->len && !isspace((uint8_t)line->ptr[digits.len]))
		return STR("");
	*line = str_trim(str_skip(*line, digits.len));
	return digits;
}

static bool has_keyword(struct str text, const char *keyword)
{
	text.len = MIN(text.len, strlen(keyword));
	return str_is_nocase(text, keyword);
}

/* Does the "#" at @i start a directive or a comment? Not in "C# parser" or "issue #42". */
static bool ends_description(struct str text, size_t i)
{
	struct str rest = str_skip(text, i + 1);

	if (i && !isspace((uint8_t)text.ptr[i - 1]))
		return false;
	return !rest.len || isspace((uint8_t)rest.ptr[0]) || has_keyword(rest, "skip") ||
	       has_keyword(rest, "todo");
}

/* Appends the description in @text to @name, and returns the directive after it, if any. */
static struct str take_description(struct buf *name, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if (text.ptr[i] == '#' && ends_description(text, i))
			return str_trim(str_skip(text, i + 1));
		if (text.ptr[i] == '\\' && i + 1 < text.len &&
		    (text.ptr[i + 1] == '#' || text.ptr[i + 1] == '\\'))
			i++;
		buf_putc(name, text.ptr[i]);
	}
	return STR("");
}

static struct str status_of(bool ok, struct str directive)
{
	if (has_keyword(directive, "todo") || has_keyword(directive, "xfail"))
		return ok && has_keyword(directive, "todo") ? STR("PASSED") : STR("XFAIL");
	if (!ok)
		return STR("FAILED");
	return has_keyword(directive, "skip") ? STR("SKIPPED") : STR("PASSED");
}

static struct error *put_under(struct tap *t, size_t first, struct str parent)
{
	if (first < t->batch.tests.len)
		TRY(result_locate(t->file, t->line, batch_check_group(parent)));
	for (size_t i = first; i < t->batch.tests.len; i++) {
		struct batch_test *test = &t->batch.tests.items[i];

		test->name.ptr =
			arena_printf(&t->batch.arena, "%.*s/%s", STR_ARG(parent), test->name.ptr);
		if (!test->name.ptr)
			return error_nomem();
		test->name.len = strlen(test->name.ptr);
	}
	return NULL;
}

/* Ends the levels deeper than @indent, and tells where their tests start. */
static struct error *enter_level(struct tap *t, size_t indent, size_t *first_child)
{
	*first_child = t->batch.tests.len;
	while (t->depth && t->levels[t->depth - 1].indent > indent)
		*first_child = t->levels[--t->depth].first;
	if (t->depth && t->levels[t->depth - 1].indent == indent)
		return NULL;
	if (t->depth == NESTING_MAX)
		return result_error(t->file, t->line, "subtests nest deeper than the limit of %d",
				    NESTING_MAX);
	t->levels[t->depth++] = (struct level){ indent, *first_child };
	return NULL;
}

static struct error *close_log(struct tap *t)
{
	struct str log = buf_str(&t->log);

	buf_clear(&t->log);
	TRY(buf_error(&t->log));
	if (!log.len || !t->batch.tests.len)
		return NULL;
	return batch_keep(&t->batch, &vec_last(&t->batch.tests).log, log);
}

static void name_by_number(struct tap *t, size_t indent, struct str number)
{
	struct str name = str_basename(str_from(t->file->path)), stem;

	/* A bare number would be the same in every file of a directory. */
	if (!indent && !t->script.len && name.len && str_split(&name, '.', &stem))
		buf_printf(&t->name, "%.*s/", STR_ARG(stem));
	if (number.len)
		buf_put_str(&t->name, number);
	else
		buf_put_u64(&t->name, t->seen);
}

static struct error *read_test(struct tap *t, size_t indent, bool ok, struct str text)
{
	struct str number = eat_digits(&text), directive, name;
	size_t first_child;

	TRY(close_log(t));
	t->seen += !indent;
	t->indent = indent;
	eat_word(&text, "-");
	buf_clear(&t->name);
	directive = take_description(&t->name, text);
	if (!str_trim(buf_str(&t->name)).len)
		name_by_number(t, indent, number);
	name = str_trim(buf_str(&t->name));
	TRY(buf_error(&t->name));

	TRY(enter_level(t, indent, &first_child));
	TRY(put_under(t, first_child, name));
	if (!batch_add(&t->batch, name, status_of(ok, directive)))
		return error_nomem();
	buf_put_str(&t->log, directive);
	if (directive.len)
		buf_putc(&t->log, '\n');
	return NULL;
}

static struct error *check_plan(const struct tap *t)
{
	if (!t->has_plan)
		return result_cut(t->file, t->line,
				  "the tests have no plan, such as \"1..%" PRIu64 "\"", t->seen);
	if (t->seen < t->planned)
		return result_cut(t->file, t->line, "%" PRIu64 " tests ran, of %" PRIu64 " planned",
				  t->seen, t->planned);
	if (t->seen > t->planned)
		return result_error(t->file, t->line,
				    "%" PRIu64 " tests ran, but the plan is for %" PRIu64, t->seen,
				    t->planned);
	return NULL;
}

static struct error *end_script(struct tap *t)
{
	TRY(close_log(t));
	if (t->script.len && t->depth)
		TRY(put_under(t, t->levels[0].first, t->script));

	/* prove has checked the plan, and knows of crashes that the TAP does not show. */
	if (t->verdict.len && !batch_add(&t->batch, t->script, t->verdict))
		return error_nomem();
	if (!t->verdict.len && (t->depth || t->has_plan || t->script.len))
		t->cut = error_worst(t->cut, check_plan(t));
	t->script = t->verdict = STR("");
	t->depth = t->seen = 0;
	t->has_plan = false;
	return NULL;
}

static struct error *read_plan(struct tap *t, struct str text)
{
	uint64_t planned;

	if (!parse_u64(eat_digits(&text), &planned))
		return result_error(t->file, t->line, "the plan is not of the form \"1..N\"");
	if (t->has_plan)
		TRY(end_script(t));
	t->planned = planned;
	t->has_plan = true;

	/* A plan that follows its tests is the last of them, and another file may come next. */
	return t->seen && !t->script.len ? end_script(t) : NULL;
}

/* prove announces a script as "[TIME] t/name.t .. skipped: WHY"; both ends are optional. */
static bool eat_script(struct str *line, struct str *script)
{
	struct str dots;

	if (str_starts(*line, "["))
		str_word(line, script);
	if (!str_word(line, script) || !str_word(line, &dots) || dots.len < 2 ||
	    str_count(dots, '.') < dots.len)
		return false;
	*line = str_trim(*line);
	return !line->len || str_starts(*line, "skipped:");
}

/* What prove says of a script, once that has ended. */
static bool read_verdict(struct tap *t, struct str text)
{
	if (t->has_plan && t->seen == t->planned && eat_word(&text, "ok") &&
	    (!text.len || memmem(text.ptr, text.len, " CPU)", strlen(" CPU)"))))
		t->verdict = STR("PASSED");
	else if (str_starts(text, "Dubious, test returned ") || str_is(text, "No subtests run") ||
		 (str_starts(text, "Failed ") && str_ends(text, " subtests")) ||
		 (str_starts(text, "All ") && str_ends(text, " subtests passed")))
		t->verdict = STR("FAILED");
	else
		return false;
	return true;
}

static void add_to_log(struct tap *t, struct str line)
{
	struct str text = str_trim(line);
	uint64_t scaled;

	if (!t->depth)
		return;
	if (t->in_yaml && eat_word(&text, "duration_ms:") &&
	    (scaled = duration_of_seconds(text)) != NO_DURATION) {
		vec_last(&t->batch.tests).duration = scaled / (NSEC_PER_SEC / NSEC_PER_MSEC);
	} else if (str_is(vec_last(&t->batch.tests).status, "FAILED")) {
		buf_put_str(&t->log, line);
		buf_putc(&t->log, '\n');
	}
}

static struct error *read_line(struct tap *t, struct str line)
{
	struct str text = str_trim(line), script;
	size_t indent = text.len ? (size_t)(text.ptr - line.ptr) : 0;

	if (t->in_yaml && (!text.len || indent > t->indent)) {
		t->in_yaml = !str_is(text, "...");
		if (t->in_yaml)
			add_to_log(t, line);
		return NULL;
	}
	t->in_yaml = indent > t->indent && str_is(text, "---");

	if (!indent && t->script.len && read_verdict(t, text))
		return NULL;
	if (eat_word(&text, "ok"))
		return read_test(t, indent, true, text);
	if (eat_word(&text, "not ok"))
		return read_test(t, indent, false, text);
	if (has_keyword(text, "Bail out!")) {
		t->cut = error_worst(t->cut, result_cut(t->file, t->line, "%.*s", STR_ARG(text)));
	} else if (str_starts(text, "#") && !str_starts(text, "# Subtest")) {
		add_to_log(t, line);
	} else if (!indent && str_eat(&text, "1..")) {
		return read_plan(t, text);
	} else if (!indent && eat_script(&text, &script)) {
		TRY(end_script(t));
		t->script = script;
		t->verdict = text.len ? STR("SKIPPED") : STR("");
	}
	return NULL;
}

static struct error *read_lines(struct tap *t, struct str text)
{
	struct str line;

	while (str_line(&text, &line)) {
		t->line++;
		TRY(read_line(t, line));
	}
	if (!t->batch.tests.len && !t->has_plan && !t->script.len)
		t->cut = error_worst(t->cut, check_plan(t));
	return end_script(t);
}

struct error *read_tap(const struct result_file *file)
{
	struct tap t = { .file = file };
	struct buf plain = { 0 };
	struct error *err;
	struct str text;

	TRY(input_slurp(file->in, RESULT_FILE_MAX, &text));
	err = strip_colour(&plain, &text) ?: read_lines(&t, text);
	err = error_worst(err, t.cut);
	if (!err || error_is_cut(err))
		err = batch_emit_run(&t.batch, file, "tap", err);
	batch_release(&t.batch);
	buf_release(&t.name);
	buf_release(&t.log);
	buf_release(&plain);
	return err;
}
