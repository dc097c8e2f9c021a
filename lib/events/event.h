/* Events that are ready to open, and their `event` records. catalog.h makes them from text. */
#pragma once

#include <linux/perf_event.h>

#include "base/strmap.h"
#include "stream/record.h"

/* For attr.type, where the PMU is not at hand to say what number the kernel gave it. */
#define EVENT_TYPE_UNKNOWN UINT32_MAX

/* Its strings belong to its list. Those marked with "?" may be NULL. */
struct event {
	const char *name; /* unique in the list */
	const char *pmu;  /* "cpu", "software", "tracepoint", "uncore_imc_0"... */

	/*
	 * Only what the user's text decides: size, type, the configs, the breakpoint,
	 * exclude_*, pinned, exclusive, precise_ip; and sample_period or sample_freq
	 * (with freq) if a term gave one. The rest is zero, for whoever opens it.
	 */
	struct perf_event_attr attr;
	uint64_t config3; /* follows sig_data in an attr of Linux 6.3 or later */

	const char *modifiers; /* ? the letters, those of its group included */
	bool max_precise;      /* P: precise_ip is 3; lower it until the kernel agrees */
	bool sample_read;      /* S: the leader's samples read the whole group */
	bool weak_group;       /* W: if the group does not fit, open its members singly */

	/* 0, or a number from 1. Members are adjacent in the list, the leader first. */
	unsigned group;

	double scale;	  /* value * scale is in the unit; 0 if there is none */
	const char *unit; /* ? */

	const char *cpus; /* ? "0-3,8": the only CPUs on which the PMU can be opened */
	bool whole_cpus;  /* the PMU is no core's: open it with pid -1 on each of `cpus` */

	const char *callgraph; /* ? from a call-graph= term: "fp", "dwarf" or "none" */
	const char *alias;     /* ? the name of a raw code */
	const char *cpuid;     /* ? the CPU that the code is for, if not this machine's */

	/* For people; no record carries them. */
	const char *terms;	       /* ? what the name stands for */
	const char *summary, *details; /* ? */
};

typedef VEC(struct event) event_vec;

enum { EVENTS_MAX = 65536 }; /* in a list */

/* All zeroes is an empty list. */
struct event_list {
	event_vec events;
	unsigned groups;     /* the highest group number so far */
	struct strmap names; /* its arena holds all the strings */
};

/* Copies @event and its strings. A name that is taken gets "#2", "#3"... after it. */
struct error *event_list_add(struct event_list *list, const struct event *event);

void event_list_release(struct event_list *list);

/* Makes @rec, which borrows from @event. */
void event_to_record(const struct event *event, struct record *rec);

/* The reverse. The strings are borrowed from @rec, which must come from a reader. */
struct error *event_from_record(const struct record *rec, struct event *event);

/* Is @text one or more modifier letters, and nothing else? */
bool event_is_modifiers(struct str text);

/* Applies @letters to @event's attr and flags. It does not set `modifiers`. */
struct error *event_apply_modifiers(struct event *event, struct str letters);

/* The reverse, for an attr from elsewhere: appends letters such as "upp", or none. */
void event_describe_modifiers(const struct perf_event_attr *attr, struct buf *out);
