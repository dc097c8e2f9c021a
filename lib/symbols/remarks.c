#include "symbols/remarks.h"

/* A whole-machine capture from elsewhere can lack hundreds of files. */
enum { REMARKS_MAX = 5, PERCENT_MIN = 1, CAUSES_MANY = 1000 };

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
static void describe(struct module *m, struct buf *out)
{
	if (m->object)
		describe_file(m, out);
	else if (m->kind != MODULE_ANONYMOUS)
		buf_put_str(out, module_why_no_code(m));
	else
		buf_puts(out, "generated code; have the runtime write /tmp/perf-PID.map, and if it "
			      "does so only on exit, capture to a file first");
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

/* Each key of @causes is a remark, with the misses that it explains. Returns those of the rest. */
static uint64_t gather(const module_list *modules, uint64_t records, struct strmap *causes)
{
	struct buf text = { 0 };
	uint64_t others = 0;

	vec_for_each(m, modules) {
		struct strmap_entry *cause;

		buf_clear(&text);
		if ((*m)->lacked_names)
			describe(*m, &text);
		if (!text.len)
			continue;
		if (strmap_len(causes) < CAUSES_MANY || (*m)->misses * CAUSES_MANY > records)
			cause = strmap_intern(causes, buf_str(&text), NULL);
		else
			cause = strmap_find(causes, buf_str(&text));
		*(cause ? &cause->number : &others) += (*m)->misses;
	}
	buf_release(&text);
	return others;
}

static int worst_first(const void *a, const void *b)
{
	const struct strmap_entry *const *x = a, *const *y = b;

	if ((*x)->number != (*y)->number)
		return COMPARE((*y)->number, (*x)->number);
	return COMPARE((*x)->index, (*y)->index);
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
	uint64_t other_misses = gather(modules, records, &causes);
	size_t said = 0;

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
	if (records && strmap_len(&causes) && percent(other_misses, records) >= PERCENT_MIN) {
		if (said)
			diag_say(diag, "another %.0f%% have one in other files",
				 percent(other_misses, records));
		else
			diag_say(diag,
				 "%.0f%% of records have an unnamed frame, in files such as %s",
				 percent(other_misses, records), strmap_at(&causes, 0)->key.ptr);
	}
	strmap_release(&causes);
	remark_on_dwarf(modules, diag);
}
