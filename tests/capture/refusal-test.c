/* The refusals that a test cannot bring about without changing the machine. */
#include <errno.h>

#include "capture/refusal.h"
#include "harness/unit.h"

#define EXPLAIN(...) refusal_explain(&(struct refusal){ __VA_ARGS__ })

TEST(paranoid_3_is_blamed_even_under_a_filter)
{
	CHECK_ERROR(EXPLAIN(.errnum = EACCES, .paranoid = 3, .seccomp = true),
		    "perf_event_paranoid is 3, which forbids all profiling");
	CHECK_ERROR(EXPLAIN(.errnum = EACCES, .paranoid = 3), "perf_event_paranoid=2");
}

TEST(filter_is_blamed_whatever_the_sysctl)
{
	CHECK_ERROR(EXPLAIN(.errnum = EPERM, .paranoid = 4, .seccomp = true), "seccomp");
	CHECK_ERROR(EXPLAIN(.errnum = ENOSYS, .seccomp = true), "seccomp");
}

TEST(root_is_not_told_to_change_the_sysctl)
{
	CHECK_ERROR(EXPLAIN(.errnum = EACCES, .paranoid = 3, .privileged = true),
		    "security policy");
}

TEST(kernel_without_perf_events)
{
	CHECK_ERROR(EXPLAIN(.errnum = ENOSYS), "CONFIG_PERF_EVENTS");
}
