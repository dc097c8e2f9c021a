#include "symbols/remarks.h"

/* A whole-machine capture from elsewhere can lack hundreds of files. */
enum { REMARKS_MAX = 5, PERCENT_MIN = 1 };

static void describe_file(const struct module *m, struct buf *out)
{
	if (object_trouble(m->object))
		buf_puts(out, object_trouble(m->object));
	else if (!object_has_symtab(m->object) && !str_is(m->name, "[vdso]"))
		buf_printf(out,
			   "%s is stripped; install its debug package, run pfetch debuginfo, or "
			   "give --debug-dir",
			   m->name.ptr);
}

/* Appends why @m lacks names, if the user can do something about it. */
static void describe(const struct module *m, struct buf *out)
{
	if (m->object)
		describe_file(m, out);
	else if (m->trouble)
		buf_puts(out, m->trouble);
	else if (m->kind == MODULE_ANONYMOUS)
		buf_puts(out, "generated code; have the runtime write /tmp/perf-PID.map, and if it "
			      "does so only on exit, capture to a file first");
}

/* Each key of @causes is a remark, with the misses that it explains. */
static void gather(const module_list *modules, struct strmap *causes)
{
	struct buf text = { 0 };

	vec_for_each(m, modules) {
		struct strmap_entry *cause;

		buf_clear(&text);
		if ((*m)->lacked_names)
			describe(*m, &text);
		cause = text.len ? strmap_intern(causes, buf_str(&text), NULL) : NULL;
		if (cause)
			cause->number += (*m)->misses;
	}
	buf_release(&text);
}

static int worst_first(const void *a, const void *b)
{
	const struct strmap_entry *const *x = a, *const *y = b;

	if ((*x)->number != (*y)->number)
		return COMPARE((*y)->number, (*x)->number);
	return COMPARE((*x)->index, (*y)->index);
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

static void remark_on_dwarf(const module_list *modules, const struct diag *diag)
{
	size_t said = 0;

	vec_for_each(m, modules) {
		const char *trouble = (*m)->object ? object_dwarf_trouble((*m)->object) : NULL;

		if (trouble && said++ < REMARKS_MAX)
			diag_say(diag, "%s may lack inlined functions and lines: %s",
				 (*m)->name.ptr, trouble);
	}
}

void remark_on_modules(const module_list *modules, uint64_t records, const struct diag *diag)
{
	struct strmap causes = { 0 };
	uint64_t other_misses = 0;
	size_t said = 0;

	gather(modules, &causes);
	vec_sort(&causes.entries, worst_first);
	vec_for_each(cause, &causes.entries) {
		uint64_t misses = (*cause)->number;

		if (said == REMARKS_MAX || (records && percent(misses, records) < PERCENT_MIN)) {
			other_misses += misses;
			continue;
		}
		said++;
		if (records)
			diag_say(diag, "%.0f%% of records have an unnamed frame: %s",
				 percent(misses, records), (*cause)->key.ptr);
		else
			diag_say(diag, "%s", (*cause)->key.ptr);
	}
	if (records && said && percent(other_misses, records) >= PERCENT_MIN)
		diag_say(diag, "another %.0f%% have one in other files",
			 percent(other_misses, records));
	strmap_release(&causes);
	remark_on_dwarf(modules, diag);
}
