#include "capture/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/proc.h"

/* The highest kernel.perf_event_paranoid that lets an ordinary user do each thing. */
enum { PARANOID_CPUS = 0, PARANOID_KERNEL = 1, PARANOID_USER = 2 };

bool have_capability(unsigned number)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, sets) &&
	       (sets[CAP_TO_INDEX(number)].effective & CAP_TO_MASK(number));
}

static bool is_privileged(void)
{
	return have_capability(CAP_PERFMON) || have_capability(CAP_SYS_ADMIN);
}

static int64_t paranoia(void)
{
	return kernel_setting("perf_event_paranoid", PARANOID_USER);
}

bool may_watch_kernel(void)
{
	return is_privileged() || paranoia() <= PARANOID_KERNEL;
}

void refusal_survey(struct refusal *r)
{
	r->paranoid = paranoia();
	r->seccomp = proc_status(getpid(), "Seccomp") == SECCOMP_MODE_FILTER;
	r->privileged = is_privileged();
	r->foreign = r->pid && proc_status(r->pid, "Uid") != geteuid();
}

static struct error *too_paranoid(const struct refusal *r, const char *what, int needed)
{
	return error_new(
		"kernel.perf_event_paranoid is %" PRId64 ", which forbids %s; "
		"run as root or with CAP_PERFMON, or: sysctl kernel.perf_event_paranoid=%d",
		r->paranoid, what, needed);
}

static struct error *blame_seccomp(void)
{
	return error_new("a seccomp filter blocks perf_event_open; "
			 "allow that call, as with docker run --cap-add PERFMON");
}

/* The sysctl refuses with EACCES, and the usual filters with EPERM. */
static struct error *explain_denial(const struct refusal *r)
{
	if (r->seccomp && r->errnum == EPERM && !r->event)
		return blame_seccomp();
	if (!r->privileged) {
		if (r->whole_cpus && r->paranoid > PARANOID_CPUS)
			return too_paranoid(r, "watching whole CPUs", PARANOID_CPUS);
		if (r->paranoid > PARANOID_USER)
			return too_paranoid(r, "all profiling", PARANOID_USER);
		if (r->foreign)
			return error_new(
				"process %d is another user's; run as that user or as root",
				r->pid);
		if (r->in_kernel && r->paranoid > PARANOID_KERNEL)
			return too_paranoid(r, "events in the kernel", PARANOID_KERNEL);
		if (r->pid)
			return error_new("process %d may not be inspected; run as root", r->pid);
	}
	if (r->seccomp)
		return blame_seccomp();
	return error_remedy(
		error_os(r->errnum, "perf_event_open"),
		"check the security policy, and that this is root outside any container");
}

static struct error *explain_failure(const struct refusal *r)
{
	struct error *err;

	if (r->errnum == ENOSYS)
		return r->seccomp ? blame_seccomp() :
				    error_new("this kernel has no perf events; "
					      "use one built with CONFIG_PERF_EVENTS");
	if (r->errnum == EACCES || r->errnum == EPERM)
		return explain_denial(r);
	if (r->event && r->unsupported)
		return error_new("this machine cannot %s it; pevents --list shows what it has",
				 r->sampled && r->errnum == EOPNOTSUPP ? "sample" : "count");
	err = error_os(r->errnum, "perf_event_open");
	if (r->errnum == EMFILE)
		return error_remedy(err, "raise ulimit -n");
	if (r->errnum == EBUSY || r->errnum == ENOSPC)
		return error_remedy(err, "the hardware is taken: ask for fewer events");
	if (r->errnum == EINVAL && r->event)
		return error_remedy(err, "check its modifiers and its group%s",
				    r->sampled ? ", or try --count" : "");
	return err;
}

struct error *refusal_explain(const struct refusal *r)
{
	struct error *err = explain_failure(r);

	return r->event ? error_at(err, "%s", r->event) : err;
}
