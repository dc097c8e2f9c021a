#include "capture/tracer/tracer.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"
#define NEEDS "it takes root, or CAP_BPF and CAP_PERFMON, and Linux 6.1 with BTF"

/* The kernel lends the helpers that read memory only to programs that may be used under the GPL. */
#define LICENCE "Dual MIT/GPL"

enum { TYPE_NAME_MAX = 64, WORD_SIZE = sizeof(uint64_t), TASK_ARGUMENT = 1 };

/* The word of BPF stack that this file uses. */
static const struct bpf_memory temporary = { FP, (size_t)-WORD_SIZE, BPF_DW };

static void fail(struct tracer *t, struct error *err)
{
	t->failure = error_worst(t->failure, err);
}

struct error *tracer_error(struct tracer *t)
{
	struct error *err = t->failure;

	t->failure = NULL;
	return error_remedy(err, NEEDS);
}

int tracer_keep(struct tracer *t, int fd, const char *what)
{
	if (fd < 0) {
		fail(t, error_os(errno, "cannot %s", what));
	} else if (!vec_push(&t->fds, fd)) {
		close(fd);
		fail(t, error_nomem());
	}
	return fd;
}

static int create_map(struct tracer *t, enum bpf_map_type type, size_t size, size_t count,
		      const struct bpf_map_create_opts *opts)
{
	if (t->failure)
		return -1;
	return tracer_keep(t,
			   bpf_map_create(type, "perfpipe", sizeof(int), (uint32_t)size,
					  (uint32_t)count, opts),
			   "make a BPF map");
}

int tracer_array(struct tracer *t, enum bpf_map_type type, size_t size, size_t count)
{
	return create_map(t, type, size, count, NULL);
}

/* Storage in tasks is freed with them, and follows them through exec. It must have a type. */
static int create_slots(struct tracer *t, size_t size)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = BPF_F_NO_PREALLOC);
	struct btf *btf = btf__new_empty();
	int word = btf ? btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED) : -1;
	int value = word > 0 ? btf__add_array(btf, word, word, (uint32_t)(size / sizeof(int))) : -1;
	int fd = -1;

	if (value < 0 || btf__load_into_kernel(btf)) {
		fail(t, error_os(errno, "cannot make a BPF map"));
	} else {
		opts.btf_fd = (uint32_t)btf__fd(btf);
		opts.btf_key_type_id = (uint32_t)word;
		opts.btf_value_type_id = (uint32_t)value;
		fd = create_map(t, BPF_MAP_TYPE_TASK_STORAGE, size, 0, &opts);
	}
	btf__free(btf);
	return fd;
}

static uint32_t find_type(struct tracer *t, const char *name, uint32_t kind)
{
	int id = t->failure ? 0 : btf__find_by_name_kind(t->btf, name, kind);

	if (id < 0)
		fail(t, error_new("this kernel has no %s", name));
	return (uint32_t)MAX(id, 0);
}

/* A kernel with a random layout wraps the members in a struct without a name. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool find_member(const struct btf *btf, uint32_t id, const char *name, struct bpf_memory *at)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (!strcmp(btf__name_by_offset(btf, member->name_off), name))
			at->size = BPF_SIZE_OF(btf__resolve_size(btf, member->type));
		else if (member->name_off || !find_member(btf, member->type, name, at))
			continue;
		at->offset += btf_member_bit_offset(type, i) / 8;
		return true;
	}
	return false;
}

struct bpf_memory tracer_member(struct tracer *t, enum bpf_register base, const char *type,
				const char *member)
{
	uint32_t id = find_type(t, type, BTF_KIND_STRUCT);
	struct bpf_memory at = { .base = base };

	if (id && !find_member(t->btf, id, member, &at))
		fail(t, error_new("this kernel has no %s in struct %s", member, type));
	return at;
}

static void emit_storage(struct tracer *t, enum bpf_register task, int flags)
{
	op_reg(&t->code, BPF_MOV, R2, task);
	op_map(&t->code, R1, t->slots);
	op_imm(&t->code, BPF_MOV, R3, 0);
	op_imm(&t->code, BPF_MOV, R4, flags);
	op_call(&t->code, BPF_FUNC_task_storage_get);
}

void tracer_emit_slot(struct tracer *t, enum bpf_register task)
{
	emit_storage(t, task, 0);
}

/* R0 becomes the word at @from, which the verifier would not let us load. */
static void emit_peek(struct assembler *a, struct bpf_memory from)
{
	op_address(a, R3, from.base, (int64_t)from.offset);
	op_address(a, R1, FP, -WORD_SIZE);
	op_imm(a, BPF_MOV, R2, WORD_SIZE);
	op_call(a, BPF_FUNC_probe_read_kernel);
	op_load(a, R0, (struct bpf_memory){ FP, temporary.offset, from.size });
}

