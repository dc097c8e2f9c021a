#include "capture/uncounted.h"

static bool is_missed(const struct probe *p)
{
	return p->role == PROBE_EVENT && p->refusal && (p->standby || !p->optional);
}

struct error *uncounted_tell_refused(const probevec *probes, const struct diag *diag)
{
	const struct probe *missed = NULL;
	bool any_sampled = false;

	vec_for_each(p, probes) {
		any_sampled |= p->role == PROBE_EVENT && p->decoded && probe_is_sampled(p);
		if (!missed && is_missed(p) && probe_is_sampled(p))
			missed = p;
	}
	if (missed && !any_sampled)
		return error_new("%s", missed->refusal->message);
	vec_for_each(p, probes) {
		if (p->role == PROBE_SWITCHES && p->refusal)
			diag_say(diag, "brief switches will have no stacks: %s",
				 p->refusal->message);
		else if (is_missed(p))
			diag_say(diag, "%s", p->refusal->message);
	}
	return NULL;
}

static bool is_starved(const struct probe *p)
{
	return p->evicted || (p->enabled && !p->running);
}

void uncounted_tell_starved(const probevec *probes, const struct diag *diag)
{
	unsigned told = 0;

	vec_for_each(p, probes) {
		if (p->role != PROBE_EVENT || !is_starved(p) ||
		    (p->event.group ? p->event.group == told : !p->evicted))
			continue;
		told = p->event.group;
		diag_say(
			diag, "%s: %s; %s, or %s", p->event.name,
			told ? "its group never had enough counters" : "no counter was free",
			told ? "split the group" : "do not pin it",
			kernel_setting("nmi_watchdog", 0) ?
				"take back the NMI watchdog's: sysctl kernel.nmi_watchdog=0" :
				"stop what holds them, such as a profiler or the host's NMI watchdog");
	}
}

const char *uncounted_reason(const struct probe *p, bool was_enabled)
{
	if (p->refusal)
		return "not supported";
	if (!was_enabled)
		return "never enabled";
	if (p->evicted)
		return "pinned, but no counter was free";
	return is_starved(p) ? "never scheduled" : NULL;
}
