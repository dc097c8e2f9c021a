/* Records laid out by hand from perf_event_open(2), and what they must decode to. */
#include "abi/decoder.h"

#include <errno.h>

#include "abi/forge.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define WHO_WHEN (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define TRAILER PAIR(7, 8), 100, 3

static struct abi_decoder *decoder;
static struct buf raw, out;

static struct abi_event *add_event(const char *name, uint64_t id, struct perf_event_attr attr)
{
	struct abi_event *event;

	if (!decoder)
		decoder = abi_decoder_new();
	attr.sample_id_all = 1;
	CHECK_OK(abi_add_event(decoder, &attr, str_from(name), &event));
	CHECK_OK(abi_add_id(decoder, event, id));
	return event;
}

static void sample_only(uint64_t sample_type)
{
	add_event("ev", 1, (struct perf_event_attr){ .sample_type = sample_type });
}

/* Decodes what is in `raw`, from an odd address, and empties that. */
static struct str decoded(void)
{
	char *copy = malloc(raw.len + 1);

	CHECK(copy);
	memcpy(copy + 1, raw.data, raw.len);
	buf_clear(&out);
	CHECK_OK(abi_decode(decoder, (struct str){ copy + 1, raw.len }, text_sink(&out)));
	free(copy);
	buf_clear(&raw);
	return str_trim(buf_str(&out));
}

static void forge_full_sample(void)
{
	const uint64_t all = ((uint64_t)PERF_SAMPLE_CODE_PAGE_SIZE << 1) - 1;

	add_event("ev", 1,
		  (struct perf_event_attr){
			  .sample_type = all,
			  .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_LOST,
			  .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | 1 << 19,
			  .sample_regs_user = 0x180,
			  .sample_regs_intr = 0x1,
		  });
	/* clang-format off */
	FORGE(&raw, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
	      1, 0x10, PAIR(7, 8), 100, 0xadd, 1, 99, 3, 1000,
	      55, 56, 57,				/* a counter */
	      3, PERF_CONTEXT_USER, 0x10, 0x20,
	      PAIR(4, 0x64636261),			/* raw */
	      2, 9, 0xa, 0xb, 1, 0xc, 0xd, 2, 71, 72,	/* branches, with an index and counters */
	      PERF_SAMPLE_REGS_ABI_32, 0x7ff0, 0x10,
	      16, 0x6867666564636261, 0, 6,		/* a stack of 6 bytes in 16 */
	      11, 0x12, 0x13,
	      PERF_SAMPLE_REGS_ABI_64, 0x14,
	      0x15, 16, 4096, 2097152,
	      8, 0x6161616161616161);
	/* clang-format on */
}

TEST(every_field_of_a_sample)
{
	forge_full_sample();
	CHECK_EQ(abi_time(decoder, buf_str(&raw)), 100);
	CHECK_STR(
		decoded(),
		"sample time=100 cpu=3 pid=7 tid=8 event=ev period=1000 mode=user ip=0x10 "
		"stack=0x20;0x10 abi=32 regmask=0x180 regs=0x7ff0;0x10 ustack=YWJjZGVm "
		"iregmask=0x1 iregs=0x14 addr=0xadd physaddr=0x15 weight=11 datasrc=0x12 txn=0x13 "
		"cgroup=16 datapage=4096 codepage=2097152 brfrom=0xa;0xc brto=0xb;0xd "
		"brflags=0x1;0x2 raw=YWJjZA== data=YWFhYWFhYWE=");
}

TEST(a_sample_cut_anywhere_is_malformed)
{
	forge_full_sample();
	for (size_t len = 0; len < raw.len; len++) {
		struct error *err =
			abi_decode(decoder, (struct str){ raw.data, len }, text_sink(&out));

		CHECK(err && err->errnum == EBADMSG);
		error_free(err);
	}
	CHECK_EQ(out.len, 0);
}

