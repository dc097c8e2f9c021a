#include "capture/stop.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/proc.h"

/* How long a workload has to act on Ctrl-C, and on SIGTERM. */
enum { INTERRUPT_GRACE_MS = 1000, TERMINATE_GRACE_MS = 5000, FOREVER = -1 };

enum interrupt interrupt_take(int signal_fd)
{
	enum interrupt found = INTERRUPT_NONE;
	struct signalfd_siginfo info;

	while (read(signal_fd, &info, sizeof(info)) == sizeof(info))
		found = info.ssi_code == SI_KERNEL ? INTERRUPT_TYPED : INTERRUPT_SENT;
	return found;
}

/* False if a signal comes first, or the time runs out. */
static bool ends_within(const struct workload *w, int signal_fd, int milliseconds)
{
	struct pollfd fds[] = { { w->launcher->fd, POLLIN, 0 }, { signal_fd, POLLIN, 0 } };

	TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), milliseconds));
	return fds[0].revents;
}

/* A shell passes no signal on, so its children would be left running. */
static void signal_tree(pid_t root, int signal)
{
	pidvec tree = { 0 };

	/* All are listed first, since orphans can no longer be found. */
	proc_children(root, &tree);
	for (size_t i = 0; i < tree.len; i++)
		proc_children(tree.items[i], &tree);
	kill(root, signal);
	vec_for_each(pid, &tree)
		kill(*pid, signal);
	vec_release(&tree);
}

void workload_stop(const struct workload *w, enum interrupt why, int signal_fd)
{
	if (ends_within(w, signal_fd, why == INTERRUPT_TYPED ? INTERRUPT_GRACE_MS : 0))
		return;
	signal_tree(w->pid, SIGTERM);

	/* timeout(1) sends its one signal twice, so only a typed one shows impatience. */
	for (enum interrupt again = INTERRUPT_SENT; again == INTERRUPT_SENT;
	     again = interrupt_take(signal_fd))
		if (ends_within(w, signal_fd, TERMINATE_GRACE_MS))
			return;
	signal_tree(w->pid, SIGKILL);
}

bool workload_await(const struct workload *w, int signal_fd, uint64_t deadline)
{
	uint64_t left = (deadline - MIN(deadline, clock_now())) / NSEC_PER_MSEC;

	return ends_within(w, signal_fd, deadline && left <= INT_MAX ? (int)left : FOREVER);
}
