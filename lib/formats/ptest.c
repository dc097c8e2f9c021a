/* What ptest-runner prints. Cases get the names that OEQA would give them. */
#include <ctype.h>

#include "base/number.h"
#include "formats/format.h"
#include "formats/oeqa-names.h"

struct ptest {
	struct result_file *file;
	struct strmap cases; /* by name: the index among the tests */
	bool running;	     /* between START and STOP */

	struct strmap logs; /* by suite: a struct buf, to which a suite that runs again adds */

	struct test_suite *suite; /* or NULL */
	struct buf *log;	  /* of that */
	struct buf name, plain;
};

/* Is @line "MARKER .../SUITE/ptest"? */
static bool is_marker(struct str line, const char *marker, struct str *suite)
{
	const char *end = NULL;

	if (!str_eat(&line, marker))
		return false;
	for (const char *at = line.ptr;
	     (at = memmem(at, (size_t)(line.ptr + line.len - at), "/ptest", strlen("/ptest")));
	     at++)
		end = at;
	if (end)
		*suite = str_basename(str_span(line.ptr, end));
	return end && suite->len;
}

static struct error *open_suite(struct ptest *p, struct str name)
{
	buf_clear(&p->name);
	buf_printf(&p->name, PTEST_FAMILY ".%.*s", STR_ARG(name));
	TRY(buf_error(&p->name) ?: test_list_suite(&p->file->tests, buf_str(&p->name), &p->suite));
	p->suite->described = true;
	p->log = strmap_value(&p->logs, p->suite->name, sizeof(*p->log));
	return p->log ? NULL : error_nomem();
}

static struct error *close_suite(struct ptest *p, bool ended)
{
	if (!p->suite)
		return NULL;
	if (!ended)
		result_cut(p->file, "the suite '%s' has no END",
			   p->suite->name.ptr + strlen(PTEST_FAMILY "."));
	p->suite->log = buf_str(p->log);
	p->suite = NULL;
	return buf_error(p->log);
}

static void spell_case(struct buf *out, struct str text, const char *stops)
{
	struct str word;
	size_t len = 0;
	bool first = true;

	while (len < text.len && !(text.ptr[len] && strchr(stops, text.ptr[len])))
		len++;
	for (text.len = len; str_word(&text, &word); first = false) {
		if (!first)
			buf_putc(out, '_');
		for (size_t i = 0; i < word.len; i++)
			buf_add(out, word.ptr[i] == '(' || word.ptr[i] == ')' ? "_" : &word.ptr[i],
				1);
	}
}

static struct error *add_case(struct ptest *p, struct str status, struct str text)
{
	bool failed = outcome_of(status) == OUTCOME_FAILED, added;
	struct strmap_entry *entry;
	struct listed_test *test;

	buf_clear(&p->name);
	buf_printf(&p->name, "%s.", p->suite ? p->suite->name.ptr : PTEST_FAMILY ".No-section");
	spell_case(&p->name, text, failed ? "#(" : "#");
	entry = strmap_intern(&p->cases, buf_str(&p->name), &added);
	if (!entry || p->name.failed)
		return error_nomem();
	if (added) {
		entry->number = p->file->tests.entries.len;
		TRY(test_list_add(&p->file->tests, entry->key, status));
	}
	test = &p->file->tests.entries.items[entry->number];
	test->suite = p->suite;
	if (!failed && outcome_of(test->status) == OUTCOME_FAILED)
		diag_say(p->file->diag,
			 "%s: line %lu: %s failed earlier, but its last result counts",
			 input_name(p->file->in), p->file->line, test->name.ptr);
	test->status = status;
	return NULL;
}

/* In any letter case, but for the likes of "Fail: 0", with which test programs sum up. */
static bool eat_verdict(struct str *line, const char *verdict)
{
	size_t len = strlen(verdict);
	struct str rest, word;

	if (line->len <= len || !str_is_nocase((struct str){ line->ptr, len }, verdict))
		return false;
	rest = str_skip(*line, len);
	if (!str_starts(*line, verdict) && str_word(&rest, &word) && isdigit((uint8_t)word.ptr[0]))
		return false;
	*line = str_skip(*line, len);
	return true;
}

static struct error *read_text(struct ptest *p, struct str line)
{
	if (p->suite && !p->file->skip_logs) {
		buf_put_str(p->log, line);
		buf_putc(p->log, '\n');
	}
	TRY(strip_colour(&p->plain, &line));
	if (eat_verdict(&line, "PASS:"))
		return add_case(p, STR("PASSED"), line);
	if (eat_verdict(&line, "FAIL:"))
		return add_case(p, STR("FAILED"), line);
	if (eat_verdict(&line, "SKIP:"))
		return add_case(p, STR("SKIPPED"), line);

	if (str_starts(line, "START: ptest-runner") || str_starts(line, "STOP: ptest-runner"))
		p->running = str_starts(line, "START");
	else if (p->suite && str_eat(&line, "DURATION: "))
		p->suite->has_duration = parse_seconds(line, &p->suite->duration);
	else if (p->suite && str_eat(&line, "ERROR: Exit status is ") &&
		 !parse_i64(str_trim(line), &p->suite->status))
		p->suite->status = 1;
	return NULL;
}

static struct error *read_line(struct ptest *p, struct str line)
{
	struct str suite;

	if (is_marker(line, "BEGIN: ", &suite)) {
		TRY(close_suite(p, false));
		return open_suite(p, suite);
	}
	if (is_marker(line, "END: ", &suite))
		return close_suite(p, true);
	if (!is_marker(line, "TIMEOUT: ", &suite))
		return read_text(p, line);
	if (p->suite)
		p->suite->timeout = true;
	return NULL;
}

/* Not by result_read_lines(), since the logs keep their colours. */
static struct error *read_lines(struct ptest *p, struct str text)
{
	struct str line;

	while (str_line(&text, &line)) {
		p->file->line++;
		TRY(read_line(p, line));
	}
	TRY(close_suite(p, false));
	if (p->running)
		result_cut(p->file, "ptest-runner printed START but no STOP");
	return oeqa_settle_names(&p->file->tests);
}

static struct error *read_ptest(struct result_file *file)
{
	struct ptest p = { .file = file };
	struct error *err;
	struct str text;

	TRY(result_slurp(file, &text));
	if (file->attach.call)
		TRY(file->attach.call(file->attach.ctx, STR(PTEST_FAMILY ".rawlogs"), text));
	err = read_lines(&p, text);
	err = err ? result_locate(file, file->line, err) : result_put_tests(file);
	strmap_release(&p.cases);
	for (size_t i = 0; i < strmap_len(&p.logs); i++)
		if (strmap_at(&p.logs, i)->ptr)
			buf_release(strmap_at(&p.logs, i)->ptr);
	strmap_release(&p.logs);
	buf_release(&p.name);
	buf_release(&p.plain);
	return err;
}

static bool probe(const struct file_head *head)
{
	return str_starts(head->line, "START: ptest-runner") ||
	       is_marker(head->line, "BEGIN: ", &(struct str){ 0 });
}

const struct result_format format_ptest = { "ptest", probe, read_ptest, NULL };
