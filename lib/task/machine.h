/*
 * Processes, threads and address spaces as they stand at one point of a stream.
 * Give it every record, in order, and ask between them.
 */
#pragma once

#include "stream/record.h"
#include "task/space.h"

enum { KERNEL_PID = -1 };

struct machine;

/* NULL when memory runs out. */
struct machine *machine_new(void);
void machine_free(struct machine *m);

/* Follows run, comm, fork, exit and map; ignores the rest. `run` forgets all but the images. */
struct error *machine_apply(struct machine *m, const struct record *rec);

/* The space of @pid or of KERNEL_PID, lent until the next record; NULL if nothing is mapped. */
struct space *machine_space(const struct machine *m, int64_t pid);

/* What holds @addr in the process, or else in the kernel. Lent until the next record. */
const struct mapping *machine_find(const struct machine *m, int64_t pid, uint64_t addr);

/* The name of a thread, or else of its process, or else empty. Lent until the next record. */
struct str machine_comm(const struct machine *m, int64_t pid, int64_t tid);

/* The process of @tid, or -1. */
int64_t machine_pid_of(const struct machine *m, int64_t tid);

/* Every image so far, by index. They last as long as the machine. */
size_t machine_image_count(const struct machine *m);
struct image *machine_image(const struct machine *m, size_t index);
