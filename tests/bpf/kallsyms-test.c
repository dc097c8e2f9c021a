/* The scan of /proc/kallsyms for generated code, on a made-up file. */
#include "base/file.h"
#include "capture/bpf/kallsyms.h"
#include "harness/unit.h"
#include "stream/text.h"

static struct error *as_text(void *ctx, struct record *rec)
{
	return text_encode(ctx, rec);
}

/* The code comes after enough other symbols to take many steps, which end in mid-line. */
static void check_scan(uint64_t text, const char *tail, bool with_programs, const char *want)
{
	struct buf file = { 0 }, out = { 0 };
	struct ksym_scan scan = { 0 };

	for (unsigned i = 0; i < 1000; i++)
		buf_printf(&file, "%016" PRIx64 " T function_%u\n", text, i);
	buf_puts(&file, tail);
	CHECK_OK(file_replace("kallsyms", buf_str(&file), 0600));
	ksym_scan_start(&scan, "kallsyms", with_programs);
	while (scan.active)
		CHECK_OK(ksym_scan_step(&scan));
	CHECK_OK(ksym_scan_write(&scan, (struct sink){ as_text, &out }));
	CHECK_STR(buf_str(&out), want);
	ksym_scan_release(&scan);
	buf_release(&file);
	buf_release(&out);
}

#define GENERATED                                                     \
	"ffffffffc0100000 t ext4_read\t[ext4]\n"                      \
	"ffffffffc0300000 t ftrace_trampoline\t[__builtin__ftrace]\n" \
	"ffffffffc0000100 t bpf_prog_0123456789abcdef_f\t[bpf]\n"     \
	"ffffffffc0000040 t bpf_trampoline_77\t[bpf]\n"

#define TRAMPOLINE \
	"ksym\top=load\taddr=0xffffffffc0000040\tlen=192\tname=bpf_trampoline_77\tkind=bpf\n"
#define PROGRAM                                               \
	"ksym\top=load\taddr=0xffffffffc0000100\tlen=65536\t" \
	"name=bpf_prog_0123456789abcdef_f\tkind=bpf\n"
#define FTRACE \
	"ksym\top=load\taddr=0xffffffffc0300000\tlen=4096\tname=ftrace_trampoline\tkind=ool\n"

TEST(trampolines_end_at_the_next_symbol)
{
	check_scan(0xffffffff81000000, GENERATED, false, TRAMPOLINE FTRACE);
}

TEST(programs_are_given_on_request)
{
	check_scan(0xffffffff81000000, GENERATED, true, TRAMPOLINE PROGRAM FTRACE);
}

TEST(hidden_addresses_give_nothing)
{
	check_scan(0, "0000000000000000 t bpf_trampoline_77\t[bpf]\n", true, "");
}
