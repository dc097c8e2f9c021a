/* Small facts from /proc. Tasks come and go, so one that cannot be read is no error. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/vec.h"
#include "stream/record.h"

typedef VEC(pid_t) pidvec;

/* Replaces @out with the file /proc/@pid/@name. False if it cannot be read. */
bool proc_read(pid_t pid, const char *name, struct buf *out);

/* The last number on the line of /proc/@pid/status that @key begins, or -1. */
int64_t proc_status(pid_t pid, const char *key);

/* Field @number of the text of /proc/PID/stat, as proc(5) counts them from 3 on; or 0. */
uint64_t proc_stat_field(struct str stat, unsigned number);

/* Is @cpu where the thread runs, waits to run, or last ran? */
bool proc_is_on_cpu(pid_t tid, int cpu);

/* The letter that ps(1) shows for a thread; 0 if there is no such thread. */
char proc_state(pid_t tid);

struct schedstat {
	uint64_t queued;   /* how long it has waited for a CPU */
	uint64_t arrivals; /* how often it has got one */
};

/* Of the thread @tid. All zeroes if it is gone, or if the kernel keeps none. */
struct schedstat proc_schedstat(pid_t tid);

/*
 * Copies @size bytes from each of @addrs in the memory of @pid to @to, back to back. Returns how
 * many it got before the first that it could not read, and then errno says why.
 */
size_t proc_memory(pid_t pid, struct addrs addrs, size_t size, void *to);

/* These append to @out. The first two are false when memory runs out. */
bool proc_processes(pidvec *out);
bool proc_threads(pid_t pid, pidvec *out);
void proc_children(pid_t pid, pidvec *out);

/* The value of the sysctl kernel.@name, or @otherwise. */
int64_t kernel_setting(const char *name, int64_t otherwise);
