#include "capture/simulate/continuity.h"

struct simulated_process {
	bool just_forked; /* and has not dumped yet */
	bool about_to_exec;
};

static struct error *unseen(const char *call, const char *effect)
{
	return error_new("--simulate did not see %s coming, and would have %s; that takes the C "
			 "library's functions, and in a static program its symbols",
			 call, effect);
}

struct error *continuity_start(struct continuity *c, struct str pid)
{
	bool is_known = strmap_find(&c->processes, pid);
	struct simulated_process *p = strmap_value(&c->processes, pid, sizeof(*p));

	if (!p)
		return error_nomem();
	if (is_known && !p->about_to_exec)
		return unseen("an exec", "lost the work before it");
	*p = (struct simulated_process){ .just_forked =
						 !is_known && strmap_len(&c->processes) > 1 };
	return NULL;
}

struct error *continuity_dump(struct continuity *c, struct str pid, const struct dump_span *span)
{
	struct simulated_process *p = strmap_value(&c->processes, pid, sizeof(*p));
	struct strmap_entry *before = strmap_find(&c->forks, STRMAP_KEY(span->start)), *after;

	if (!p)
		return error_nomem();
	if (p->just_forked && !(before && before->number--))
		return unseen("a fork", "counted the parent's work twice");
	*p = (struct simulated_process){ .about_to_exec = str_find(span->trigger, "exec") };
	if (p->about_to_exec)
		return NULL;
	after = strmap_intern(&c->forks, STRMAP_KEY(span->end), NULL);
	if (!after)
		return error_nomem();
	after->number += str_starts(span->trigger, "--dump-before=");
	return NULL;
}

void continuity_release(struct continuity *c)
{
	strmap_release(&c->processes);
	strmap_release(&c->forks);
}
