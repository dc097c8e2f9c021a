/*
 * What the capture's own BPF programs stand on: they know the tasks that are
 * being profiled from all others, and send messages through the capture's rings.
 *
 * All that is loaded or attached lasts only as long as a descriptor of this
 * process, so nothing outlives a kill.
 *
 * After a failure the functions do nothing, so a caller builds freely and asks
 * tracer_error() at the end.
 */
#pragma once

#include "capture/addon.h"
#include "capture/proc.h"
#include "capture/tracer/assembler.h"

/* What a profiled task's slot holds in its first word at first; the rest is zero. */
enum task_origin { TASK_ADOPTED, TASK_BORN };

struct tracer {
	struct assembler code; /* of the program in the making */

	/* Private. */
	struct btf *btf;
	VEC(int) fds;
	int slots, output;
	uint32_t pid_level; /* how deep our PID namespace is */
	struct error *failure;
};

/*
 * Gives each thread of @pids, or of all processes if there are none, and all their
 * descendants from now on a slot of @slot_size bytes. Close @t whatever happens.
 */
void tracer_open(struct tracer *t, const pidvec *pids, size_t slot_size);
void tracer_close(struct tracer *t);

/* The first failure since the last call. It says what is needed. */
struct error *tracer_error(struct tracer *t);

/* Has @addon open the event that messages are samples of, as their `raw` field. */
void tracer_shape_addon(struct addon *addon, const char *name);

/* For the addon's attach(). */
struct error *tracer_connect(struct tracer *t, int fd, int cpu);

/* Keeps @fd until the end, or takes errno for a failure to do @what. Returns @fd. */
int tracer_keep(struct tracer *t, int fd, const char *what);

/* An array of zeroes; @type is BPF_MAP_TYPE_ARRAY or BPF_MAP_TYPE_PERCPU_ARRAY. */
int tracer_array(struct tracer *t, enum bpf_map_type type, size_t size, size_t count);

/* The @member of the kernel's struct @type that the register @base points to. */
struct bpf_memory tracer_member(struct tracer *t, enum bpf_register base, const char *type,
				const char *member);

/* R0 becomes the slot of the task in @task, or 0 if that is not profiled. */
void tracer_emit_slot(struct tracer *t, enum bpf_register task);

/* R0 becomes the ID that this process would call @task by. */
void tracer_emit_tid(struct tracer *t, enum bpf_register task);

/* Sends the R5 bytes at R4. @context is what the program got. */
void tracer_emit_send(struct tracer *t, enum bpf_register context);

/* Each takes the `code`, and leaves it empty. The last two return a descriptor. */
void tracer_on_tracepoint(struct tracer *t, const char *name);
void tracer_on_function(struct tracer *t, const char *name);
int tracer_load_uprobe(struct tracer *t, enum bpf_attach_type attach_type);
int tracer_load_iterator(struct tracer *t);

/* Runs @iterator on each thread of @pid, or on all for 0, and appends what it writes to @out. */
void tracer_iterate(struct tracer *t, int iterator, pid_t pid, struct buf *out);
