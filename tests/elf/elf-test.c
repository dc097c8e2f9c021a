/* Notes, and the kernel's symbols on a made-up /proc. */
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "elf/build-id.h"
#include "elf/cache.h"
#include "elf/locate.h"
#include "harness/unit.h"

#define OTHER_NOTE "\6\0\0\0\1\0\0\0\3\0\0\0Linux\0\0\0x\0\0\0"
#define ID_NOTE "\4\0\0\0\3\0\0\0\3\0\0\0GNU\0\xab\x00\xef"

TEST(build_id_is_found_among_notes_but_not_in_a_cut_one)
{
	struct str notes = STR(OTHER_NOTE ID_NOTE);
	struct buf hex = { 0 };

	for (size_t len = 0; len < notes.len; len++)
		CHECK(!build_id_from_notes((struct str){ notes.ptr, len }, &hex));
	CHECK(build_id_from_notes(notes, &hex));
	CHECK_STR(buf_str(&hex), "ab00ef");
	buf_release(&hex);
}

#define TWENTY "0102030405060708090a0b0c0d0e0f1011121314"

TEST(only_an_inexact_id_may_be_padded_or_cut)
{
	CHECK(build_id_matches(STR("abcd"), STR("ABCD"), false));
	CHECK(!build_id_matches(STR("abcd"), STR("abcd00"), false));
	CHECK(build_id_matches(STR("abcd"), STR("abcd00"), true));
	CHECK(!build_id_matches(STR("abcd"), STR("abcd01"), true));
	CHECK(!build_id_matches(STR("abcd01"), STR("abcd"), true));
	CHECK(!build_id_matches(STR(TWENTY "15"), STR(TWENTY), false));
	CHECK(build_id_matches(STR(TWENTY "15"), STR(TWENTY), true));
	CHECK(!build_id_matches(STR(""), STR("00"), true));
}

static void put(const char *path, const char *text)
{
	CHECK_OK(dir_make_parents(path, 0700));
	CHECK_OK(file_replace(path, str_from(text), 0600));
}

static struct error *add_kallsyms(const char *boot)
{
	char *here = getcwd(NULL, 0);
	struct cache *cache;
	struct error *err;

	setenv("XDG_CACHE_HOME", here, 1);
	free(here);
	CHECK_OK(cache_open(&cache));
	err = cache_add_kallsyms(cache, "proc", STR("abcd"), str_from(boot));
	CHECK_OK(cache_close(cache));
	return err;
}

static void check_kallsyms(const char *boot, const char *want, bool want_same_boot)
{
	struct buf text = { 0 };
	struct locator *l;
	bool same_boot;
	char *path;

	CHECK_OK(locator_new(NULL, &l));
	CHECK_OK(locate_kallsyms(l, STR("abcd"), str_from(boot), &path, &same_boot));
	if (path)
		CHECK_OK(file_read(path, MIB, &text));
	CHECK_STR(buf_str(&text), want);
	CHECK_EQ(same_boot, want_same_boot);
	buf_release(&text);
	free(path);
	locator_free(l);
}

#define TEXT "ffffffff81000000 T _text\n"
#define MOVED "ffffffff92000000 T _text\n"
#define MODULE "ffffffffc0100000 t loop_init\t[loop]\n"

TEST(each_boot_has_its_symbols_without_bpf)
{
	put("proc/kallsyms", TEXT "ffffffffc0000100 t bpf_prog_0123456789abcdef\t[bpf]\n");
	CHECK_OK(add_kallsyms("one"));
	check_kallsyms("two", TEXT, false);
	put("proc/kallsyms", MOVED);
	CHECK_OK(add_kallsyms("two"));
	check_kallsyms("one", TEXT, true);
	check_kallsyms("two", MOVED, true);
}

TEST(symbols_are_read_again_only_for_a_new_module)
{
	put("proc/kallsyms", TEXT);
	CHECK_OK(add_kallsyms("one"));
	put("proc/kallsyms", TEXT MODULE);
	CHECK_OK(add_kallsyms("one"));
	check_kallsyms("one", TEXT, true);

	put("proc/modules", "loop 32768 0 - Live 0xffffffffc0100000\n");
	CHECK_OK(add_kallsyms("one"));
	check_kallsyms("one", TEXT MODULE, true);

	put("proc/kallsyms", MOVED);
	put("proc/modules", "loop 32768 2 - Live 0xffffffffc0100000\n");
	CHECK_OK(add_kallsyms("one"));
	check_kallsyms("one", TEXT MODULE, true);
}

TEST(hidden_addresses_are_not_kept)
{
	put("proc/kallsyms", "0000000000000000 T _text\n");
	CHECK_ERROR(add_kallsyms("one"), "hidden");
	check_kallsyms("one", "", false);
}
