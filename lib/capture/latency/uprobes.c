#include "capture/latency/uprobes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "capture/rings.h"

/* In the pt_regs of x86-64, and in Go's struct g. */
enum { REGS_R14 = 1, REGS_IP = 16, REGS_SP = 19, G_STACK_HI = 8 };

/* Newer than some of the kernel headers that we build with. */
#define ATTACH_UPROBE_MULTI ((enum bpf_attach_type)48)

struct uprobe_multi_attr {
	uint32_t prog_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, ref_ctr_offsets, cookies;
	uint32_t count, flags, pid, padding;
};

#define HIT_OFFSET(member) (offsetof(struct probe_hit, member) - 2 * sizeof(struct probe_hit))
#define HIT(member) ((struct bpf_memory){ FP, HIT_OFFSET(member), BPF_DW })

/* Reads the user's word at R3. One that cannot be read is 0. */
static void emit_read(struct assembler *a, struct bpf_memory to)
{
	op_address(a, R1, to.base, (int64_t)to.offset);
	op_imm(a, BPF_MOV, R2, sizeof(uint64_t));
	op_call(a, BPF_FUNC_probe_read_user);
}

static int load_program(struct tracer *t, enum bpf_attach_type attach_type)
{
	struct assembler *a = &t->code;
	struct jump_label send = new_label(a);

	op_reg(a, BPF_MOV, R6, R1);
	op_call(a, BPF_FUNC_get_current_task_btf);
	tracer_emit_slot(t, R0);
	op_if(a, R0, BPF_JEQ, 0, THE_END);

	op_reg(a, BPF_MOV, R1, R6);
	op_call(a, BPF_FUNC_get_attach_cookie);
	op_reg(a, BPF_MOV, R7, R0);
	op_store(a, HIT(cookie), R7);
	op_load(a, R3, ARGUMENT(R6, REGS_IP));
	op_store(a, HIT(ip), R3);
	op_load(a, R3, ARGUMENT(R6, REGS_SP));
	op_store(a, HIT(sp), R3);
	emit_read(a, HIT(top));

	op_store_imm(a, HIT(goroutine), 0);
	op_store_imm(a, HIT(stack_end), 0);
	op_if(a, R7, BPF_JLT, COOKIE_GO, send);
	op_load(a, R3, ARGUMENT(R6, REGS_R14));
	op_store(a, HIT(goroutine), R3);
	op_imm(a, BPF_ADD, R3, G_STACK_HI);
	emit_read(a, HIT(stack_end));

	place_label(a, send);
	op_address(a, R4, FP, (int64_t)HIT_OFFSET(cookie));
	op_imm(a, BPF_MOV, R5, sizeof(struct probe_hit));
	tracer_emit_send(t, R6);
	return tracer_load_uprobe(t, attach_type);
}

static int link_all(int program, const char *path, pid_t pid, const struct uprobe_list *list)
{
	struct uprobe_multi_attr attr = {
		.prog_fd = (uint32_t)program,
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)list->offsets.items,
		.cookies = (uintptr_t)list->cookies.items,
		.count = (uint32_t)list->offsets.len,
		.pid = (uint32_t)pid,
	};

	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));
}

/* A kernel that knows such links gets as far as seeing that this is no regular file. */
static bool links_many(int program)
{
	uint64_t zero = 0;

	return link_all(program, "/", ALL_PROCESSES,
			&(struct uprobe_list){ { &zero, 1, 1 }, { &zero, 1, 1 } }) < 0 &&
	       errno == EBADF;
}

struct error *uprobes_open(struct uprobes *u, const pidvec *pids)
{
	tracer_open(&u->tracer, pids, sizeof(uint64_t));
	u->program = load_program(&u->tracer, ATTACH_UPROBE_MULTI);
	TRY(tracer_error(&u->tracer));
	u->one_by_one = !links_many(u->program);
	if (u->one_by_one)
		u->program = load_program(&u->tracer, 0);
	return tracer_error(&u->tracer);
}

/* The event is never inherited: the kernel would look for @path in the memory of the child. */
static void link_one(struct uprobes *u, const char *path, pid_t pid, uint64_t offset,
		     uint64_t cookie)
{
	LIBBPF_OPTS(bpf_link_create_opts, opts, .perf_event.bpf_cookie = cookie);
	struct perf_event_attr attr = { .size = sizeof(attr),
					.uprobe_path = (uintptr_t)path,
					.probe_offset = offset };
	char text[NUMBER_MAX];
	uint64_t type;
	int event = -1;

	if (file_read_value(text, sizeof(text), "/sys/bus/event_source/devices/uprobe/type") &&
	    parse_u64(str_from(text), &type)) {
		attr.type = (uint32_t)type;
		event = perf_open(&attr, pid ? pid : -1, pid ? -1 : 0, -1, 0);
	}
	if (tracer_keep(&u->tracer, event, "place a probe") >= 0)
		tracer_keep(&u->tracer, bpf_link_create(u->program, event, BPF_PERF_EVENT, &opts),
			    "place a probe");
}

struct error *uprobes_attach(struct uprobes *u, const char *path, pid_t pid,
			     const struct uprobe_list *list)
{
	for (size_t i = 0; u->one_by_one && i < list->offsets.len; i++)
		link_one(u, path, pid, list->offsets.items[i], list->cookies.items[i]);
	if (!u->one_by_one && list->offsets.len)
		tracer_keep(&u->tracer, link_all(u->program, path, pid, list), "place a probe");
	return tracer_error(&u->tracer);
}