void tracer_emit_tid(struct tracer *t, enum bpf_register task)
{
	uint32_t upid = find_type(t, "upid", BTF_KIND_STRUCT);
	struct bpf_memory id = tracer_member(t, R0, "upid", "nr");

	id.offset += tracer_member(t, R0, "pid", "numbers").offset;
	id.offset += upid ? t->pid_level * (size_t)btf__resolve_size(t->btf, upid) : 0;
	emit_peek(&t->code, tracer_member(t, task, "task_struct", "thread_pid"));
	emit_peek(&t->code, id);
}

void tracer_emit_send(struct tracer *t, enum bpf_register context)
{
	op_reg(&t->code, BPF_MOV, R1, context);
	op_map(&t->code, R2, t->output);
	op_imm(&t->code, BPF_MOV, R3, BPF_F_CURRENT_CPU);
	op_call(&t->code, BPF_FUNC_perf_event_output);
}

static int load(struct tracer *t, enum bpf_prog_type type, enum bpf_attach_type attach_type,
		uint32_t target)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = attach_type,
		    .attach_btf_id = target);
	int fd = -1;

	fail(t, assembler_finish(&t->code));
	if (!t->failure)
		fd = tracer_keep(t,
				 bpf_prog_load(type, "perfpipe", LICENCE, t->code.code.items,
					       t->code.code.len, &opts),
				 "load a BPF program");
	assembler_release(&t->code);
	return fd;
}

static void attach(struct tracer *t, int program)
{
	if (!t->failure)
		tracer_keep(t, bpf_raw_tracepoint_open(NULL, program), "attach a BPF program");
}

void tracer_on_tracepoint(struct tracer *t, const char *name)
{
	char type[TYPE_NAME_MAX];

	snprintf(type, sizeof(type), "btf_trace_%s", name);
	attach(t, load(t, BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP,
		       find_type(t, type, BTF_KIND_TYPEDEF)));
}

void tracer_on_function(struct tracer *t, const char *name)
{
	attach(t,
	       load(t, BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, find_type(t, name, BTF_KIND_FUNC)));
}

int tracer_load_uprobe(struct tracer *t, enum bpf_attach_type attach_type)
{
	return load(t, BPF_PROG_TYPE_KPROBE, attach_type, 0);
}

int tracer_load_iterator(struct tracer *t)
{
	return load(t, BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER,
		    find_type(t, "bpf_iter_task", BTF_KIND_FUNC));
}

void tracer_iterate(struct tracer *t, int iterator, pid_t pid, struct buf *out)
{
	union bpf_iter_link_info tasks = { .task.pid = (uint32_t)pid };
	LIBBPF_OPTS(bpf_link_create_opts, opts, .iter_info = &tasks,
		    .iter_info_len = sizeof(tasks));
	int link, fd;

	if (t->failure)
		return;
	link = bpf_link_create(iterator, 0, BPF_TRACE_ITER, &opts);
	fd = link < 0 ? -1 : bpf_iter_create(link);
	if (fd < 0) {
		fail(t, error_os(errno, "cannot list threads"));
	} else {
		fail(t, fd_read_all(fd, "the list of threads", GIB, out));
		close(fd);
	}
	if (link >= 0)
		close(link);
}

