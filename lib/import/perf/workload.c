#include "import/perf/workload.h"

#include <stdio.h>

#include "abi/header.h"

/* What perf calls its child before that has called exec. */
#define CHILD_NAME "perf-exec"

enum { COMM_MAX = 15, MMAP2_BEFORE_PATH = 56 };

static void set_name(struct perf_workload *w, struct str name)
{
	snprintf(w->name, sizeof(w->name), "%.*s", STR_ARG(name));
}

static void notice_comm(struct perf_workload *w, uint16_t misc, uint32_t pid, struct str name)
{
	if (*w->name)
		return;
	if (!(misc & PERF_RECORD_MISC_COMM_EXEC) && str_is(name, CHILD_NAME))
		w->pid = pid;
	else if (misc & PERF_RECORD_MISC_COMM_EXEC && pid == w->pid)
		set_name(w, name);
}

/* The kernel cuts a long name short, but the first file that exec maps has all of it. */
static void notice_map(struct perf_workload *w, struct str path)
{
	w->mapped = true;
	if (strlen(w->name) == COMM_MAX && str_starts(str_basename(path), w->name))
		set_name(w, str_basename(path));
}

void perf_workload_notice(struct perf_workload *w, struct str raw)
{
	struct cursor c = cursor_on(raw.ptr, raw.len);
	struct perf_event_header header = take_header(&c);
	uint32_t pid = cursor_u32(&c);

	cursor_skip(&c, sizeof(uint32_t)); /* the thread, or in an exit the parent */
	if (header.type == PERF_RECORD_COMM) {
		notice_comm(w, header.misc, pid, cursor_cstring(&c));
	} else if (header.type == PERF_RECORD_EXIT && pid == w->pid) {
		w->exited |= cursor_u32(&c) == pid;
	} else if (header.type == PERF_RECORD_MMAP2 && pid == w->pid && *w->name && !w->mapped) {
		cursor_skip(&c, MMAP2_BEFORE_PATH);
		notice_map(w, cursor_cstring(&c));
	}
}
