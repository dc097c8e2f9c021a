/*
 * The Test Anything Protocol, to version 14, also as the kernel's KTAP and as
 * `prove -v` prints it. A subtest is indented, and comes before its parent.
 */
#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "formats/format.h"

enum { NESTING_MAX = 32 };

/* The tests of one indentation, which await their parent. */
struct tap_level {
	size_t indent, first;
	size_t height; /* how many levels of subtests they have */
	uint64_t planned, seen, highest;
	bool has_plan;
};

struct tap {
	struct result_file *file;
	struct test_list *tests;
	struct buf name, log;
	bool in_yaml;
	size_t indent;				  /* of the last test */
	struct tap_level levels[NESTING_MAX + 1]; /* the first is for no indentation */
	size_t depth;
	struct str script, verdict; /* its name and its status, if prove gave them */
	bool started, under_prove;
	bool ktap;	/* the plan is optional */
	bool kselftest; /* subtests are indented with "# " */
};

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

static bool eat_word(struct str *line, const char *word)
{
	struct str rest = *line;

	if (!str_eat(&rest, word) || (rest.len && !isspace((uint8_t)rest.ptr[0])))
		return false;
	*line = str_trim(rest);
	return true;
}

static bool has_keyword(struct str text, const char *keyword)
{
	text.len = MIN(text.len, strlen(keyword));
	return str_is_nocase(text, keyword);
}

/* The kernel's log puts "<6>[    1.201][    T1] " or a part of it before each line. */
static struct str without_timestamp(struct str line)
{
	struct str rest = line, stamp;

	if (rest.len > 2 && rest.ptr[0] == '<' && rest.ptr[2] == '>')
		rest = str_skip(rest, 3);
	if (!str_eat(&rest, "[") || !str_split(&rest, ']', &stamp) || !rest.ptr ||
	    !parse_real(str_trim(stamp), &(double){ 0 }))
		return line;
	if (str_starts(rest, "[") && str_split(&rest, ']', &stamp) && !rest.ptr)
		return line;
	str_eat(&rest, " ");
	return rest;
}

