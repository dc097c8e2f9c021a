#include "model/unsampled.h"

static const struct {
	const char *reason, *remedy;
} causes[UNSAMPLED_CAUSES] = {
	[UNSAMPLED_SHORT] = { "short", "mostly in processes or threads shorter than one period: "
				       "raise pcapture -F, or capture with -a" },
	[UNSAMPLED_KERNEL] = { "kernel", "the kernel was left out: "
					 "capture as root, or with kernel.perf_event_paranoid=1" },
	[UNSAMPLED_SETUID] = { "setuid", "mostly in a setuid or unreadable program, "
					 "which the kernel hides: capture with -a, as root" },
	[UNSAMPLED_EXIT] = { "exit", "mostly in ending processes, "
				     "after the kernel has dropped their events: capture with -a" },
	[UNSAMPLED_LOST] = { "lost", NULL },
};

enum unsampled_cause unsampled_cause(const struct record *unsampled)
{
	enum unsampled_cause cause = 0;

	while (cause < UNSAMPLED_OTHER &&
	       !str_is(record_str(unsampled, F_REASON), causes[cause].reason))
		cause++;
	return cause;
}

const char *unsampled_remedy(enum unsampled_cause cause)
{
	return causes[cause].remedy;
}

void unsampled_to_sample(const struct record *unsampled, struct record *sample)
{
	record_init(sample, REC_SAMPLE);
	record_copy_field(sample, unsampled, F_EVENT);
	record_copy_field(sample, unsampled, F_PERIOD);
	record_copy_field(sample, unsampled, F_COMM);
	record_set_text(sample, F_SYM, UNSAMPLED_NAME);
	record_set_str(sample, F_DSO, record_str(unsampled, F_COMM));
}