TEST(fixed_period_and_split_weight)
{
	add_event("ev", 1,
		  (struct perf_event_attr){ .sample_type = PERF_SAMPLE_WEIGHT_STRUCT,
					    .sample_period = 500 });
	FORGE(&raw, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_GUEST_KERNEL, PAIR(1, 2 | 3 << 16));
	CHECK_STR(decoded(),
		  "sample event=ev period=500 mode=guest-kernel weight=1 weight2=2 weight3=3");
}

TEST(stack_is_root_first_with_the_kernel_last)
{
	sample_only(PERF_SAMPLE_CALLCHAIN);
	FORGE(&raw, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 6, PERF_CONTEXT_KERNEL, KERNEL,
	      KERNEL + 1, PERF_CONTEXT_USER, 0x10, 0x20);
	CHECK_STR(decoded(), "sample event=ev mode=kernel "
			     "stack=0x20;0x10;0xffffffff81000001;0xffffffff81000000 kdepth=2");
	FORGE(&raw, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 1, PERF_CONTEXT_USER);
	CHECK_STR(decoded(), "sample event=ev mode=user");
}

TEST(a_stack_at_the_limit_is_truncated)
{
	add_event("ev", 1,
		  (struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN,
					    .sample_max_stack = 2 });
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 3, PERF_CONTEXT_USER, 1, 2);
	CHECK_STR(decoded(), "sample event=ev stack=0x2;0x1 truncated=1 cut=depth");
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 2, PERF_CONTEXT_USER, 1);
	CHECK_STR(decoded(), "sample event=ev stack=0x1");
}

TEST(the_cookie_of_a_deferred_stack_is_no_frame)
{
	sample_only(PERF_SAMPLE_CALLCHAIN);
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 4, PERF_CONTEXT_KERNEL, KERNEL, (uint64_t)-640,
	      0xc00c1e);
	CHECK_STR(decoded(), "sample event=ev stack=0xffffffff81000000 kdepth=1 truncated=1");
}

TEST(lbr_calls_become_the_user_stack)
{
	add_event("ev", 1,
		  (struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN |
							   PERF_SAMPLE_BRANCH_STACK,
					    .branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK });
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 5, PERF_CONTEXT_KERNEL, KERNEL, PERF_CONTEXT_USER, 0x310,
	      0xbad, 2, 0x210, 0x300, 0, 0x110, 0x200, 0);
	decoded();
	CHECK_HAS(&out, " stack=0x111;0x211;0x310;0xffffffff81000000 kdepth=1 ");
}

TEST(a_kernel_thread_has_no_registers_or_stack)
{
	add_event("ev", 1,
		  (struct perf_event_attr){ .sample_type = PERF_SAMPLE_REGS_USER |
							   PERF_SAMPLE_STACK_USER |
							   PERF_SAMPLE_WEIGHT,
					    .sample_regs_user = 0xff });
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, PERF_SAMPLE_REGS_ABI_NONE, 0, 5);
	CHECK_STR(decoded(), "sample event=ev weight=5");
}

TEST(a_group_read_is_a_sample_for_each_counter_that_moved)
{
	const struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	add_event("leader", 1, attr);
	add_event("member", 2, attr);
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 1, 2, 999, 100, 1, 7, 2);
	CHECK_STR(decoded(), "sample event=leader period=100\nsample event=member period=7");
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 1, 2, 999, 250, 1, 7, 2);
	CHECK_STR(decoded(), "sample event=leader period=150");
}

TEST(events_of_different_layouts_are_told_apart)
{
	const uint64_t base = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME;

	add_event("short", 1, (struct perf_event_attr){ .sample_type = base });
	add_event("long", 2, (struct perf_event_attr){ .sample_type = base | WHO_WHEN });
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 2, TRAILER);
	CHECK_EQ(abi_time(decoder, buf_str(&raw)), 100);
	CHECK_STR(decoded(), "sample time=100 cpu=3 pid=7 tid=8 event=long");
	FORGE(&raw, PERF_RECORD_SWITCH, 0, TRAILER, 2);
	CHECK_EQ(abi_time(decoder, buf_str(&raw)), 100);
	CHECK_STR(decoded(), "switch time=100 cpu=3 pid=7 tid=8 dir=in");
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 1, 50);
	CHECK_STR(decoded(), "sample time=50 event=short");
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, 3, 50);
	CHECK_STR(decoded(), "");
	CHECK_EQ(abi_totals(decoder)->strays, 1);
}

