/* What a perf.data says beside the kernel's records, and where that ends up in the stream. */
#include <bpf/btf.h>
#include <linux/bpf.h>

#include "abi/decoder.h"
#include "import/perf/simpleperf.h"
#include "import/support/recipe.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define TRAILER(time) PAIR(7, 7), time

static struct recipe recipe;
static struct buf bytes, out, piped;

/* As a file and as a pipe, which must agree. */
static void import(void)
{
	buf_clear(&out);
	buf_clear(&piped);
	forge_round(&recipe.data);
	recipe_as_file(&recipe, &bytes);
	CHECK_OK(import_mapped(buf_str(&bytes), text_sink(&out)));
	recipe_as_pipe(&recipe, &bytes);
	CHECK_OK(import_streamed(buf_str(&bytes), text_sink(&piped)));
	CHECK_STR(buf_str(&piped), buf_cstr(&out));
}

static void import_command(const char *line)
{
	struct buf *feature = &recipe.features[FEATURE_CMDLINE];
	struct str rest = str_from(line), word;
	uint32_t count = 0;

	buf_clear(feature);
	forge_u32(feature, 0);
	for (; str_word(&rest, &word); count++) {
		forge_u32(feature, (uint32_t)word.len);
		buf_put_str(feature, word);
	}
	memcpy(feature->data, &count, sizeof(count));
	import();
}

TEST(the_run_tells_of_the_machine)
{
	recipe_init(&recipe);
	forge_string(&recipe.features[FEATURE_HOSTNAME], "ci7");
	forge_string(&recipe.features[FEATURE_OSRELEASE], "6.1.0");
	forge_string(&recipe.features[FEATURE_ARCH], "x86_64");
	forge_string(&recipe.features[FEATURE_CPUID], "GenuineIntel,6,85,10");
	import();
	CHECK_HAS(&out, "run name=perf host=ci7 arch=x86_64 kernel=6.1.0 cpuid=GenuineIntel-6-55-A "
			"clock=perf source=perf.data\nevent name=cpu-clock ");
}

TEST(the_run_is_named_after_its_workload)
{
	recipe_init(&recipe);
	import_command("/usr/bin/perf record -g -o out -F99 --call-graph fp -z ./app -a x");
	CHECK_HAS(&out, "run name=app cmd=./app -a x clock=perf source=perf.data scope=command\n");
	import_command("perf record -gae cycles --freq=9 -- -odd");
	CHECK_HAS(&out, "run name=system cmd=-odd clock=perf source=perf.data scope=cpus\n");
	import_command("perf record --pid 12 -a");
	CHECK_HAS(&out, "run name=pid clock=perf source=perf.data scope=pid\n");
}

static void forge_map(uint16_t misc, uint64_t start, uint64_t len, uint64_t offset,
		      const char *path)
{
	size_t at = forge_begin(&recipe.data, PERF_RECORD_MMAP, misc);

	WORDS(&recipe.data, PAIR(7, 7), start, len, offset);
	forge_text(&recipe.data, path);
	WORDS(&recipe.data, 0, 0);
	forge_end(&recipe.data, at);
}

/* An ID of @len bytes that are all @byte; @sized says whether the entry gives the length. */
static void forge_build_id(uint16_t mode, char byte, size_t len, bool sized, const char *path)
{
	struct buf *b = &recipe.features[FEATURE_BUILD_ID];
	size_t at = forge_begin(b, 0, sized ? mode | 1 << 15 : mode);

	forge_u32(b, UINT32_MAX);
	buf_repeat(b, byte, len);
	buf_repeat(b, '\0', 20 - len);
	forge_u32(b, sized ? (uint32_t)len : 0);
	forge_text(b, path);
	forge_end(b, at);
}

TEST(maps_get_their_build_ids)
{
	static const char *const paths[] = { "/short", "/padded", "/full", "/twice", "/guest" };

	recipe_init(&recipe);
	forge_build_id(PERF_RECORD_MISC_USER, 0x11, 8, true, "/short");
	forge_build_id(PERF_RECORD_MISC_USER, 0x22, 16, false, "/padded");
	forge_build_id(PERF_RECORD_MISC_USER, 0x33, 20, true, "/full");
	forge_build_id(PERF_RECORD_MISC_USER, 0x44, 20, true, "/twice");
	forge_build_id(PERF_RECORD_MISC_USER, 0x55, 20, true, "/twice");
	forge_build_id(PERF_RECORD_MISC_GUEST_USER, 0x66, 20, true, "/guest");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		forge_map(PERF_RECORD_MISC_USER, 0x1000, 0x1000, 0, paths[i]);
	import();
	CHECK_HAS(&out, "/short buildid=1111111111111111\n");
	CHECK_HAS(&out, "/padded buildid=2222222222222222222222222222222200000000 inexact=1\n");
	CHECK_HAS(&out, "/full buildid=3333333333333333333333333333333333333333 inexact=1\n");
	CHECK_HAS(&out, "/twice\n");
	CHECK_HAS(&out, "/guest\n");
}