static void follow_births(struct tracer *t)
{
	struct assembler *a = &t->code;

	op_load(a, R6, ARGUMENT(R1, 0));
	op_call(a, BPF_FUNC_get_current_task_btf);
	tracer_emit_slot(t, R0);
	op_if(a, R0, BPF_JEQ, 0, THE_END);
	emit_storage(t, R6, BPF_LOCAL_STORAGE_GET_F_CREATE);
	op_if(a, R0, BPF_JEQ, 0, THE_END);
	op_store_imm(a, ARGUMENT(R0, 0), TASK_BORN);
	tracer_on_tracepoint(t, "task_newtask");
}

/* It runs in this process, so it can also tell in which PID namespace that is. */
static int load_adopter(struct tracer *t, int level)
{
	struct assembler *a = &t->code;

	/* Before this member came, an iterator would ignore its pid and visit everyone. */
	tracer_member(t, R0, "bpf_iter_seq_task_common", "pid");

	op_load(a, R6, ARGUMENT(R1, TASK_ARGUMENT));
	op_if(a, R6, BPF_JEQ, 0, THE_END);
	emit_storage(t, R6, BPF_LOCAL_STORAGE_GET_F_CREATE);
	op_call(a, BPF_FUNC_get_current_task_btf);
	emit_peek(a, tracer_member(t, R0, "task_struct", "thread_pid"));
	emit_peek(a, tracer_member(t, R0, "pid", "level"));
	op_map_value(a, R1, level);
	op_store(a, (struct bpf_memory){ R1, 0, BPF_W }, R0);
	return tracer_load_iterator(t);
}

static void adopt(struct tracer *t, const pidvec *pids)
{
	int level = tracer_array(t, BPF_MAP_TYPE_ARRAY, sizeof(t->pid_level), 1);
	int adopter = load_adopter(t, level);
	struct buf nothing = { 0 };

	if (!pids->len)
		tracer_iterate(t, adopter, 0, &nothing);
	vec_for_each(pid, pids)
		tracer_iterate(t, adopter, *pid, &nothing);
	buf_release(&nothing);
	if (!t->failure && bpf_map_lookup_elem(level, &(int){ 0 }, &t->pid_level))
		fail(t, error_os(errno, "cannot read a BPF map"));
}

void tracer_open(struct tracer *t, const pidvec *pids, size_t slot_size)
{
	*t = (struct tracer){ 0 };
	t->output = create_map(t, BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int),
			       (size_t)MAX(libbpf_num_possible_cpus(), 1), NULL);
	if (t->failure)
		return;
	t->btf = btf__parse_raw(KERNEL_TYPES);
	if (!t->btf) {
		fail(t, error_os(errno, KERNEL_TYPES));
		return;
	}
	t->slots = create_slots(t, slot_size);
	follow_births(t);
	adopt(t, pids);
}

void tracer_close(struct tracer *t)
{
	while (t->fds.len)
		close(t->fds.items[--t->fds.len]);
	vec_release(&t->fds);
	assembler_release(&t->code);
	btf__free(t->btf);
	error_free(t->failure);
	*t = (struct tracer){ 0 };
}

void tracer_shape_addon(struct addon *addon, const char *name)
{
	static const struct perf_event_attr output = {
		.size = sizeof(output),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW,
	};

	addon->attr = &output;
	addon->name = name;
	addon->whole_cpus = true;
}

struct error *tracer_connect(struct tracer *t, int fd, int cpu)
{
	if (bpf_map_update_elem(t->output, &cpu, &fd, BPF_ANY))
		return error_os(errno, "cannot connect a BPF program to CPU %d", cpu);
	return NULL;
}