/* A line that nothing but TAP would have. */
static bool is_tap(struct str line)
{
	if (str_starts(line, "TAP version ") || str_starts(line, "KTAP version "))
		return true;
	if (!str_eat(&line, "1..") && !eat_word(&line, "ok") && !eat_word(&line, "not ok"))
		return false;
	return str_starts(line, "- ") || eat_digits(&line).len;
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

/* Bats and others end a description in " in 12ms" or " (12 ms)", which is no part of a name. */
static bool take_timing(struct str *name, uint64_t *duration)
{
	struct str text = *name, number;
	bool bracketed = str_ends(text, ")"), in_ms;
	const char *lead = bracketed ? " (" : " in ";

	text.len -= bracketed;
	in_ms = str_ends(text, "ms");
	if (!str_ends(text, "s") && !str_ends(text, "sec"))
		return false;
	text.len -= in_ms ? strlen("ms") : str_ends(text, "s") ? strlen("s") : strlen("sec");
	number = text = str_trim(text);
	while (text.len && (isdigit((uint8_t)text.ptr[text.len - 1]) || str_ends(text, ".")))
		text.len--;
	if (!str_ends(text, lead) || !parse_seconds(str_skip(number, text.len), duration))
		return false;
	*duration /= in_ms ? NSEC_PER_SEC / NSEC_PER_MSEC : 1;
	name->len = text.len - strlen(lead);
	return true;
}

static struct str status_of(bool ok, struct str directive)
{
	if (has_keyword(directive, "skip"))
		return STR("SKIPPED");
	if (has_keyword(directive, "xfail") || (!ok && has_keyword(directive, "todo")))
		return STR("XFAIL");
	if (ok)
		return STR("PASSED");
	if (has_keyword(directive, "timeout"))
		return STR("TIMEOUT");
	return str_starts(directive, "ERROR") ? STR("ERROR") : STR("FAILED");
}

static struct error *put_under(struct tap *t, size_t first, size_t end, struct str parent)
{
	for (size_t i = first; i < end; i++)
		TRY(test_list_prefix(t->tests, &t->tests->entries.items[i], parent, '/'));
	return NULL;
}

static struct error *check_nesting(size_t levels)
{
	if (levels < NESTING_MAX)
		return NULL;
	return error_new("subtests nest deeper than the limit of %d", NESTING_MAX);
}

/* Ends the levels deeper than @indent. *@below is the last to end, with the tests of all. */
static struct error *enter_level(struct tap *t, size_t indent, struct tap_level *below)
{
	size_t height = 0;

	*below = (struct tap_level){ .first = t->tests->entries.len };
	for (; t->levels[t->depth].indent > indent; t->depth--) {
		*below = t->levels[t->depth];
		height = MAX(height, below->height + 1);
	}
	if (t->levels[t->depth].indent < indent)
		t->levels[++t->depth] =
			(struct tap_level){ .indent = indent, .first = below->first };
	t->levels[t->depth].height = MAX(t->levels[t->depth].height, height);
	return check_nesting(t->depth + t->levels[t->depth].height);
}

/* What has gathered is the log of the last test. */
static struct error *close_log(struct tap *t)
{
	struct str log = buf_str(&t->log);

	buf_clear(&t->log);
	if (!log.len || !t->tests->entries.len || t->file->skip_logs)
		return buf_error(&t->log);
	return test_list_keep(t->tests, &test_list_last(t->tests)->log, log);
}

static bool logs_come_first(const struct tap *t)
{
	return t->ktap || t->kselftest;
}

static void name_by_number(struct tap *t, size_t indent, uint64_t number)
{
	struct str name = str_basename(str_from(t->file->path)), stem;

	/* A bare number would be the same in every file of a directory. */
	if (!indent && !t->script.len && name.len && str_split(&name, '.', &stem))
		buf_printf(&t->name, "%.*s/", STR_ARG(stem));
	buf_put_u64(&t->name, number);
}

static struct error *add_test(struct tap *t, struct str status, const struct tap_level *below)
{
	struct str name = str_trim(buf_str(&t->name));
	uint64_t duration = 0;
	bool timed = take_timing(&name, &duration);

	if (str_is(status, "PASSED") && below->has_plan && below->seen != below->planned &&
	    !t->kselftest)
		status = STR("FAILED");
	TRY(buf_error(&t->name) ?: test_list_add(t->tests, name, status));
	test_list_last(t->tests)->has_duration = timed;
	test_list_last(t->tests)->duration = duration;
	return put_under(t, below->first, t->tests->entries.len - 1,
			 test_list_last(t->tests)->name);
}

static struct error *read_test(struct tap *t, size_t indent, bool ok, struct str text)
{
	struct tap_level below, *level;
	struct str directive;
	uint64_t number;

	if (!logs_come_first(t))
		TRY(close_log(t));
	else if (ok)
		buf_clear(&t->log);
	TRY(enter_level(t, indent, &below));
	level = &t->levels[t->depth];
	level->seen++;
	if (!parse_u64(eat_digits(&text), &number))
		number = level->seen;
	level->highest = MAX(level->highest, number);
	t->indent = indent;
	t->started = true;

	eat_word(&text, "-");
	buf_clear(&t->name);
	directive = take_description(&t->name, text);
	if (!str_trim(buf_str(&t->name)).len)
		name_by_number(t, indent, number);
	TRY(add_test(t, status_of(ok, directive), &below));
	if (directive.len)
		buf_printf(&t->log, "%.*s\n", STR_ARG(directive));
	return logs_come_first(t) ? close_log(t) : NULL;
}

static struct error *check_plan(struct tap *t)
{
	const struct tap_level *top = t->levels;

	if (top->has_plan && top->seen > top->planned)
		return error_new("%" PRIu64 " tests ran, but the plan is for %" PRIu64, top->seen,
				 top->planned);
	if (top->has_plan && top->highest > top->planned)
		return error_new("there is a test %" PRIu64 ", but the plan is for %" PRIu64,
				 top->highest, top->planned);
	if (!top->has_plan && (!t->ktap || !top->seen))
		result_cut(t->file, "the tests have no plan, such as \"1..%" PRIu64 "\"",
			   top->seen);
	else if (top->seen < top->planned)
		result_cut(t->file, "%" PRIu64 " tests ran, of %" PRIu64 " planned", top->seen,
			   top->planned);
	else if (t->depth)
		result_cut(t->file, "the last subtests have no parent");
	return NULL;
}

static struct error *end_script(struct tap *t)
{
	if (!logs_come_first(t))
		TRY(close_log(t));
	buf_clear(&t->log);
	if (t->script.len)
		TRY(put_under(t, t->levels[0].first, t->tests->entries.len, t->script));

	/* prove has checked the plan, and knows of crashes that the TAP does not show. */
	if (t->verdict.len)
		TRY(test_list_add(t->tests, t->script, t->verdict));
	else if (t->started || t->script.len)
		TRY(check_plan(t));
	t->levels[0] = (struct tap_level){ .first = t->tests->entries.len };
	t->script = t->verdict = STR("");
	t->depth = 0;
	t->started = t->ktap = t->kselftest = false;
	return NULL;
}

static struct error *read_plan(struct tap *t, size_t indent, struct str text)
{
	struct tap_level *level;
	uint64_t planned;

	if (!parse_u64(eat_digits(&text), &planned))
		return NULL;
	if (!indent && t->levels[0].has_plan)
		TRY(end_script(t));
	TRY(enter_level(t, indent, &(struct tap_level){ 0 }));
	level = &t->levels[t->depth];
	level->planned = planned;
	level->has_plan = t->started = true;

	/* A plan that follows its tests is the last of them, and another file may come next. */
	return !indent && level->seen && !t->script.len ? end_script(t) : NULL;
}

static struct error *read_version(struct tap *t, bool ktap)
{
	if (!t->script.len && (t->levels[0].seen || t->levels[0].has_plan))
		TRY(end_script(t));
	t->started = true;
	t->ktap = ktap;
	return NULL;
}

/* prove announces a script as "[TIME] t/name.t .. skipped: WHY"; both ends are optional. */
static bool eat_script(struct str *line, struct str *script)
{
	struct str dots;

	if (str_starts(*line, "["))
		str_word(line, script);
	if (!str_word(line, script) || !str_word(line, &dots) || dots.len < 2 ||
	    str_count(dots, '.') < dots.len || !(str_find(*script, ".") || str_find(*script, "/")))
		return false;
	*line = str_trim(*line);
	return !line->len || str_starts(*line, "skipped:");
}

/* What prove says of a script, once that has ended. */
static bool read_verdict(struct tap *t, struct str text)
{
	if (t->levels[0].has_plan && t->levels[0].seen == t->levels[0].planned &&
	    eat_word(&text, "ok") && (!text.len || str_find(text, " CPU)")))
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
	struct listed_test *last = t->tests->entries.len ? test_list_last(t->tests) : NULL;
	struct str text = str_trim(line);

	if (last && t->in_yaml && eat_word(&text, "duration_ms:") &&
	    parse_seconds(text, &last->duration)) {
		last->duration /= NSEC_PER_SEC / NSEC_PER_MSEC;
		last->has_duration = true;
	} else if (logs_come_first(t) || (last && outcome_of(last->status) == OUTCOME_FAILED)) {
		buf_put_str(&t->log, line);
		buf_putc(&t->log, '\n');
	}
}

/* The kernel's selftests put "# " before all that a program prints, its own TAP included. */
static struct str without_hashes(struct tap *t, struct str text)
{
	struct str rest = text;

	while (str_eat(&rest, "# "))
		rest = str_trim(rest);
	t->kselftest |= str_starts(text, "# selftests: ") || str_starts(text, "# TAP version ") ||
			str_starts(text, "# KTAP version ");
	return t->kselftest && is_tap(rest) ? rest : text;
}

static struct error *read_line(void *ctx, struct str line)
{
	struct tap *t = ctx;
	struct str text, script;
	size_t indent;

	line = without_timestamp(line);
	text = t->in_yaml ? str_trim(line) : without_hashes(t, str_trim(line));
	indent = text.len ? (size_t)(text.ptr - line.ptr) : 0;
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
	if (str_eat(&text, "1.."))
		return read_plan(t, indent, text);
	if (!indent && is_tap(text))
		return read_version(t, str_starts(text, "K"));
	if (has_keyword(text, "Bail out!")) {
		result_cut(t->file, "%.*s", STR_ARG(text));
	} else if (!indent && (t->under_prove || !t->started) && eat_script(&text, &script)) {
		TRY(end_script(t));
		t->under_prove = true;
		t->script = script;
		t->verdict = text.len ? STR("SKIPPED") : STR("");
	} else if (t->ktap ? text.len : str_starts(str_trim(line), "#")) {
		if (!str_starts(str_trim(line), "# Subtest") && !is_tap(text))
			add_to_log(t, line);
	}
	return NULL;
}

static struct error *read_tap(struct result_file *file)
{
	struct tap t = { .file = file, .tests = &file->tests };
	struct error *err = result_read_lines(file, read_line, &t);

	if (!err)
		err = result_locate(file, file->line, end_script(&t));
	buf_release(&t.name);
	buf_release(&t.log);
	return err ? err : result_put_tests(file);
}

static bool probe(const struct file_head *head)
{
	return is_tap(without_timestamp(head->line)) || str_starts(head->line, "Bail out!");
}

const struct result_format format_tap = { "tap", probe, read_tap, ".tap" };
