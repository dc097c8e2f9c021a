/* What perf.data adds to the kernel's records, and the few shapes that recur in it. */
#pragma once

#include "abi/header.h"

/* Records that perf itself writes. The kernel's have lower numbers. */
enum tool_record {
	TOOL_ATTR = 64,
	TOOL_TRACING_DATA = 66, /* a payload follows, outside the record's size */
	TOOL_BUILD_ID = 67,
	TOOL_FINISHED_ROUND = 68,
	TOOL_AUXTRACE_INFO = 70,
	TOOL_AUXTRACE = 71, /* likewise */
	TOOL_THREAD_MAP = 73,
	TOOL_STAT = 76,
	TOOL_EVENT_UPDATE = 78,
	TOOL_FEATURE = 80,
	TOOL_COMPRESSED = 81,
	TOOL_COMPRESSED2 = 83,
};

/* Sections after a file's data, or TOOL_FEATURE records at the start of a pipe. */
enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_BITS = 256,
};

/* A string in a field of @size bytes, which it may fill. */
static inline struct str take_padded(struct cursor *c, uint64_t size)
{
	struct str field = cursor_bytes(c, size);

	return (struct str){ field.ptr, strnlen(field.ptr, field.len) };
}

/* The same, after its size. */
static inline struct str take_string(struct cursor *c)
{
	return take_padded(c, cursor_u32(c));
}

/* Fills a structure that has grown over the years from @bytes, which may be fewer or more. */
static inline void copy_extensible(void *to, size_t size, struct str bytes)
{
	memset(to, 0, size);
	memcpy(to, bytes.ptr, MIN(size, bytes.len));
}
