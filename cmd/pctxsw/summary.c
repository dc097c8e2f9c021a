#include "pctxsw/summary.h"

#include "table/sheet.h"

static const struct column columns[] = {
	{ "pid", "PID", true },
	{ "tid", "TID", true },
	{ "running", "Running ms", true },
	{ "blocked", "Blocked ms", true },
	{ "preempted", "Preempted ms", true },
	{ "unknown", "Unknown ms", true },
	{ "switches", "Switches", true },
	{ "migrations", "Migrations", true },
	{ "comm", "Thread", false },
	{ 0 },
};

static void put_time(struct sheet *sheet, uint64_t ns)
{
	if (sheet_is_for_people(sheet))
		sheet_printf(sheet, "%.3f", (double)ns / NSEC_PER_MSEC);
	else
		sheet_count(sheet, ns);
}

static void put_thread(struct sheet *sheet, const struct thread_life *thread)
{
	if (thread->pid > 0)
		sheet_count(sheet, (uint64_t)thread->pid);
	else
		sheet_none(sheet);
	sheet_count(sheet, (uint64_t)thread->tid);
	put_time(sheet, thread->spent[THREAD_RUNNING]);
	put_time(sheet, thread->spent[THREAD_BLOCKED]);
	put_time(sheet, thread->spent[THREAD_PREEMPTED]);
	put_time(sheet, thread->spent[THREAD_UNKNOWN]);
	sheet_count(sheet, thread->switches);
	sheet_count(sheet, thread->migrations);
	if (*thread->comm)
		sheet_text(sheet, str_from(thread->comm));
	else
		sheet_none(sheet);
}

struct error *write_summary(struct output *out, enum format format,
			    const struct waits_totals *totals)
{
	struct sheet sheet;

	sheet_open(&sheet, output_buf(out), format, output_wants_colour(out));
	sheet_table(&sheet, "threads", columns);
	vec_for_each(thread, &totals->threads)
		put_thread(&sheet, thread);
	return sheet_close(&sheet);
}