TEST(the_kernel_and_its_modules)
{
	recipe_init(&recipe);
	forge_build_id(PERF_RECORD_MISC_KERNEL, 0x11, 4, true, "/boot/vmlinux-6");
	forge_build_id(PERF_RECORD_MISC_KERNEL, 0x22, 4, true, "/lib/modules/a.ko");
	forge_map(PERF_RECORD_MISC_KERNEL, 0, KERNEL + 0x1000, KERNEL, "[kernel.kallsyms]_stext");
	forge_map(PERF_RECORD_MISC_KERNEL, KERNEL + 0x2000, 0x1000, 0, "/lib/modules/a.ko");
	import();
	CHECK_HAS(&out,
		  "map pid=-1 start=0xffffffff81000000 end=0xffffffff81001000 "
		  "offset=0xffffffff81000000 prot=r-x path=[kernel.kallsyms] buildid=11111111 "
		  "file=/boot/vmlinux-6 anchor=_stext\n"
		  "map pid=-1 start=0xffffffff81002000 end=0xffffffff81003000 offset=0x0 "
		  "prot=r-x path=/lib/modules/a.ko buildid=22222222\n");
}

TEST(hidden_kernel_addresses_map_nothing)
{
	recipe_init(&recipe);
	forge_map(PERF_RECORD_MISC_KERNEL, 0, UINT64_MAX, 0, "[kernel.kallsyms]_text");
	forge_map(PERF_RECORD_MISC_KERNEL, 0, 0x1000, 0, "[module]");
	import();
	CHECK_LACKS(&out, "map ");
}

TEST(a_loss_that_perf_repeats_counts_once)
{
	recipe_init(&recipe);
	FORGE(&recipe.data, PERF_RECORD_LOST, 0, 1, 30, TRAILER(10));
	FORGE(&recipe.data, PERF_RECORD_LOST_SAMPLES, 0, 32, 0, 0);
	import();
	CHECK_HAS(&out, "count=30 event=cpu-clock");
	CHECK_HAS(&out, "\nlost count=2 reason=ring\nend lost=32\n");
}

TEST(intel_pt_comes_in_chunks_after_its_description)
{
	enum { PMU = 8, MTC = 1 << 9, MTC_PERIOD = 0xf << 14 };

	recipe_init(&recipe);
	recipe.attr.type = PMU;
	recipe.attr.config = MTC | 3 << 14;
	FORGE(&recipe.data, TOOL_AUXTRACE_INFO, 0, 1, PMU, 31, 1000, UINT64_MAX, 1, 1 << 10,
	      1 << 11, 3, 0, 1, MTC, MTC_PERIOD, 100, 2, 2, 12);
	FORGE(&recipe.data, TOOL_AUXTRACE, 0, AUX_CHUNK + 3, 0x100, 55, PAIR(0, 7), 2);
	buf_repeat(&recipe.data, '\0', AUX_CHUNK);
	buf_puts(&recipe.data, "abc");
	FORGE(&recipe.data, TOOL_AUXTRACE, 0, 3, 0, 0, PAIR(1, 9), UINT32_MAX);
	buf_puts(&recipe.data, "def");
	import();
	CHECK_HAS(&out,
		  "\nauxinfo format=intel_pt scope=cpu config=0xc200 timemult=1000 timeshift=31 "
		  "timezero=18446744073709551615 mtcfreq=3 tscnum=100 tscden=2 nomfreq=12\n"
		  "aux cpu=2 offset=0x100 tsc=55 data=AAAA");
	CHECK_HAS(&out, "\naux cpu=2 offset=0x10100 tsc=55 data=YWJj\n"
			"aux tid=9 offset=0x0 data=ZGVm\nend");
}

/* Returns the ID of the function's type. */
static uint32_t forge_btf(uint32_t id, const char *function)
{
	struct buf *b = &recipe.features[FEATURE_BPF_BTF];
	struct btf *btf = btf__new_empty();
	int type = btf__add_func(btf, function, BTF_FUNC_STATIC, btf__add_func_proto(btf, 0));
	uint32_t size;
	const void *data = btf__raw_data(btf, &size);

	WORDS(b, PAIR(1, id));
	forge_u32(b, size);
	buf_add(b, data, size);
	btf__free(btf);
	return (uint32_t)type;
}

