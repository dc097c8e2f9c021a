/* What ptest-runner prints. Cases get the names that OEQA would give them. */
#include <ctype.h>

#include "base/number.h"
#include "formats/colour.h"
#include "model/outcome.h"
#include "oeqa/names.h"

struct ptest {
	const struct result_file *file;
	struct batch batch;
	struct strmap cases; /* by name: the index in the batch */
	unsigned long line;
	bool running; /* between START and STOP */
	struct error *cut;

	struct strmap logs; /* by suite: a struct buf, to which a suite that runs again adds */

	struct batch_suite *suite; /* or NULL */
	struct buf *log;	   /* of that */
	struct buf suite_name, name, plain;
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
	TRY(result_locate(p->file, p->line, batch_check_group(name)));
	buf_clear(&p->suite_name);
	buf_printf(&p->suite_name, PTEST_FAMILY ".%.*s", STR_ARG(name));
	p->suite = batch_describe(&p->batch, buf_str(&p->suite_name));
	p->log = strmap_value(&p->logs, buf_str(&p->suite_name), sizeof(*p->log));
	return p->suite && p->log ? buf_error(&p->suite_name) : error_nomem();
}

static struct error *close_suite(struct ptest *p, bool ended)
{
	if (!p->suite)
		return NULL;
	if (!ended && !p->cut)
		p->cut = result_cut(p->file, p->line, "the suite '%s' has no END",
				    buf_cstr(&p->suite_name) + strlen(PTEST_FAMILY "."));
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
	struct batch_test *test;

	buf_clear(&p->name);
	buf_printf(&p->name, "%s.",
		   p->suite ? buf_cstr(&p->suite_name) : PTEST_FAMILY ".No-section");
	spell_case(&p->name, text, failed ? "#(" : "#");
	entry = strmap_intern(&p->cases, buf_str(&p->name), &added);
	if (!entry || p->name.failed)
		return error_nomem();
	if (added) {
		entry->number = p->batch.tests.len;
		test = batch_add(&p->batch, entry->key, status);
		if (!test)
			return error_nomem();
		return p->suite ? batch_set_suite(&p->batch, test, buf_str(&p->suite_name)) : NULL;
	}
	test = &p->batch.tests.items[entry->number];
	if (!failed && outcome_of(test->status) == OUTCOME_FAILED)
		diag_say(p->file->diag,
			 "%s: line %lu: %s failed earlier, but its last result counts",
			 input_name(p->file->in), p->line, test->name.ptr);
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
		p->suite->duration = duration_of_seconds(line);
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

static struct error *read_lines(struct ptest *p, struct str text)
{
	struct str line;

	while (str_line(&text, &line)) {
		p->line++;
		TRY(read_line(p, line));
	}
	TRY(close_suite(p, false));
	if (p->running && !p->cut)
		p->cut = result_cut(p->file, p->line, "ptest-runner printed START but no STOP");
	return oeqa_settle_names(&p->batch);
}

struct error *read_ptest_log(const struct result_file *file)
{
	struct ptest p = { .file = file };
	struct error *err;
	struct str text;

	TRY(input_slurp(file->in, RESULT_FILE_MAX, &text));
	if (file->attach.call)
		TRY(file->attach.call(file->attach.ctx, STR(PTEST_FAMILY ".rawlogs"), text));
	err = read_lines(&p, text);
	err = err ? error_worst(err, p.cut) : batch_emit_run(&p.batch, file, "ptest", p.cut);
	batch_release(&p.batch);
	strmap_release(&p.cases);
	buf_release(&p.suite_name);
	for (size_t i = 0; i < strmap_len(&p.logs); i++)
		if (strmap_at(&p.logs, i)->ptr)
			buf_release(strmap_at(&p.logs, i)->ptr);
	strmap_release(&p.logs);
	buf_release(&p.name);
	buf_release(&p.plain);
	return err;
}