static struct str ends_with_name(size_t start, const char *name)
{
	forge_text(&raw, name);
	WORDS(&raw, TRAILER);
	forge_end(&raw, start);
	return decoded();
}

TEST(maps)
{
	size_t start;

	sample_only(WHO_WHEN);
	start = forge_begin(&raw, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID);
	WORDS(&raw, PAIR(7, 8), 0x1000, 0x2000, 0x3000, PAIR(8, 0x04030201), 0x00070605, 0, 5);
	CHECK_STR(ends_with_name(start, "/bin/app"),
		  "map time=100 pid=7 start=0x1000 end=0x3000 offset=0x3000 prot=r-x "
		  "path=/bin/app buildid=0102030405060700");

	start = forge_begin(&raw, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_DATA);
	WORDS(&raw, PAIR(7, 8), 0x1000, 0x2000, 0, PAIR(254, 1), 42, 9, 3);
	CHECK_STR(ends_with_name(start, "/data"),
		  "map time=100 pid=7 start=0x1000 end=0x3000 "
		  "offset=0x0 prot=rw- path=/data dev=254:1 ino=42");

	start = forge_begin(&raw, PERF_RECORD_MMAP2, 0); /* from before it had prot and flags */
	WORDS(&raw, PAIR(7, 8), 0x1000, 0x2000, 0, PAIR(254, 1), 42, 9);
	CHECK_STR(ends_with_name(start, "/usr/bin/true"),
		  "map time=100 pid=7 start=0x1000 end=0x3000 "
		  "offset=0x0 prot=r-x path=/usr/bin/true dev=254:1 ino=42");

	start = forge_begin(&raw, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
	WORDS(&raw, PAIR(-1, 0), KERNEL, UINT64_MAX, 0);
	CHECK_STR(ends_with_name(start, "[x]"),
		  "map time=100 pid=-1 start=0xffffffff81000000 end=0xffffffffffffffff offset=0x0 "
		  "prot=r-x path=[x]");
}

TEST(tasks)
{
	size_t start;

	sample_only(WHO_WHEN);
	start = forge_begin(&raw, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	WORDS(&raw, PAIR(5, 6));
	CHECK_STR(ends_with_name(start, "app"), "comm time=100 pid=5 tid=6 name=app exec=1");
	FORGE(&raw, PERF_RECORD_FORK, 0, PAIR(5, 1), PAIR(5, 2), 100, TRAILER);
	CHECK_STR(decoded(), "fork time=100 pid=5 tid=5 ppid=1 ptid=2");
	FORGE(&raw, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, PAIR(5, 1), PAIR(5, 2), 0, 0, 0,
	      0);
	CHECK_STR(decoded(), "fork pid=5 tid=5");
	FORGE(&raw, PERF_RECORD_EXIT, 0, PAIR(5, 1), PAIR(6, 2), 100, TRAILER);
	CHECK_STR(decoded(), "exit time=100 pid=5 tid=6 ppid=1 ptid=2");
	FORGE(&raw, PERF_RECORD_SWITCH_CPU_WIDE,
	      PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, PAIR(1, 2),
	      TRAILER);
	CHECK_STR(decoded(),
		  "switch time=100 cpu=3 pid=7 tid=8 dir=out preempt=1 otherpid=1 othertid=2");
	FORGE(&raw, PERF_RECORD_READ, 0, PAIR(5, 6), 77, TRAILER);
	CHECK_STR(decoded(), "count event=ev value=77 time=100 pid=5 tid=6");
}

TEST(losses_are_told_and_totalled)
{
	sample_only(WHO_WHEN);
	FORGE(&raw, PERF_RECORD_LOST, 0, 1, 30, TRAILER);
	CHECK_STR(decoded(), "lost time=100 cpu=3 pid=7 tid=8 count=30 event=ev reason=ring");
	FORGE(&raw, PERF_RECORD_LOST_SAMPLES, 0, 4, TRAILER);
	CHECK_STR(decoded(), "lost time=100 cpu=3 pid=7 tid=8 count=4 event=ev reason=pmu");
	FORGE(&raw, PERF_RECORD_THROTTLE, 0, 100, 1, 1, TRAILER);
	CHECK_STR(decoded(), "throttle time=100 cpu=3 pid=7 tid=8 event=ev op=start");
	FORGE(&raw, PERF_RECORD_UNTHROTTLE, 0, 100, 1, 1, TRAILER);
	CHECK_STR(decoded(), "throttle time=100 cpu=3 pid=7 tid=8 event=ev op=stop");
	CHECK_EQ(abi_totals(decoder)->lost, 34);
	CHECK_EQ(abi_totals(decoder)->throttled, 1);
}

TEST(side_band_of_hardware_traces)
{
	sample_only(WHO_WHEN);
	FORGE(&raw, PERF_RECORD_ITRACE_START, 0, PAIR(5, 6), TRAILER);
	CHECK_STR(decoded(), "switch time=100 cpu=3 pid=5 tid=6 dir=in reason=trace-start");
	FORGE(&raw, PERF_RECORD_AUX, 0, 0x100, 0x20, 0, TRAILER);
	CHECK_STR(decoded(), "");
	FORGE(&raw, PERF_RECORD_AUX, 0, 0x100, 0x20, PERF_AUX_FLAG_TRUNCATED, TRAILER);
	CHECK_STR(decoded(), "aux time=100 cpu=3 pid=7 tid=8 offset=0x120 flags=0x1");
}

TEST(generated_code)
{
	size_t start;

	sample_only(WHO_WHEN);
	start = forge_begin(&raw, PERF_RECORD_KSYMBOL, 0);
	WORDS(&raw, KERNEL, PAIR(64, 1 | 1 << 16));
	CHECK_STR(
		ends_with_name(start, "bpf_prog_0_f"),
		"ksym time=100 op=unload addr=0xffffffff81000000 len=64 name=bpf_prog_0_f kind=bpf");
	FORGE(&raw, PERF_RECORD_BPF_EVENT, 0, PAIR(1, 42), 0x0807060504030201, TRAILER);
	CHECK_STR(decoded(), "bpfprog time=100 op=load id=42 tag=0102030405060708");
}

TEST(tracepoint_fields)
{
	static const char format[] =
		"name: demo\nID: 9\nformat:\n"
		"\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\n"
		"\tfield:char comm[8];\toffset:4;\tsize:8;\tsigned:1;\n"
		"\tfield:short prio;\toffset:12;\tsize:2;\tsigned:1;\n"
		"\tfield:__u8 ip[2];\toffset:14;\tsize:2;\tsigned:0;\n"
		"\tfield:__data_loc char[] path;\toffset:16;\tsize:4;\tsigned:1;\n"
		"\tfield:void * at;\toffset:20;\tsize:8;\tsigned:0;\n"
		"\tfield:u64 beyond;\toffset:400;\tsize:8;\tsigned:0;\n\n"
		"print fmt: \"%s\", ({ nothing that parses )\n";
	struct abi_event *event =
		add_event("x:demo", 1, (struct perf_event_attr){ .sample_type = PERF_SAMPLE_RAW });

	CHECK_ERROR(abi_set_format(event, STR("rubbish")), "x:demo: cannot parse its format");
	for (const char *end = format; end < strstr(format, "prio"); end++)
		CHECK_ERROR(abi_set_format(event, str_span(format, end)), "cannot parse");
	CHECK_OK(abi_set_format(event, str_from(format)));
	FORGE(&raw, PERF_RECORD_SAMPLE, 0, PAIR(36, 7), 0x620961, PAIR(0x010afffe, 28 | 3 << 16),
	      0xbeef, 0x782f);
	decoded();
	CHECK_HAS(&out, " arg.comm=a\\tb arg.prio=-2 arg.ip=10,1 arg.path=/x arg.at=0xbeef\n");
}
