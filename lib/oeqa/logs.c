#include "oeqa/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/escape.h"
#include "base/file.h"
#include "formats/oeqa-names.h"

#define RAW_PTEST "ptestresult.rawlogs"
#define RAW_REPRODUCIBLE "reproducible.rawlogs"

struct search {
	const struct log_request *request;
	struct strmap found; /* the full names of the logs that were printed */
	struct strmap listed;
	struct buf run, text, line;
	size_t dumped;
};

static struct error *print(struct search *s, struct str text)
{
	TRY(s->request->print(s->request->ctx, text));
	return !text.len || str_ends(text, "\n") ? NULL :
						   s->request->print(s->request->ctx, STR("\n"));
}

/* Logs are printed as they are, but a name has to stay one line. */
static struct error *print_name(struct search *s, struct str name)
{
	buf_clear(&s->line);
	escape_terminal(&s->line, name);
	return s->line.failed ? error_nomem() : print(s, buf_str(&s->line));
}

static struct error *show(struct search *s, struct str name, struct str text)
{
	return strmap_intern(&s->found, name, NULL) ? print(s, text) : error_nomem();
}

static bool is_among(const strvec *names, struct str name)
{
	vec_for_each(wanted, names)
		if (str_is(name, *wanted))
			return true;
	return false;
}

static struct error *on_attachment(void *ctx, struct str name, struct str text)
{
	struct search *s = ctx;
	struct str package = name;

	if (str_is(name, RAW_REPRODUCIBLE))
		return s->request->raw_reproducible ? show(s, name, text) : NULL;
	if (str_eat(&package, "reproducible."))
		return is_among(&s->request->reproducible, package) ? show(s, name, text) : NULL;
	return s->request->raw ? show(s, STR(RAW_PTEST), text) : NULL;
}

void logs_file_name(struct buf *out, struct str suite)
{
	struct str family = oeqa_family(suite);

	if (family.len && !str_is(family, PTEST_FAMILY))
		buf_printf(out, "%.*s/", STR_ARG(family));
	escape_file_name(out, family.len ? str_skip(suite, family.len + 1) : suite);
	buf_puts(out, ".log");
}

static struct error *dump(struct search *s, struct str suite, struct str log)
{
	const char *path;
	struct error *err;
	int fd;

	buf_clear(&s->text);
	buf_printf(&s->text, "%s/", s->request->dump_dir);
	if (s->request->prepend_run && s->run.len) {
		escape_file_name(&s->text, buf_str(&s->run));
		buf_putc(&s->text, '/');
	}
	logs_file_name(&s->text, suite);
	path = buf_cstr(&s->text);
	TRY(s->text.failed ? error_nomem() : dir_make_parents(path, ACCESSPERMS));

	s->dumped++;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
	if (fd < 0 && errno == EEXIST) {
		diag_say(s->request->diag, "%s: exists, and is left as it is%s", path,
			 s->request->prepend_run ? "" : "; --prepend-run keeps runs apart");
		return NULL;
	}
	if (fd < 0)
		return error_os(errno, "%s", path);
	err = fd_write_all(fd, path, log);
	if (close(fd))
		err = error_worst(err, error_os(errno, "%s", path));
	return err ? err : print(s, buf_str(&s->text));
}

static struct error *on_suite(struct search *s, const struct record *rec)
{
	struct str name = record_str(rec, F_NAME), log = record_str(rec, F_LOG), suite = name;

	if (s->request->dump_dir && log.len)
		TRY(dump(s, name, log));
	if (!str_eat(&suite, PTEST_FAMILY "."))
		return NULL;
	if (s->request->list && !strmap_intern(&s->listed, suite, NULL))
		return error_nomem();
	return log.len && is_among(&s->request->suites, suite) ? show(s, name, log) : NULL;
}

static struct error *on_test(struct search *s, const struct record *rec)
{
	struct str status = record_str(rec, F_OUTCOME);

	if (!s->request->failures || outcome_of(status) != OUTCOME_FAILED)
		return NULL;
	buf_clear(&s->text);
	buf_printf(&s->text, "%.*s: %.*s", STR_ARG(status), STR_ARG(record_str(rec, F_NAME)));
	if (s->run.len)
		buf_printf(&s->text, " (%s)", buf_cstr(&s->run));
	TRY(print_name(s, buf_str(&s->text)));
	return print(s, record_str(rec, F_LOG));
}

static struct error *on_record(void *ctx, struct record *rec)
{
	struct search *s = ctx;

	if (rec->type == REC_RUN) {
		buf_clear(&s->run);
		buf_put_str(&s->run,
			    record_str(rec, record_has(rec, F_RUN_ID) ? F_RUN_ID : F_NAME));
	}
	if (rec->type == REC_SUITE)
		return on_suite(s, rec);
	return rec->type == REC_TEST ? on_test(s, rec) : NULL;
}

static int compare_keys(const void *a, const void *b)
{
	return str_compare((*(struct strmap_entry *const *)a)->key,
			   (*(struct strmap_entry *const *)b)->key);
}

/* Sorting spoils the table, which is only released afterwards. */
static struct error *list_suites(struct search *s)
{
	vec_sort(&s->listed.entries, compare_keys);
	vec_for_each(suite, &s->listed.entries)
		TRY(print_name(s, (*suite)->key));
	return NULL;
}

static const char *first_missing(struct search *s, const char *prefix, const strvec *names)
{
	vec_for_each(name, names) {
		buf_clear(&s->text);
		buf_printf(&s->text, "%s.%s", prefix, *name);
		if (!strmap_find(&s->found, buf_str(&s->text)))
			return *name;
	}
	return NULL;
}

static struct error *check_found(struct search *s, const char *spec)
{
	const struct log_request *request = s->request;
	const char *suite = first_missing(s, PTEST_FAMILY, &request->suites);
	const char *package = first_missing(s, "reproducible", &request->reproducible);

	if (suite)
		return error_of(ERROR_NEGATIVE,
				"%s: no log of a ptest '%s'; --list-ptest names the suites", spec,
				suite);
	if (package)
		return error_of(ERROR_NEGATIVE, "%s: no diffoscope output for '%s'", spec, package);
	if (request->raw && !strmap_find(&s->found, STR(RAW_PTEST)))
		return error_of(ERROR_NEGATIVE, "%s: no raw ptest or LTP log", spec);
	if (request->raw_reproducible && !strmap_find(&s->found, STR(RAW_REPRODUCIBLE)))
		return error_of(ERROR_NEGATIVE, "%s: no raw log of a reproducible build", spec);
	if (request->dump_dir && !s->dumped)
		diag_say(request->diag, "%s: no suite has a log", spec);
	return NULL;
}

struct error *logs_show(const char *spec, const struct log_request *request)
{
	struct search s = { .request = request };
	struct source_options opts = { .diag = request->diag,
				       .demand = SOURCE_PARTIAL,
				       .allow_empty = true };
	struct error *err;

	if (request->raw || request->raw_reproducible || request->reproducible.len)
		opts.attach = (struct attachment_hook){ on_attachment, &s };
	err = source_read(spec, &opts, (struct sink){ on_record, &s });
	if (!err)
		err = list_suites(&s);
	if (!err)
		err = check_found(&s, spec);
	strmap_release(&s.found);
	strmap_release(&s.listed);
	buf_release(&s.run);
	buf_release(&s.text);
	buf_release(&s.line);
	return err;
}
