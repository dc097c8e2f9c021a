/* Hardware breakpoints: "mem:ADDR[/LEN][:rwx]". */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/str.h"

#define BREAKPOINT_PREFIX "mem:"

/* @text is what follows the prefix. */
struct error *breakpoint_parse(struct str text, struct perf_event_attr *attr);

/* No @letters mean "rw". Gives a bp_len of 0 its default too. */
struct error *breakpoint_set_access(struct perf_event_attr *attr, struct str letters);

const char *breakpoint_access_name(uint32_t bp_type);
