/*
 * The descriptors of open events. Attaching takes one for each thread, CPU and
 * event, which is often more than a descriptor table may hold. The surplus is
 * shelved with idle threads that have tables of their own.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct probe;

struct slot {
	int fd;
	struct probe *probe;
	bool leader; /* of a group, or alone */
};

/* All zeroes is an empty one. */
struct event_fds {
	VEC(struct slot) slots;
	size_t shelved; /* how many of the first slots are */
	VEC(struct shelf *) shelves;
};

/* The most descriptors that this process may have, after raising the soft limit. */
size_t descriptor_limit(void);

/* Ensures that @count more can be opened. Earlier ones may then be used only by a visit. */
struct error *event_fds_make_room(struct event_fds *b, size_t count, size_t limit);

/* Takes over the descriptor, even on failure. */
struct error *event_fds_add(struct event_fds *b, struct slot slot);

/* Calls @visit for each slot, one at a time, on the thread where its descriptor is valid. */
void event_fds_visit(struct event_fds *b, void (*visit)(void *ctx, const struct slot *slot),
		     void *ctx);

/* Closes all, and leaves @b empty. */
void event_fds_release(struct event_fds *b);
