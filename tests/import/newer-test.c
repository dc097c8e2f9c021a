/* What precise PMUs, and the kernels and perfs after Linux 6.1, put in a recording. */
#include "import/support/recipe.h"

#define CONTEXT_DEFERRED ((uint64_t)-640)
#define KERNEL UINT64_C(0xffffffff81000000)

enum { PID = 42, USER_MODE = PERF_RECORD_MISC_USER, KERNEL_MODE = PERF_RECORD_MISC_KERNEL };

static struct recipe recipe;
static struct buf bytes, out;

static struct error *import(void)
{
	buf_clear(&out);
	recipe_as_pipe(&recipe, &bytes);
	return import_streamed(buf_str(&bytes), text_sink(&out));
}

#define SAMPLE(misc, ip, time, ...) \
	FORGE(&recipe.data, PERF_RECORD_SAMPLE, misc, ip, PAIR(PID, PID), time, __VA_ARGS__)

static void start_with_chains(void)
{
	recipe_init(&recipe);
	recipe.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
}

static void forge_named(uint32_t type, uint16_t misc, size_t words, const char *name, uint64_t time)
{
	size_t start = forge_begin(&recipe.data, type, misc);

	WORDS(&recipe.data, PAIR(PID, PID));
	buf_repeat(&recipe.data, '\0', 8 * words);
	forge_text(&recipe.data, name);
	WORDS(&recipe.data, PAIR(PID, PID), time);
	forge_end(&recipe.data, start);
}

TEST(a_precise_stack_ends_at_the_ip)
{
	start_with_chains();
	recipe.attr.precise_ip = 2;
	SAMPLE(USER_MODE, 0x11, 1, 3, PERF_CONTEXT_USER, 0x22, 0x99);
	SAMPLE(USER_MODE, 0x12, 2, 5, PERF_CONTEXT_KERNEL, KERNEL, PERF_CONTEXT_USER, 0x22, 0x99);
	SAMPLE(KERNEL_MODE, KERNEL, 3, 3, PERF_CONTEXT_USER, 0x22, 0x99);
	CHECK_OK(import());
	CHECK_HAS(&out, "ip=0x11 stack=0x99;0x11\n");
	CHECK_HAS(&out, "ip=0x12 stack=0x99;0x12\n");
	CHECK_HAS(&out, "stack=0x99;0x22;0xffffffff81000000 kdepth=1\n");
}

TEST(deferred_frames_join_their_samples_in_order)
{
	start_with_chains();
	((uint8_t *)&recipe.attr)[44] |= 3 << 6; /* defer_callchain and defer_output */
	for (uint64_t time = 1; time <= 2; time++) {
		SAMPLE(KERNEL_MODE, KERNEL, time, 4, PERF_CONTEXT_KERNEL, KERNEL + time,
		       CONTEXT_DEFERRED, 7);
		forge_round(&recipe.data);
	}
	SAMPLE(USER_MODE, 0x33, 3, 2, CONTEXT_DEFERRED, 8);
	SAMPLE(KERNEL_MODE, KERNEL, 4, 4, PERF_CONTEXT_KERNEL, KERNEL, CONTEXT_DEFERRED, 9);
	FORGE(&recipe.data, RECORD_CALLCHAIN_DEFERRED, USER_MODE, 8, 1, 0x33, PAIR(PID, PID), 5);
	forge_round(&recipe.data);
	FORGE(&recipe.data, RECORD_CALLCHAIN_DEFERRED, USER_MODE, 7, 2, 0x22, 0x99, PAIR(PID, PID),
	      6);
	CHECK_OK(import());
	CHECK_HAS(&out, "stack=0x99;0x22;0xffffffff81000001 kdepth=1\nsample time=2 ");
	CHECK_HAS(&out, "stack=0x99;0x22;0xffffffff81000002 kdepth=1\nsample time=3 ");
	CHECK_HAS(&out, "stack=0x33\nsample time=4 ");
	CHECK_HAS(&out, "stack=0xffffffff81000000 kdepth=1 truncated=1\nend");
}

TEST(an_off_cpu_sample_is_the_wait_in_its_raw_data)
{
	size_t start;

	recipe_init(&recipe);
	recipe.attr.type = PERF_TYPE_SOFTWARE;
	recipe.attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	recipe.attr.sample_type |= PERF_SAMPLE_RAW;
	start = forge_begin(&recipe.data, TOOL_EVENT_UPDATE, 0);
	WORDS(&recipe.data, 2, 1);
	forge_text(&recipe.data, "offcpu-time");
	forge_end(&recipe.data, start);

	start = forge_begin(&recipe.data, PERF_RECORD_SAMPLE, KERNEL_MODE);
	WORDS(&recipe.data, KERNEL, 0, 1000);
	forge_u32(&recipe.data, 7 * 8 + 4);
	WORDS(&recipe.data, PAIR(PID, 43), 2000000000, 3, PERF_CONTEXT_USER, 0x22, 0x99, 0);
	forge_u32(&recipe.data, 0);
	forge_end(&recipe.data, start);
	CHECK_OK(import());
	CHECK_HAS(&out, "sample time=1000 pid=42 tid=43 event=offcpu-time period=2000000000 "
			"mode=user state=blocked ip=0x22 stack=0x99;0x22\n");
}

TEST(a_killed_recording_still_tells_the_core_type)
{
	recipe_init(&recipe);
	recipe.attr.type = PERF_TYPE_HARDWARE;
	recipe.attr.config = (uint64_t)PERF_TYPE_RAW << PERF_PMU_TYPE_SHIFT;
	CHECK_OK(import());
	CHECK_HAS(&out, "event name=cpu_core/cycles/ pmu=cpu_core ");
}

TEST(the_workloads_records_name_the_run_and_tell_its_end)
{
	struct error *err;

	recipe_init(&recipe);
	recipe.attr.enable_on_exec = 1;
	forge_named(PERF_RECORD_COMM, 0, 0, "perf-exec", 0);
	forge_round(&recipe.data);
	forge_named(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 0, "a-rather-long-n", 1);
	forge_named(PERF_RECORD_MMAP2, USER_MODE, 7, "/bin/a-rather-long-name", 2);
	FORGE(&recipe.data, PERF_RECORD_EXIT, 0, PAIR(PID, 1), PAIR(43, 1), 3, PAIR(PID, 43), 3);
	err = import();
	CHECK(error_is_cut(err));
	CHECK_ERROR(err, "killed or stopped before its command exited");
	CHECK_LACKS(&out, "\nend");

	FORGE(&recipe.data, PERF_RECORD_EXIT, 0, PAIR(PID, 1), PAIR(PID, 1), 4, PAIR(PID, PID), 4);
	CHECK_OK(import());
	CHECK_HAS(&out, "run name=a-rather-long-name clock=perf source=perf.data scope=command\n");
}