TEST(bpf_programs_are_completed_from_their_sections)
{
	struct buf *b = &recipe.features[FEATURE_BPF_PROG_INFO];
	const struct bpf_prog_info info = {
		/* clang-format off */
		.id = 42, .type = 1, .name = "prog", .tag = { 1 }, .btf_id = 5,
		.jited_prog_insns = 0, .jited_prog_len = 3,
		.jited_ksyms = 8, .nr_jited_ksyms = 1,
		.jited_func_lens = 16, .nr_jited_func_lens = 1,
		.func_info = 24, .nr_func_info = 1, .func_info_rec_size = 8,
		.line_info = 32, .nr_line_info = 1, .line_info_rec_size = 16,
		.jited_line_info = 48, .nr_jited_line_info = 1, .jited_line_info_rec_size = 8,
		/* clang-format on */
	};
	uint32_t type = forge_btf(5, "hot");

	recipe_init(&recipe);
	forge_u32(b, 1);
	WORDS(b, PAIR(sizeof(info), 56), 0x1ff);
	buf_add(b, &info, sizeof(info));
	WORDS(b, 0x636261, KERNEL, 3, PAIR(0, type), 0, 0, KERNEL + 1);
	FORGE(&recipe.data, PERF_RECORD_BPF_EVENT, 0, PAIR(1, 42), 1, TRAILER(10));
	FORGE(&recipe.data, PERF_RECORD_BPF_EVENT, 0, PAIR(1, 43), 1, TRAILER(20));
	import();
	CHECK_HAS(&out, "\nbtf id=5 data=");
	CHECK_HAS(&out,
		  "\nbpfprog time=10 op=load id=42 tag=0100000000000000 name=prog type=1 btf=5 "
		  "funcs=hot addrs=0xffffffff81000000 lens=0x3 code=YWJj "
		  "lineaddrs=0xffffffff81000001 lineinfo=AAAAAAAAAAAAAAAAAAAAAA==\n"
		  "bpfprog time=20 op=load id=43 tag=0100000000000000 reason=not saved by perf\n");
}

TEST(counters_of_perf_stat_are_totalled)
{
	recipe_init(&recipe);
	FORGE(&recipe.data, TOOL_STAT, 0, 1, PAIR(0, 0), 5, 10, 10);
	FORGE(&recipe.data, TOOL_STAT, 0, 1, PAIR(0, 0), 7, 20, 20);
	FORGE(&recipe.data, TOOL_STAT, 0, 1, PAIR(1, 0), 100, 20, 10);
	import();
	CHECK_HAS(&out, "\ncount event=cpu-clock value=107 enabled=40 running=30\n");
}

TEST(the_idle_task_is_named_before_its_first_sample)
{
	recipe_init(&recipe);
	forge_sample(&recipe.data, 1, 0x10);
	FORGE(&recipe.data, PERF_RECORD_SAMPLE, 0, 0x20, PAIR(0, 0), 2);
	FORGE(&recipe.data, PERF_RECORD_SAMPLE, 0, 0x30, PAIR(0, 0), 3);
	import();
	CHECK_HAS(&out, "ip=0x10\ncomm pid=0 tid=0 name=swapper\nsample time=2 ");
	CHECK_HAS(&out, "ip=0x20\nsample time=3 ");
}

TEST(a_command_line_in_another_layout_is_no_damage)
{
	recipe_init(&recipe);
	forge_string(&recipe.features[FEATURE_CMDLINE], "hiperf record -d 1");
	import();
	CHECK_HAS(&out, "run name=perf ");
}

static void forge_formats(struct buf *b, const char *format)
{
	buf_put_str(b, STR("\027\010Dtracing0.5\0\0\010\0\020\0\0"));
	for (int i = 0; i < 2; i++) {
		buf_put_str(b, STR("header\0"));
		WORDS(b, 0);
	}
	forge_u32(b, 0);
	forge_u32(b, 1);
	buf_put_str(b, STR("sched\0"));
	forge_u32(b, 1);
	WORDS(b, strlen(format));
	buf_puts(b, format);
}

static void forge_piece(struct str piece)
{
	size_t start = forge_begin(&recipe.data, SIMPLEPERF_PIECE, 0);

	buf_put_str(&recipe.data, piece);
	forge_end(&recipe.data, start);
}

static void import_simpleperf(uint32_t type, bool in_pieces)
{
	struct buf whole = { 0 };

	recipe_init(&recipe);
	recipe.attr.type = PERF_TYPE_TRACEPOINT;
	recipe.attr.config = 9;
	forge_begin(&whole, type, 0);
	forge_u32(&whole, 0);
	forge_formats(&whole, "name: nap\nID: 9\nformat:\n");
	forge_end(&whole, 0);

	buf_clear(&recipe.data);
	FORGE(&recipe.data, SIMPLEPERF_FIRST, 0, 0);
	FORGE(&recipe.data, SIMPLEPERF_EVENT_IDS, 0, 1, 0, 77);
	if (in_pieces) {
		forge_piece((struct str){ whole.data, 21 });
		forge_piece(str_skip(buf_str(&whole), 21));
		forge_end(&recipe.data, forge_begin(&recipe.data, SIMPLEPERF_PIECES_END, 0));
	} else {
		buf_put_str(&recipe.data, buf_str(&whole));
	}
	buf_release(&whole);
	forge_sample(&recipe.data, 5, 0x10);
	import();
	CHECK_HAS(&out, "sample time=5 pid=7 tid=7 event=sched:nap ");
}

TEST(the_records_of_simpleperf)
{
	import_simpleperf(TOOL_TRACING_DATA, false);
	import_simpleperf(SIMPLEPERF_TRACING_DATA, false);
	import_simpleperf(SIMPLEPERF_TRACING_DATA, true);
}
