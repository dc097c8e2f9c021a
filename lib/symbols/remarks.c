#include "symbols/remarks.h"

/* A whole-machine capture from elsewhere can lack hundreds of files. */
enum { REMARKS_MAX = 10 };

static void describe_file(const struct module *m, struct buf *out)
{
	const char *trouble = object_trouble(m->object), *dwo = object_missing_dwo(m->object);

	if (trouble && (m->lacked_names || !object_has_symtab(m->object)))
		buf_puts(out, trouble);
	else if (m->lacked_names && !object_has_symtab(m->object) && !str_is(m->name, "[vdso]"))
		buf_printf(out,
			   "%s: it is stripped, so some functions have no names; install its debug "
			   "package, run pfetch debuginfo, or give --debug-dir",
			   m->name.ptr);
	else if (dwo)
		buf_printf(out,
			   "%s: %s is missing or from another build, so inlined functions are left "
			   "out; put the .dwo files back where they were compiled",
			   m->name.ptr, dwo);
}

static void describe(const struct module *m, struct buf *out)
{
	if (m->object)
		describe_file(m, out);
	else if (m->lacked_names && m->trouble)
		buf_puts(out, m->trouble);
	else if (m->lacked_names && m->kind == MODULE_ANONYMOUS)
		buf_puts(out,
			 "some generated code has no names; have the runtime write "
			 "/tmp/perf-PID.map, and if it does so on exit, capture to a file first");
}

void remark_on_modules(const module_list *modules, const struct diag *diag)
{
	struct table said = { 0 };
	struct buf text = { 0 };
	bool is_new;

	vec_for_each(m, modules) {
		buf_clear(&text);
		describe(*m, &text);
		if (text.len && table_intern(&said, buf_str(&text), &is_new) && is_new &&
		    table_len(&said) <= REMARKS_MAX)
			diag_say(diag, "%s", buf_cstr(&text));
	}
	if (table_len(&said) > REMARKS_MAX)
		diag_say(diag,
			 "%zu more files lack names too; pbuildid --list shows what a stream needs",
			 table_len(&said) - REMARKS_MAX);
	table_release(&said);
	buf_release(&text);
}
