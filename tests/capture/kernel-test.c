/* The kernel's and its modules' maps, from a mock /proc and /sys. */
#include "base/dir.h"
#include "base/file.h"
#include "capture/kernel.h"
#include "harness/unit.h"
#include "stream/text.h"

#define NOTE(id) STR("\4\0\0\0\4\0\0\0\3\0\0\0GNU\0" id)

static void put_file(const char *path, struct str contents)
{
	CHECK_OK(dir_make_parents(path, 0700));
	CHECK_OK(file_replace(path, contents, 0600));
}

static struct error *encode(void *text, struct record *rec)
{
	return text_encode(text, rec);
}

static void check_maps(const char *want)
{
	struct buf text = { 0 };

	CHECK_OK(kernel_map(".", 7, (struct sink){ encode, &text }));
	CHECK_OK(kernel_module_maps(".", 7, (struct sink){ encode, &text }, &(uint64_t){ 0 }));
	CHECK_STR(buf_str(&text), want);
	buf_release(&text);
}

TEST(kernel_and_modules_have_their_build_ids)
{
	put_file("proc/kallsyms", STR("0000000000000000 A fixed_percpu_data\n"
				      "ffffffff9a000000 T _text\n"
				      "ffffffff9a000000 T _stext\n"));
	put_file("proc/iomem", STR("00100000-bffdffff : System RAM\n"
				   "  01000000-01dfffff : Kernel code\n"));
	put_file("proc/modules", STR("bare 4096 0 - Live 0xffffffffc0300000 (OE)\n"
				     "not a module\n"
				     "ext4 8192 1 jbd2,crc16, Live 0xffffffffc0100000\n"));
	put_file("sys/kernel/notes", NOTE("\x01\x02\x03\x04"));
	put_file("sys/module/ext4/notes/.note.gnu.build-id", NOTE("\xaa\xbb\xcc\xdd"));
	check_maps("map\ttime=7\tpid=-1\tstart=0xffffffff9a000000\tend=0xffffffff9ae00000\t"
		   "offset=0xffffffff9a000000\tprot=r-x\tpath=[kernel.kallsyms]\t"
		   "buildid=01020304\tanchor=_text\n"
		   "map\ttime=7\tpid=-1\tstart=0xffffffffc0100000\tend=0xffffffffc0102000\t"
		   "offset=0x0\tprot=r-x\tpath=[ext4]\tbuildid=aabbccdd\n"
		   "map\ttime=7\tpid=-1\tstart=0xffffffffc0300000\tend=0xffffffffc0301000\t"
		   "offset=0x0\tprot=r-x\tpath=[bare]\n");
}

TEST(kernel_of_unknown_size_reaches_the_top)
{
	put_file("proc/kallsyms", STR("ffff800008010000 T _stext\n"));
	put_file("proc/iomem", STR("  00000000-00000000 : Kernel code\n"));
	check_maps("map\ttime=7\tpid=-1\tstart=0xffff800008010000\tend=0xffffffffffffffff\t"
		   "offset=0xffff800008010000\tprot=r-x\tpath=[kernel.kallsyms]\tanchor=_stext\n");
}

TEST(hidden_addresses_give_no_maps)
{
	struct buf text = { 0 };

	put_file("proc/kallsyms", STR("0000000000000000 T _text\n"));
	put_file("proc/modules", STR("ext4 8192 1 - Live 0x0000000000000000\n"));
	CHECK_ERROR(kernel_map(".", 7, (struct sink){ encode, &text }), "kptr_restrict");
	CHECK_OK(kernel_module_maps(".", 7, (struct sink){ encode, &text }, &(uint64_t){ 0 }));
	CHECK_EQ(text.len, 0);
}

static bool writes_modules(struct str list, uint64_t *seen)
{
	struct buf text = { 0 };
	bool wrote;

	put_file("proc/modules", list);
	CHECK_OK(kernel_module_maps(".", 7, (struct sink){ encode, &text }, seen));
	wrote = text.len;
	buf_release(&text);
	return wrote;
}

TEST(modules_are_written_again_when_they_change)
{
	uint64_t seen = 0;

	CHECK(writes_modules(STR("ext4 8192 1 - Live 0xffffffffc0100000\n"), &seen));
	CHECK(!writes_modules(STR("ext4 8192 2 - Live 0xffffffffc0100000\n"), &seen));
	CHECK(writes_modules(STR("xfs 8192 2 - Live 0xffffffffc0100000\n"), &seen));
}
