/*
 * The descriptors of open events. Attaching takes one for each thread, CPU and
 * event, which is often more than a descriptor table may hold. The surplus is
 * handed to idle threads that have tables of their own.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct probe;

struct event_fd {
	int fd;
	struct probe *probe;
	bool leader; /* of a group, or alone */
	int cpu;     /* or -1 */
};

/* All zeroes is an empty one. */
struct event_fds {
	VEC(struct event_fd) all;
	size_t handed_over; /* so many of the first are with holders */
	VEC(struct fd_holder *) holders;
};

/* The most descriptors that this process may have, after raising the soft limit. */
size_t descriptor_limit(void);

/* Ensures that @count more can be opened. Earlier ones may then be used only by a visit. */
struct error *event_fds_make_room(struct event_fds *fds, size_t count, size_t limit);

/* Takes over the descriptor, even on failure. */
struct error *event_fds_add(struct event_fds *fds, struct event_fd event);

/* Calls @visit for each descriptor, one at a time, on the thread where its descriptor is valid. */
void event_fds_visit(struct event_fds *fds, void (*visit)(void *ctx, const struct event_fd *event),
		     void *ctx);

/* Closes all, and leaves @fds empty. */
void event_fds_release(struct event_fds *fds);
