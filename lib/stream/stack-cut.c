#include "stream/stack-cut.h"

static const char *const names[STACK_CUTS] = {
	[CUT_STACK_SIZE] = "stack-size", [CUT_COPY_LIMIT] = "copy-limit",
	[CUT_UNREADABLE] = "unreadable", [CUT_SIGNAL_STACK] = "signal-stack",
	[CUT_NO_CFI] = "no-cfi",	 [CUT_NO_FILE] = "no-file",
	[CUT_NO_CODE] = "no-code",	 [CUT_FRAME_POINTER] = "frame-pointer",
	[CUT_DEPTH] = "depth",		 [CUT_PROCESSOR] = "processor",
};

void record_set_cut(struct record *rec, enum stack_cut cut)
{
	record_unset(rec, F_TRUNCATED);
	record_unset(rec, F_CUT);
	if (cut)
		record_set_u64(rec, F_TRUNCATED, 1);
	record_set_text(rec, F_CUT, names[cut]);
}

enum stack_cut record_cut(const struct record *rec)
{
	if (!record_u64(rec, F_TRUNCATED))
		return CUT_NONE;
	for (enum stack_cut cut = CUT_UNEXPLAINED + 1; cut < STACK_CUTS; cut++)
		if (str_is(record_str(rec, F_CUT), names[cut]))
			return cut;
	return CUT_UNEXPLAINED;
}
