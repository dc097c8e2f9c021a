#include "events/breakpoint.h"

#include <linux/hw_breakpoint.h>

#include "base/number.h"

const char *breakpoint_access_name(uint32_t bp_type)
{
	static const char *const names[] = { "", "r", "w", "rw", "x", "rx", "wx", "rwx" };

	return names[bp_type % ARRAY_SIZE(names)];
}

struct error *breakpoint_set_access(struct perf_event_attr *attr, struct str letters)
{
	attr->bp_type = letters.len ? 0 : HW_BREAKPOINT_RW;
	for (size_t i = 0; i < letters.len; i++) {
		if (letters.ptr[i] == 'r')
			attr->bp_type |= HW_BREAKPOINT_R;
		else if (letters.ptr[i] == 'w')
			attr->bp_type |= HW_BREAKPOINT_W;
		else if (letters.ptr[i] == 'x')
			attr->bp_type |= HW_BREAKPOINT_X;
		else
			return error_new("the access '%.*s' is not r, w, rw or x",
					 STR_ARG(letters));
	}
	if ((attr->bp_type & HW_BREAKPOINT_X) && (attr->bp_type & HW_BREAKPOINT_RW))
		return error_new("a breakpoint is on code (x) or on data (r, w), not on both");
	if (!attr->bp_len)
		attr->bp_len =
			attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	return NULL;
}

struct error *breakpoint_parse(struct str text, struct perf_event_attr *attr)
{
	struct str range, address;
	uint64_t start, len = 0;

	str_split(&text, ':', &range);
	str_split(&range, '/', &address);
	if (!parse_u64(address, &start))
		return error_new("'%.*s' is no address; write mem:0xADDR[/LEN][:rwx]",
				 STR_ARG(address));
	if (range.ptr && (!parse_u64(range, &len) || !len))
		return error_new("'%.*s' is no length in bytes", STR_ARG(range));
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_addr = start;
	attr->bp_len = len;
	return breakpoint_set_access(attr, text.ptr ? text : STR(""));
}
