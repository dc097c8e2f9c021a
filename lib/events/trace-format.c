#include "events/trace-format.h"

#include <regex.h>

#include "base/buf.h"

#define FORMAT_MAX (256 * KIB)

/* What the kernel writes before the print format. */
#define WORD_RE "[A-Za-z_][A-Za-z0-9_]*"
#define TYPE_RE WORD_RE "[ *]+((" WORD_RE "|__attribute__\\(\\([a-z_(\")]+\\)\\))[ *]+)*"
#define BOUNDS_RE "\\[[-A-Za-z0-9_ +*/<>().,?:&|]*\\]"
#define FIELD_RE                                                                         \
	"\tfield:" TYPE_RE "((" WORD_RE ")?" BOUNDS_RE " )?" WORD_RE "(" BOUNDS_RE ")*;" \
	"\toffset:[0-9]+;\tsize:[0-9]+;(\tsigned:[01];)?\n"
#define FORMAT_RE "^name: [A-Za-z0-9_]+\nID: [0-9]+\nformat:\n(" FIELD_RE ")+\n(" FIELD_RE ")*\n$"

/* The library crashes on some damaged formats, and leaks on others. */
static bool is_well_formed(const char *fields)
{
	regex_t re;
	bool matches;

	if (regcomp(&re, FORMAT_RE, REG_EXTENDED | REG_NOSUB))
		return false;
	matches = !regexec(&re, fields, 0, NULL, 0);
	regfree(&re);
	return matches;
}

static struct error *parse(struct tep_handle *tep, struct str fields, struct buf *text)
{
	buf_put_str(text, fields);
	TRY(buf_error(text));
	if (memchr(fields.ptr, '\0', fields.len) || !is_well_formed(buf_cstr(text)))
		return error_new("cannot parse its format");
	buf_puts(text, "print fmt: \"\"\n");
	TRY(buf_error(text));
	tep_set_long_size(tep, sizeof(long));
	if (tep_parse_event(tep, buf_cstr(text), text->len, "perfpipe") ||
	    !tep_get_first_event(tep))
		return error_new("cannot parse its format");
	return NULL;
}

/* Only the fields matter. The print format is C of any complexity, so it is left out. */
struct error *trace_format_fields(struct tep_handle *tep, struct str format,
				  const struct tep_format_field **fields)
{
	const char *print = memmem(format.ptr, format.len, "print fmt:", strlen("print fmt:"));
	struct str head = print ? str_span(format.ptr, print) : format;
	struct buf text = { 0 };
	struct error *err;

	if (head.len > FORMAT_MAX)
		return error_new("its format is larger than the limit of %zu KiB",
				 FORMAT_MAX / KIB);
	err = parse(tep, head, &text);
	buf_release(&text);
	if (!err)
		*fields = tep_get_first_event(tep)->format.fields;
	return err;
}
