/* usage: may-tool sample | load-bpf | annotate-files. Succeeds if the kernel lets this user. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static long sample(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.exclude_kernel = 1,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static long load_bpf(void)
{
	static const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr attr;

	attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	attr.insn_cnt = sizeof(code) / sizeof(*code);
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

int main(int argc, char **argv)
{
	const char *what = argc == 2 ? argv[1] : "";

	if (!strcmp(what, "sample"))
		return sample() < 0;
	if (!strcmp(what, "load-bpf"))
		return load_bpf() < 0;
	if (!strcmp(what, "annotate-files"))
		return setxattr(".", "user.test", "", 0, 0) < 0;
	return 2;
}
