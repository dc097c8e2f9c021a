#include "report/threads.h"

#include "table/sheet.h"

static void put_time(struct sheet *sheet, uint64_t ns)
{
	if (sheet_is_for_people(sheet))
		sheet_printf(sheet, "%.3f", (double)ns / NSEC_PER_MSEC);
	else
		sheet_count(sheet, ns);
}

/* Without wake-ups, the longest delay is that after a preemption. */
static void put_delays(struct sheet *sheet, const struct thread_life *thread, bool unsplit)
{
	if (unsplit && !thread->spent[THREAD_RUNNABLE])
		sheet_none(sheet);
	else
		put_time(sheet, thread->spent[THREAD_RUNNABLE]);
	put_time(sheet, thread->longest_delay);
}

static void put_thread(struct sheet *sheet, const struct thread_life *thread, bool unsplit)
{
	if (thread->pid > 0)
		sheet_count(sheet, (uint64_t)thread->pid);
	else
		sheet_none(sheet);
	sheet_count(sheet, (uint64_t)thread->tid);
	put_time(sheet, thread->spent[THREAD_RUNNING]);
	put_time(sheet, thread->spent[THREAD_BLOCKED]);
	put_time(sheet, thread->spent[THREAD_PREEMPTED]);
	put_time(sheet, thread->spent[THREAD_UNKNOWN] + thread->spent[THREAD_WAITING]);
	put_delays(sheet, thread, unsplit);
	sheet_count(sheet, thread->switches);
	sheet_count(sheet, thread->migrations);
	if (*thread->comm)
		sheet_text(sheet, str_from(thread->comm));
	else
		sheet_none(sheet);
	put_delays(sheet, thread, unsplit);
}

struct error *write_thread_table(struct output *out, enum format format,
				 const struct waits_totals *totals)
{
	/* People want the times together and the name last; scripts count columns. */
	const struct column columns[] = {
		{ "pid", "PID", true },
		{ "tid", "TID", true },
		{ "running", "Running ms", true },
		{ "blocked", totals->unsplit ? "Blocked or runnable ms" : "Blocked ms", true },
		{ "preempted", "Preempted ms", true },
		{ "unknown", "Unknown ms", true },
		{ NULL, "Runnable ms", true },
		{ NULL, "Longest delay ms", true },
		{ "switches", "Switches", true },
		{ "migrations", "Migrations", true },
		{ "comm", "Thread", false },
		{ "runnable", NULL, true },
		{ "longest_delay", NULL, true },
		{ 0 },
	};
	struct sheet sheet;

	sheet_open(&sheet, output_buf(out), format, output_wants_colour(out));
	sheet_table(&sheet, "threads", columns);
	vec_for_each(thread, &totals->threads)
		put_thread(&sheet, thread, totals->unsplit);
	return sheet_close(&sheet);
}
