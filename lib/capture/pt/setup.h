/* How to ask for Intel PT, worked out from what its PMU says in sysfs. */
#pragma once

#include <linux/perf_event.h>

#include "stream/record.h"

#define PT_PMU "intel_pt"

struct pt_setup {
	struct perf_event_attr attr; /* only what is particular to this event */
	struct record auxinfo;	     /* all but the CPU's model and the clock; borrows nothing */
};

/* @sysfs stands for /sys, or is NULL. Where there is no Intel PT, the error says so. */
struct error *pt_setup_read(const char *sysfs, struct pt_setup *out);
