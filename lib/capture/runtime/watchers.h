/*
 * Looks at a thread at the moment of its sample. Some frames, such as an interpreter's, lie
 * where the kernel's copy of the stack does not reach, and change within a microsecond. So a
 * thread of ours waits on each CPU, and the sample's interrupt wakes it there. It takes the CPU
 * before the sampled thread can go on, reads what it needs, and sleeps again. This takes no
 * privilege, and the process gets no signal.
 *
 * The scheduler promises that only to a real-time thread, so a look may be late.
 * There are no threads and no wake-ups while no process is watched.
 */
#pragma once

#include "capture/event-fds.h"
#include "capture/rings.h"
#include "capture/runtime/sighting.h"

/* look() is called on any thread, also on several at once. */
struct watch {
	struct error *(*look)(void *ctx, const struct sighting *sighting);
	void *ctx;
	struct watch *next; /* private */
};

struct watchers;

/* NULL when memory runs out. */
struct watchers *watchers_new(struct rings *rings, struct event_fds *fds);

/* Accepts NULL. Remove every process first. */
void watchers_free(struct watchers *w);

/* Does any event copy stacks? The samples of others get no look. */
bool watchers_have_stacks(const struct watchers *w);

/* @watch must last until watchers_remove(), after which no call of it is under way. */
struct error *watchers_add(struct watchers *w, pid_t pid, struct watch *watch);

/* Harmless if @watch has not been added. */
void watchers_remove(struct watchers *w, pid_t pid, const struct watch *watch);

/* On return, every sample that is in a ring has had its look. Gives the errors of look(). */
struct error *watchers_catch_up(struct watchers *w);
